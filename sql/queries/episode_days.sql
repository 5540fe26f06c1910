-- The active days of the hashtag `$key`, with the window and the posts of `$episode_id`, which may be null.
with group_counts as (
    select
        day,
        count(*) as post_count
    from hijack_posts
    where episode_id = $episode_id and side = 'group'
    group by day
),

-- Without an episode, the window is the strongest of those that were tested.
selected_window as (
    select
        coalesce(hijack_episodes.window_start, hijack_scores.window_start) as window_start,
        coalesce(hijack_episodes.window_end, hijack_scores.window_end) as window_end
    from hijack_scores
    left join hijack_episodes on hijack_episodes.episode_id = $episode_id
    where hijack_scores.hashtag = $key and hijack_scores.method = 'cohort' and hijack_scores.score is not null
)

select
    day,
    hashtag_counts.posts,
    coalesce(hijack_days.foreign_share, 0) as foreign_share,
    day between selected_window.window_start and selected_window.window_end as in_window,
    hijack_days.episode_id,
    coalesce(group_counts.post_count, 0) as group_post_count
from hashtag_counts
left join hijack_days using (hashtag, day)
left join group_counts using (day)
cross join selected_window
where hashtag = $key
order by day
