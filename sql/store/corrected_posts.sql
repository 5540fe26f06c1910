-- The posts of a file's older version that its newer version has too. Each `scope` is one such comparison.
-- Where a match is in doubt the post stays, since the file may have been rotated rather than corrected.
with keyed as materialized (
    select
        scope,
        segment_hash,
        file_row_number,
        is_newer,
        is_reparsed,
        platform_id and id is not null as platform_id,
        id is not null as has_id,
        hash(scope || id) as id_key,
        hash(scope || id, text) as id_text_key,
        hash(scope || author_id, time) as author_time_key,
        hash(scope || author_id, time, id) as id_author_time_key,
        hash(scope || author_id, time, text) as author_time_text_key,
        hash(scope || author_id, text) as author_text_key,
        hash(scope, time, text) as time_text_key,
        hash(text) as text_key
    from compared_posts
),

newer as (
    select * from keyed
    where is_newer
),

older as (
    select
        *,
        has_id and id_key in (select newer.id_key from newer) as shares_id,
        has_id and id_text_key in (select newer.id_text_key from newer) as shares_id_and_text,
        count(*) over (partition by author_time_key) as older_count
    from keyed
    where not is_newer
),

-- Short ids may be row numbers. They identify posts if most of them come with the same text, and not all with one.
stable_ids as (
    select scope
    from older
    where shares_id
    group by scope
    having 2 * count(distinct text_key) filter (where shares_id_and_text) > count(distinct id_key)
),

author_times as (
    select
        author_time_key,
        count(*) as newer_count,
        bool_or(not has_id) as lacks_id
    from newer
    group by author_time_key
)

select
    older.scope,
    older.segment_hash,
    older.file_row_number
from older
left join author_times using (author_time_key)
where
    (older.shares_id and older.platform_id)
    or (older.has_id and older.id_author_time_key in (select newer.id_author_time_key from newer))
    or (older.shares_id_and_text and older.scope in (select stable_ids.scope from stable_ids))
    -- Without an id on either side, by author and time. If the newer version has fewer such posts, by the text too.
    or (
        (not older.has_id or author_times.lacks_id)
        and (
            older.older_count <= author_times.newer_count
            or older.author_time_text_key in (select newer.author_time_text_key from newer)
        )
    )
    -- Other options can change the id, and the author or the time.
    or (
        older.is_reparsed
        and not older.platform_id
        and (
            older.author_text_key in (select newer.author_text_key from newer)
            or older.time_text_key in (select newer.time_text_key from newer)
        )
    )
