-- How each of `chosen_pairs` varies from day to day, and its label.
with observed as (
    select *
    from days
    where status != 'gap'
),

calendar as (
    select
        count(*) as all_days,
        count(*) filter (where status = 'complete') as complete_days,
        least(7, greatest(1, complete_days // 4)) - 1 as week_reach
    from observed
),

-- A share is counted in whole trillionths, because sums of floats depend on the order in which threads add them.
series as (
    select
        pair_similarity.*,
        calendar.*,
        if(observed.status = 'complete', (1e12 * pair_similarity.posts / observed.posts)::bigint, null) as share
    from pair_similarity
    semi join chosen_pairs using (hashtag_a, hashtag_b)
    inner join observed using (day)
    cross join calendar
),

weeks as (
    select
        *,
        sum(share) over (
            partition by hashtag_a, hashtag_b
            order by day - date '1970-01-01'
            range between current row and week_reach following  -- noqa: PRS
        ) as week_share
    from series
)

select
    hashtag_a,
    hashtag_b,
    sum(posts) as posts,
    count(*) as active_days,
    list_var_pop(list_resize(list(direct_sim order by day), all_days, 0)) as direct_variance,
    list_var_pop(list_resize(list(indirect_sim order by day), all_days, 0)) as indirect_variance,
    indirect_variance / nullif(sum(indirect_sim order by day) / all_days, 0) ** 2 as relative_variance,
    max(week_share) / sum(share) as busiest_week_share,
    case
        when complete_days < 8 or count(share) = 0 then 'unknown'
        when busiest_week_share >= 0.6 then 'event'
        when count(share) * 10 >= complete_days * 7 then 'lasting'
        else 'recurring'
    end as label
from weeks
group by hashtag_a, hashtag_b, all_days, complete_days
