with compared as (
    select * from shared.previous_days
),

kept as (
    select
        compared.day,
        count(*) as edges
    from compared
    inner join pair_counts as today on compared.day = today.day
    inner join pair_counts as earlier
        on
            compared.previous_day = earlier.day
            and today.hashtag_a = earlier.hashtag_a
            and today.hashtag_b = earlier.hashtag_b
    group by compared.day
),

changed as (
    select
        day,
        count_if(change = 'entered') as nodes_entered,
        count_if(change = 'left') as nodes_left
    from graph_changes
    group by day
)

select
    compared.day,
    compared.previous_day,
    coalesce(changed.nodes_entered, 0) as nodes_entered,
    coalesce(changed.nodes_left, 0) as nodes_left,
    today.edges - coalesce(kept.edges, 0) as edges_entered,
    earlier.edges - coalesce(kept.edges, 0) as edges_left
from compared
inner join graph_stats as today on compared.day = today.day
inner join graph_stats as earlier on compared.previous_day = earlier.day
left join kept on compared.day = kept.day
left join changed on compared.day = changed.day
