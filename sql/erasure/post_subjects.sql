-- The subjects that match `named_posts`, also in a copy without an id, and reposts of them and of `accounts`' posts.
with erased_posts as (
    select
        id,
        platform_id,
        replaced_ids,
        post_identity(id, platform_id, author_id, created_at, text) as identity
    from raw_posts
    where
        account_subject(author_id) in (select accounts.subject from accounts)
        or id in (select named_posts.id from named_posts)
),

-- A short id may be a row number, which another file gives to another post.
ambiguous as (
    select id
    from raw_posts
    where
        id in (
            select erased_posts.id from erased_posts
            where not erased_posts.platform_id
        )
    group by id
    having count(distinct post_identity(id, platform_id, author_id, created_at, text)) > 1
)

select post_subject(id) as subject
from erased_posts
where id is not null and id not in (select ambiguous.id from ambiguous)
union
select post_subject(unnest(replaced_ids)) as subject
from erased_posts
union
select
    unnest([
        post_subject(post_identity(id, platform_id, author_id, time, text)),
        post_subject(content_id(author_id, time, text)),
        copy_subject(coalesce(author_name, author_id), text)
    ]) as subject
from named_posts
