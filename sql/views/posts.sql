-- A stored row with a `file_row_number` gives that row of the raw store another `post_id`, or omits it.
with exceptions as (
    select
        file_id,
        file_row_number,
        post_id
    from stored_rows
    where file_row_number is not null
)

select
    copies.day,
    coalesce(exceptions.post_id, copies.id, copies.content_id) as post_id,
    copies.author_id,
    copies.author_name,
    copies.created_at,
    copies.text,
    copies.marked_hashtags,
    copies.kind,
    copies.reply_to_id,
    copies.repost_of_id,
    copies.repost_of_author_id,
    copies.language
from shared.indexed_rows as copies
left join exceptions on copies.file_id = exceptions.file_id and copies.file_row_number = exceptions.file_row_number
where exceptions.file_id is null or exceptions.post_id is not null
