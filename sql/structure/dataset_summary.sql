with totals as (
    select
        min(day) as first_day,
        max(day) as last_day,
        count(*) as days,
        coalesce(max(day) - min(day) + 1 - count(*), 0) as gaps,
        coalesce(sum(posts), 0) as posts,
        coalesce(sum(tagged_posts), 0) as tagged_posts
    from daily_totals
),

ranked as (
    select
        *,
        rank() over (order by posts) + (count(*) over (partition by posts) - 1) / 2 as posts_rank,
        rank() over (order by indirect_variance) + (count(*) over (partition by indirect_variance) - 1) / 2
            as variance_rank
    from pair_variance
),

correlations as (
    select
        nullif(round(corr(posts, indirect_variance), 9), 'nan') as variance_correlation,
        nullif(round(corr(posts_rank, variance_rank), 9), 'nan') as variance_rank_correlation
    from ranked
)

select
    totals.*,
    correlations.*,
    (select count(distinct hash(posts.author_id)) from posts) as authors,
    (select count(*) from hashtags) as hashtags,
    (select coalesce(sum(hashtags.posts), 0) from hashtags) as hashtag_uses,
    (select count(*) from pair_totals) as pairs
from totals
cross join correlations
