-- The days of each exported edge.
select
    hashtag_a as source,
    hashtag_b as target,
    list_sort(list({ 'day': day, 'weight': posts, 'daily_posts': posts })) as days
from chosen_pair_similarity as pairs
semi join edges on pairs.hashtag_a = edges.source and pairs.hashtag_b = edges.target
group by hashtag_a, hashtag_b
