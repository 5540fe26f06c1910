-- The posts that have one of `$ids`, in the input or in the table `posts`.
with identified as (
    select
        *,
        post_identity(id, platform_id, author_id, created_at, text) as identity
    from raw_posts
    where len($ids::varchar[]) > 0
)

select
    *,
    if(list_contains($ids::varchar[], identity), identity, id) as typed_id
from identified
where list_has_any($ids::varchar[], [id, identity])
