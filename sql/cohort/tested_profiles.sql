-- The profiles that the tests of `tested_days` read, in the order in which the detector takes them.
with uses as (
    select
        * exclude (samples),
        samples[1].hashtag = '' as in_background,
        unnest(samples, recursive := true)  -- noqa: AL03
    from post_profiles
),

-- As `scan_hashtag` marks them: the posts of a flood, and all posts on the days of a takeover.
flood_posts as (
    select distinct
        hashtag,
        unnest(group_posts).day as day,
        unnest(group_posts).post_id as post_id
    from cohort_windows
    where raw_score > 0 and kind = 'flood'
),

takeover_days as (
    select distinct
        hashtag,
        day - unnest(range(day - window_start + 1))::int as day
    from cohort_windows
    where raw_score > 0 and kind = 'takeover'
)

select
    uses.hashtag,
    uses.day,
    uses.rank,
    uses.post_id,
    hashtag_counts.posts as day_post_count,
    uses.author_hash,
    uses.in_background,
    uses.tokens,
    [
        other for other in uses.hashtag_hashes if other != (hash(uses.hashtag) >> 33)::int
    ] as companions,
    flood.day is not null or takeover.day is not null as in_episode
from uses
inner join tested_days on uses.hashtag = tested_days.hashtag
inner join hashtag_counts on uses.day = hashtag_counts.day and uses.hashtag = hashtag_counts.hashtag
left join flood_posts as flood
    on uses.hashtag = flood.hashtag and uses.day = flood.day and uses.post_id = flood.post_id
left join takeover_days as takeover on uses.hashtag = takeover.hashtag and uses.day = takeover.day
where
    uses.day >= tested_days.first_past_day
    and (uses.day >= tested_days.first_window_day or uses.rank <= $past_posts_per_day)
order by uses.hashtag, uses.day, uses.rank
