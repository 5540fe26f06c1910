-- The index of `posts`: that of `raw_posts`, and each row that is omitted (with a null `post_id`) or has another
-- `post_id` than the raw store gives it.
with copies as not materialized (
    select
        *,
        coalesce(id, content_id(author_id, created_at, text)) as post_id,
        is_excluded(kind, author_id, author_name, $count_reposts, $blocked_authors) as excluded
    from indexed_rows
),

-- Most posts occur once, so only the others are sorted.
repeated as materialized (
    select hash(day, post_id) as post_hash
    from copies
    group by post_hash
    having count(*) > 1
),

duplicates as (
    select
        *,
        post_identity(id, platform_id, author_id, created_at, text) as identity
    from copies
    where hash(day, post_id) in (select repeated.post_hash from repeated)
),

-- Ties break on content, so the order of reading never matters.
ranked as (
    select
        * replace (
            bool_or(excluded) over (partition by day, identity) as excluded,
            if(count(distinct identity) over (partition by day, post_id) > 1, identity, post_id) as post_id
        ),
        row_number() over (
            partition by day, identity
            order by
                length(text) desc, marked_hashtags is null asc, text asc, marked_hashtags asc, author_name asc,
                author_id asc, created_at asc, repost_of_id asc, reply_to_id asc, kind desc, repost_of_author_id asc,
                language asc
        ) as copy_rank
    from duplicates
),

classified as (
    select
        *,
        1 as copy_rank
    from copies
    where hash(day, post_id) not in (select repeated.post_hash from repeated)
    union all by name
    select * from ranked
)

select * from raw_index
union all by name
select
    day,
    file_id,
    file_row_number,
    if(excluded or copy_rank > 1, null, post_id) as post_id
from classified
where excluded or copy_rank > 1 or classified.post_id != coalesce(id, content_id)
