-- Each pair of `pair_similarity` over all of `days`. A day without the edge counts as 0, and a gap does not count.
with observed as (
    select count(*) as all_days
    from days
    where status != 'gap'
)

select
    hashtag_a,
    hashtag_b,
    sum(posts)::bigint as posts,
    count(*) as active_days,
    min(day) as first_day,
    max(day) as last_day,
    -- In whole billionths, because sums of floats depend on the order in which threads add them.
    sum((direct_sim * 1e9)::bigint) / 1e9 / (select observed.all_days from observed) as direct_sim,
    sum((indirect_sim * 1e9)::bigint) / 1e9 / (select observed.all_days from observed) as indirect_sim
from pair_similarity
group by hashtag_a, hashtag_b
