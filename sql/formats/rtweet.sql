-- Each id has an `x` in front, so that spreadsheets do not round it.
select
    * replace (
        ltrim(id::varchar, 'x') as id,
        ltrim(author_id::varchar, 'x') as author_id,
        coalesce(clean_text(original_text), text) as text,
        ltrim(reply_to_id::varchar, 'x') as reply_to_id,
        ltrim(repost_of_id::varchar, 'x') as repost_of_id,
        ltrim(repost_of_author_id::varchar, 'x') as repost_of_author_id
    )
from entries
