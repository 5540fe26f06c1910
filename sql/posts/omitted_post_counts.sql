with copies as not materialized (
    select
        day,
        post_identity(id, platform_id, author_id, created_at, text) as identity,
        is_excluded(kind, author_id, author_name, $count_reposts, $blocked_authors) as excluded
    from raw_posts
),

-- Group by hash first, so that few posts are grouped by a string.
candidate_hashes as (
    select hash(day, identity) as identity_hash
    from copies
    group by identity_hash
    having count(*) > 1 or bool_or(excluded)
),

candidates as (
    select
        day,
        count(*) - 1 as duplicate_count,
        bool_or(excluded) as excluded
    from copies
    where hash(day, identity) in (select candidate_hashes.identity_hash from candidate_hashes)
    group by day, identity
)

select
    day,
    coalesce(sum(duplicate_count), 0) as duplicate_count,
    count(*) filter (where excluded) as excluded_count
from (select distinct raw_posts.day from raw_posts)
left join candidates using (day)
group by day
