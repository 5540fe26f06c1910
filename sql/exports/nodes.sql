-- The ends of `edges`. `degree` is in the exported graph, and `peak_degree` in the whole graph of a day.
with degrees as (
    select
        hashtag,
        count(*) as degree
    from (select unnest([source, target]) as hashtag from edges)
    group by hashtag
),

post_counts as (
    select
        hashtag,
        sum(posts)::bigint as posts
    from chosen_hashtag_counts
    group by hashtag
),

daily_peaks as (
    select
        hashtag,
        max(degree) as peak_degree,
        min(community) as community
    from chosen_graph_nodes
    group by hashtag
)

select
    degrees.hashtag as id,
    coalesce(hashtags.spelling, degrees.hashtag) as label,
    -- A reply's edge can bring in a hashtag of the day before.
    coalesce(post_counts.posts, 0) as posts,
    degrees.degree,
    daily_peaks.peak_degree,
    daily_peaks.community
from degrees
left join hashtags using (hashtag)
left join post_counts using (hashtag)
left join daily_peaks using (hashtag)
