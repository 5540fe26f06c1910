with suspects as (
    select * from shared.suspect_windows
),

-- A window that is likelier ordinary than not stands only if no stronger one shares its days.
kept as (
    select *
    from suspects
    anti join suspects as stronger
        on
            suspects.hashtag = stronger.hashtag
            and suspects.score <= 0
            and suspects.window_start <= stronger.day and suspects.day >= stronger.window_start
            and (stronger.score, stronger.day, stronger.kind) > (suspects.score, suspects.day, suspects.kind)
),

listed as (
    select
        hashtag,
        kind,
        opening_day,
        unnest(group_posts) as post
    from kept
),

members as (
    select
        hashtag,
        kind,
        opening_day,
        post.day,
        post.post_id,
        max(post.probability) as probability
    from listed
    group by all
),

groups as (
    select
        hashtag,
        kind,
        opening_day,
        min(day) as window_start,
        max(day) as window_end,
        list({ 'day': day, 'post_id': post_id, 'probability': probability } order by day, post_id) as group_posts
    from members
    group by hashtag, kind, opening_day
),

episodes as (
    select
        hashtag,
        kind,
        opening_day,
        max(score) as score,
        min(q_value) as q_value,
        arg_min(baseline_posts, (window_start, day)) as baseline_posts
    from kept
    group by hashtag, kind, opening_day
)

select
    *,
    left(md5(concat_ws(' ', hashtag, kind, opening_day)), 12) as episode_id
from episodes
inner join groups using (hashtag, kind, opening_day)
