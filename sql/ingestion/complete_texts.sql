-- Gives cut posts the full text that a supplement has.
with supplements as materialized (
    select * from records
    where list_contains($supplement_files, file) and problem is null
),

reposts as (
    select
        records.rowid as row_id,
        supplements.text,
        supplements.marked_hashtags,
        supplements.author_id as repost_of_author_id
    from records
    inner join supplements on records.repost_of_id = supplements.id
),

notes as (
    select
        text,
        time + to_seconds(unnest([-1, 0, 1])) as time
    from supplements
    where author_id = owner_placeholder()
),

-- A personal archive gives a long post's text another id. It has the post's time, within a second, and its start.
long_posts as (
    select
        records.rowid as row_id,
        notes.text
    from records
    inner join notes on records.time = notes.time
    where
        records.author_id = owner_placeholder() and contains(records.text, '…')
        and contains(notes.text, left(regexp_replace(records.text, '(?s)^(?:@\w+ )+|(?:…|https?://).*', '', 'g'), 40))
),

completions as (
    select * from reposts
    union all by name
    select * from long_posts
)

update records
set
    text = completions.text,
    marked_hashtags = completions.marked_hashtags,
    repost_of_author_id = completions.repost_of_author_id
from completions
where records.rowid = completions.row_id
