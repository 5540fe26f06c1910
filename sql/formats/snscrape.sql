select
    source_location,
    id,
    user.id as author_id,
    user.username as author_name,
    date as created_at,
    coalesce(retweetedtweet.rawcontent, retweetedtweet.content, rawcontent, content) as text,
    quotedtweet.id as quoted_id,
    inreplytotweetid as reply_to_id,
    retweetedtweet.id as repost_of_id,
    retweetedtweet.user.id as repost_of_author_id,
    lang as language
from entries
