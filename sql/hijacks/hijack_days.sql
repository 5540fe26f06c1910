with active_days as (
    select
        hashtag,
        hashtag_counts.day,
        hashtag_counts.posts,
        hashtag_counts.day between hijack_verdicts.window_start and hijack_verdicts.window_end as in_window
    from hashtag_counts
    inner join hijack_verdicts using (hashtag)
    where hijack_verdicts.score is not null
),

-- A post can be in both a takeover and a flood.
group_counts as (
    select
        hashtag,
        day,
        count(distinct post_id) as group_post_count
    from hijack_posts
    where side = 'group'
    group by hashtag, day
),

episode_days as (
    select
        hashtag,
        episode_id,
        verdict,
        score,
        window_start + unnest(range(window_end - window_start + 1))::int as day
    from hijack_episodes
),

strongest as (
    select *
    from episode_days
    qualify
        row_number() over (partition by hashtag, day order by verdict = 'hijacked' desc, score desc, episode_id asc) = 1
)

select
    active_days.* replace (coalesce(active_days.in_window, false) as in_window),
    coalesce(group_counts.group_post_count, 0) / active_days.posts as foreign_share,
    strongest.episode_id
from active_days
left join group_counts using (hashtag, day)
left join strongest using (hashtag, day)
