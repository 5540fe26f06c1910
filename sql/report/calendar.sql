-- The days with posts. Every series names a day by its `slot` here.
with shown_days as (
    select *
    from days
    where status != 'gap'
    order by posts desc, day desc
    limit $days
)

select
    row_number() over (order by shown_days.day) - 1 as slot,
    shown_days.day,
    shown_days.posts,
    shown_days.status = 'partial' as partial,
    graph_stats.nodes,
    graph_stats.edges,
    round(graph_stats.avg_clustering, 3) as clustering,
    round(graph_stats.largest_component_share, 3) as component,
    graph_stats.diameter,
    graph_stats.diameter_exact,
    round(graph_turnover.nodes_entered / nullif(graph_stats.nodes, 0), 3) as entered
from shown_days
left join graph_stats using (day)
left join graph_turnover using (day)
