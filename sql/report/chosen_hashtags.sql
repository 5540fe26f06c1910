-- Hashtags that are popular, or have an affinity set or a shown episode. The lowest `priority` is left out last.
with candidates as (
    select hashtag from trending_hashtags
    union
    select hashtag from affinity_sets
    union
    select hashtag from shown_episodes
),

ranked as (
    select
        hashtags.hashtag,
        hashtags.posts,
        trending_hashtags.* exclude (hashtag),
        hashtags.hashtag in (select shown_episodes.hashtag from shown_episodes) as has_episode,
        row_number() over (
            partition by trending_hashtags.trending, trending_hashtags.cyclic
            order by trending_hashtags.peak_posts ** 2 / hashtags.posts desc, hashtags.hashtag asc
        ) as burst_rank
    from hashtags
    semi join candidates using (hashtag)
    left join trending_hashtags using (hashtag)
)

select
    *,
    coalesce((trending and burst_rank <= $bursts) or (cyclic and burst_rank <= $cycles), false) as charted,
    row_number() over (
        order by charted desc, has_episode desc, peak_posts is null asc, posts desc, hashtag asc
    ) as priority
from ranked
