-- How the graph of all days grew: on each day, the hashtags that went from one degree to another, and how many of
-- their new edges came from hashtags that were new to the graph.
with ends as not materialized (
    select
        first_day as day,
        unnest([hash(hashtag_a), hash(hashtag_b)]) as node,
        unnest([hash(hashtag_b), hash(hashtag_a)]) as other
    from pair_totals
),

first_days as (
    select
        node,
        min(day) as day
    from ends
    group by node
),

new_edges as (
    select
        ends.node,
        ends.day,
        count(*) as new_edge_count,
        count_if(first_days.day = ends.day) as from_new_nodes
    from ends
    inner join first_days on ends.other = first_days.node
    group by ends.node, ends.day
),

cumulative as (
    select
        *,
        (sum(new_edge_count) over (partition by node order by day rows unbounded preceding))::bigint as degree_after
    from new_edges
)

select
    day,
    degree_after - new_edge_count as degree_before,
    degree_after,
    count(*) as hashtags,
    sum(from_new_nodes)::bigint as links
from cumulative
group by day, degree_before, degree_after
