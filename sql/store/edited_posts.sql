-- The rows with text that its author has edited away: earlier revisions, and reposts of them, which get the new text.
-- On Mastodon and Bluesky an edit keeps the id and has `edited_at`. On X it has a new id, and lists `replaced_ids`.
with edits as (
    select
        id,
        text,
        marked_hashtags,
        coalesce(edited_at, timestamp 'infinity') as edited_at,
        unnest(coalesce(replaced_ids, [id])) as replaced_id
    from raw_rows
    where platform_id and (edited_at is not null or replaced_ids is not null)
),

latest_edits as materialized (
    select * from edits
    qualify row_number() over (partition by replaced_id order by edited_at desc, id desc, text asc) = 1
),

revisions as (
    select
        raw_rows.segment_hash,
        raw_rows.file_row_number
    from raw_rows
    inner join latest_edits on raw_rows.id = latest_edits.replaced_id
    where raw_rows.platform_id and coalesce(raw_rows.edited_at < latest_edits.edited_at, true)
),

reposts as (
    select
        raw_rows.segment_hash,
        raw_rows.file_row_number,
        latest_edits.text,
        latest_edits.marked_hashtags
    from raw_rows
    inner join latest_edits on raw_rows.repost_of_id = latest_edits.replaced_id
    where raw_rows.time < latest_edits.edited_at and raw_rows.text != latest_edits.text
)

select
    '' as scope,
    segment_hash,
    file_row_number,
    reposts.text,
    reposts.marked_hashtags,
    revisions.segment_hash is null as is_replaced
from revisions
full join reposts using (segment_hash, file_row_number)
