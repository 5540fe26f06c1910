-- The rows of the raw store that lie in the time ranges that `stored_rows` lists, with their day and instant.
select
    stored_rows.day,
    make_timestamptz(epoch_us(raw_rows.time) - stored_rows.utc_offset_us) as created_at,
    raw_rows.*
from raw_rows
inner join stored_rows
    on
        raw_rows.file_id = stored_rows.file_id
        and raw_rows.zoned = stored_rows.zoned
        and raw_rows.time between stored_rows.first_time and stored_rows.last_time
