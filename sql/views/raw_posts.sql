select
    day,
    id,
    platform_id,
    author_id,
    author_name,
    created_at,
    text,
    marked_hashtags,
    kind,
    reply_to_id,
    repost_of_id,
    repost_of_author_id,
    language,
    read_at
from shared.indexed_rows
