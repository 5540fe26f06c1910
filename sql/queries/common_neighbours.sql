-- What each common neighbour adds to the indirect similarity of `$a` and `$b`, in each period where they have an edge.
-- `incident_edges` has the posts on the edges of both. Rows without a neighbour add up to the pair's own figures.
with neighbour_counts as materialized (
    select
        period,
        if(hashtag_a = $a or hashtag_a = $b, hashtag_b, hashtag_a) as neighbour,
        sum(if(hashtag_a = $a or hashtag_b = $a, posts, 0))::bigint as posts_with_a,
        sum(if(hashtag_a = $b or hashtag_b = $b, posts, 0))::bigint as posts_with_b
    from incident_edges
    group by period, neighbour
    having posts_with_a > 0 and posts_with_b > 0
),

nodes as (
    select
        period::date as day,
        unnest(if(neighbour = $b, [$a, $b], [neighbour])) as hashtag,
        neighbour_counts.*
    from neighbour_counts
    where period in (
        select pair_rows.period from neighbour_counts as pair_rows
        where pair_rows.neighbour = $b
    )
)

select
    period,
    nullif(neighbour, $b) as neighbour,
    if(hashtag = $a, posts_with_a, 0) as posts,
    if(neighbour = $b, term_weight * ln(1 + posts_with_a), 0) as direct_sim,
    if(
        neighbour = $b, 0,
        term_weight * (1 + ln(1 + least(posts_with_a, posts_with_b)))
        / (1 + ln(1 + greatest(posts_with_a, posts_with_b)))
    ) as indirect_sim
from shared.node_weights
