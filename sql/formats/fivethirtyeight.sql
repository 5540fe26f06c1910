-- The handle is the author: a spreadsheet has rounded `external_author_id`.
select
    *,
    author_id as author_name,
    post_type = 'RETWEET' as is_repost,
    post_type = 'QUOTE_TWEET' as is_quote
from entries
