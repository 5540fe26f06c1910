-- The windows that have a group. `opening_day` is the day of the first window of its episode, and needs no later day.
with suspects as (
    select
        *,
        post_count / (day - window_start + 1) as daily_posts,
        daily_posts < max(daily_posts) over (
            partition by hashtag, kind, score > 0 order by day
            range between interval 14 days preceding and current row
        ) / 20 as is_aftermath
    from cohort_windows
    where post_count > 0
),

-- A window that is likelier a hijack than not continues such a window after a pause of up to one day, unless the group
-- has just dwindled to an aftermath. No window is longer than a week, so that is when an episode is final.
linked as (
    select
        *,
        score > 0
        and window_start - lag(day) over earlier <= 2
        and day - lag(day) over earlier <= 7
        and is_aftermath <= lag(is_aftermath) over earlier as continues
    from suspects
    window earlier as (partition by hashtag, kind, score > 0 order by day)
)

select
    * exclude (daily_posts, is_aftermath, continues),
    max(if(continues, null, day)) over (partition by hashtag, kind, score > 0 order by day) as opening_day
from linked
