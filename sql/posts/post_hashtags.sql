with extracted as (
    select
        day,
        post_id,
        author_id,
        created_at,
        text,
        coalesce(marked_hashtags, extract_hashtags(text)) as spellings
    from posts
),

folded as (
    select
        *,
        list_transform(spellings, lambda spelling: fold(spelling)) as folds
    from extracted
),

-- Where each hashtag first occurs, unless it is blocked.
deduplicated as (
    select
        *,
        list_filter(
            range(1, len(folds) + 1),
            lambda i: list_position(folds, folds[i]) = i
            and len(list_filter($blocked_hashtags::varchar[], lambda pattern: folds[i] glob pattern)) = 0
        ) as tag_indexes,
        if(len(tag_indexes) > 1, hash(without_addresses(text)) >> 32, null) as text_hash
    from folded
)

select
    day,
    post_id,
    author_id,
    unnest(list_select(folds, tag_indexes)) as hashtag,
    unnest(list_select(spellings, tag_indexes)) as spelling,
    generate_subscripts(tag_indexes, 1) as position,
    len(tag_indexes) as hashtags_in_post,
    created_at,
    text_hash
from deduplicated
