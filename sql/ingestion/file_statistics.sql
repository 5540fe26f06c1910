-- For each file: the evidence for its order of day and month, whether a spreadsheet rounded its ids, the
-- oldest post of a personal archive, and how many of its posts and ids are distinct.
select
    file,
    arg_min(time_text, line) filter (where time is not null and time_month_first is null) as day_first_only,
    arg_min(time_text, line) filter (where time is null and time_month_first is not null) as month_first_only,
    'line ' || min(line) filter (where time != time_month_first) || ' has the date '
    || arg_min(time_text, line) filter (where time != time_month_first) as either,
    -- A spreadsheet keeps 15 digits and pads them with zeros.
    count(id) > 1
    and count(id) = count(if(ends_with(id, '000') and strlen(id) >= 18 and strlen(rtrim(id, '0')) <= 15, 1, null))
        as ids_rounded,
    min(if(author_id = owner_placeholder(), try_cast(id as bigint), null)) as oldest_own_id,
    -- A column `retweet` may count a post's reposts instead.
    coalesce(max(repost_flag) <= 1, false) as repost_flags_valid,
    count_if(is_post) as post_count,
    count(distinct if(is_post, hash(id, author_id, time, time_month_first, if(id is null, text, null)), null))
        as distinct_post_count,
    count(distinct if(is_post, if(id is null, hash(author_id, time, time_month_first, text), hash(id)), null))
        as distinct_id_count
from (
    select
        *,
        not notice and problem is null as is_post
    from records
)
group by file
