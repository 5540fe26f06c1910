-- Each day that is being built, with the last day before it that has posts.
select *
from (
    select
        day,
        lag(day) over (order by day) as previous_day
    from daily_totals
)
semi join built_days using (day)
