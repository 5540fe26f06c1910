with spaced as (
    select
        *,
        least(day - lag(day) over (order by day), lead(day) over (order by day) - day) as days_to_nearest
    from daily_health
),

-- A stray day is far from all others, also by the standard of a collection that is sparse throughout.
judged as (
    select
        day,
        posts,
        partial or days_to_nearest > greatest(30, 10 * quantile_disc(days_to_nearest, 0.5) over ()) as partial
    from spaced
),

calendar as (
    select unnest(generate_series(min(day), max(day), interval 1 day))::date as day
    from judged
),

-- Counted in distinct minutes, since the outages of several collectors may overlap.
missing_minutes as (
    select distinct
        unnest(
            range(
                time_bucket(interval 1 minute, started_at::timestamptz + interval 30 second),
                time_bucket(interval 1 minute, ended_at::timestamptz + interval 30 second),
                interval 1 minute
            )
        ) as minute_start
    from outages
),

missing as (
    select
        timezone($timezone, minute_start)::date as day,
        count(*) / 60 as hour_count
    from missing_minutes
    group by all
)

select
    calendar.day,
    judged.posts,
    case
        when judged.posts is null then 'gap'
        when judged.partial or missing.hour_count >= 1 then 'partial'
        else 'complete'
    end as status,
    coalesce(missing.hour_count, 0) as missing_hours
from calendar
left join judged on calendar.day = judged.day
left join missing on calendar.day = missing.day
