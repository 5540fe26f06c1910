-- Every period of the days with posts, with zeros where the pair has no edge. A gap has no row.
with periods as (
    select
        day,
        day + to_hours(unnest(range(if($hourly, 24, 1)))) as period
    from built_days
)

select
    periods.day,
    periods.period as hour,
    coalesce(sum(terms.posts), 0)::bigint as posts,
    coalesce(sum(terms.direct_sim), 0) as direct_sim,
    coalesce(sum(terms.indirect_sim), 0) as indirect_sim
from periods
left join terms on periods.period = terms.period
group by periods.day, periods.period
order by periods.period
