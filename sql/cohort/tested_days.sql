-- Each hashtag with the built days on which it is tested, and the first day of the past that those tests need.
with candidates as (
    select hashtag
    from hashtag_counts
    group by hashtag
    having sum(posts) >= $min_test_posts and max(day) >= (select min(built_days.day) from built_days)
),

recent as (
    select
        hashtag,
        day,
        posts,
        sum(posts) over (
            partition by hashtag order by day
            range between to_days($max_window_days - 1) preceding and current row  -- noqa: PRS
        ) as recent_posts,
        sum(posts) over (
            partition by hashtag order by day
            range between to_days($lookback_days) preceding and current row  -- noqa: PRS
        ) as lookback_posts
    from hashtag_counts
    semi join candidates using (hashtag)
),

tested as (
    select
        hashtag,
        list(day order by day) as days,
        min(day) - ($max_window_days::int - 1) as first_window_day
    from recent
    semi join built_days using (day)
    -- A hashtag without a past is not worth loading.
    where lookback_posts > posts and (recent_posts >= $min_test_posts or lookback_posts >= $min_established_posts)
    group by hashtag
),

past as (
    select
        hashtag,
        hashtag_counts.day,
        least(hashtag_counts.posts, $past_posts_per_day) as past_posts,
        sum(past_posts) over (partition by hashtag order by hashtag_counts.day desc) - past_posts as later_posts
    from hashtag_counts
    inner join tested using (hashtag)
    where hashtag_counts.day < tested.first_window_day
),

needed as (
    select
        hashtag,
        min(day) as first_past_day
    from past
    where later_posts < $max_past_posts
    group by hashtag
)

select
    tested.*,
    coalesce(needed.first_past_day, tested.first_window_day) as first_past_day
from tested
left join needed using (hashtag)
