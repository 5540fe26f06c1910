-- The index of `raw_posts`: which time range in each data file belongs to which day.
-- Converting between zones is slow, even from UTC to UTC. It is done here once, and no reader of the table repeats it.
with converted as (
    select
        file_id,
        zoned,
        time,
        if(zoned and $timezone != 'UTC', timezone($timezone, make_timestamptz(epoch_us(time))), time) as local_time,
        epoch_us(local_time)
        - if(zoned or $timezone = 'UTC', epoch_us(time), epoch_us(timezone($timezone, time))) as offset_us
    from raw_rows
)

-- While the offset from UTC is constant, a day is one time range.
select
    local_time::date as day,
    file_id,
    zoned,
    min(time) as first_time,
    max(time) as last_time,
    if(zoned, 0, offset_us) as utc_offset_us
from converted
group by day, file_id, zoned, offset_us
