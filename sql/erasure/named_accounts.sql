-- Every id and handle of the accounts that have one of `$names`. A handle can pass from one account to another, so
-- one that is not in `$names` is `shared` if another account has had it too.
with account_names as (
    select distinct
        account_subject(author_id) as id,
        account_subject(author_name) as handle
    from raw_posts
),

requested as (
    select account_subject(unnest($names::varchar[])) as subject
),

matched as (
    select subject from requested
    union
    select id from account_names
    where handle in (select requested.subject from requested)
)

select
    subject,
    false as shared
from matched
union
select
    handle as subject,
    not bool_and(id in (select matched.subject from matched)) as shared
from account_names
where handle != id and handle not in (select matched.subject from matched)
group by handle
having bool_or(id in (select matched.subject from matched))
