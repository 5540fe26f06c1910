-- Each run of gaps, and each run of partial days.
with incomplete_days as (
    select
        *,
        day - (row_number() over (partition by status order by day))::integer as run
    from days
    where status != 'complete'
)

select
    status,
    min(day) as first_day,
    max(day) as last_day,
    count(*) as days
from incomplete_days
group by status, run
order by first_day
