-- On each day, the hashtags that share most posts with each chosen one.
with edges as (
    select
        day,
        posts,
        unnest([hashtag_a, hashtag_b]) as hashtag,
        unnest([hashtag_b, hashtag_a]) as neighbour
    from pair_counts
    where posts >= $min_link_posts
),

nearest as (
    select
        chosen_hashtags.priority,
        edges.day,
        min({ 'negated_posts': -edges.posts, 'neighbour': edges.neighbour }, $neighbours) as neighbours
    from edges
    inner join chosen_hashtags on edges.hashtag = chosen_hashtags.hashtag and chosen_hashtags.priority <= $hashtags
    group by chosen_hashtags.priority, edges.day
    qualify sum(len(neighbours)) over (order by chosen_hashtags.priority) <= $links
),

links as (
    select
        nearest.priority,
        calendar.slot,
        unnest(nearest.neighbours) as link
    from nearest
    inner join calendar using (day)
)

select
    priority,
    slot,
    link.neighbour,
    -link.negated_posts as posts
from links
