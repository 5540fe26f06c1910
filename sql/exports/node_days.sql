-- The days on which each node has an exported edge.
with active_days as (
    select distinct
        day,
        unnest([hashtag_a, hashtag_b]) as hashtag
    from chosen_pair_similarity as pairs
    semi join edges on pairs.hashtag_a = edges.source and pairs.hashtag_b = edges.target
)

select
    hashtag as id,
    list_sort(list({ 'day': day, 'daily_degree': degree, 'daily_community': community })) as days
from active_days
left join chosen_graph_nodes using (day, hashtag)
group by hashtag
