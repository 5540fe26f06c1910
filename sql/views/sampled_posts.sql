with texts as (
    select
        day,
        post_id,
        author_id,
        text
    from posts
    semi join stored_rows using (day, post_id)
)

select stored_rows.* replace (split.author_id as author_id, coalesce(stored_rows.words, split.words) as words)
from stored_rows
inner join shared.words as split using (day, post_id)
