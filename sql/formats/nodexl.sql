-- An edge has its post's fields, so a post comes once for each account that it mentions.
select
    * replace (coalesce(get_last_number(link), id::varchar) as id),
    author_id as author_name,
    relationship::varchar in ('Followed', 'Follower', 'Following') as notice,
    contains(lower(relationship::varchar), 'retweet') as is_repost
from entries
