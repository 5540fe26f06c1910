-- Reads `created_at` of each row of `format_rows`, however it is spelled. Adds `zoned`, `time` (UTC if zoned, else as
-- written) and `time_month_first`, which differs for 03/04/2021. Only the whole file can tell which of them is meant.
with typed as (
    select
        * exclude (created_at, clock),
        if(typeof(created_at) = 'TIMESTAMP WITH TIME ZONE', created_at::timestamptz, null) as instant,
        case
            when typeof(created_at) = 'TIMESTAMP WITH TIME ZONE' then null
            when regexp_matches(clock::varchar, '^ *\d\d?:\d\d') and not contains(created_at::varchar, ':')
                then trim(created_at::varchar) || ' ' || trim(clock::varchar)
            else nullif(trim(created_at::varchar), '')
        end as time_text
    from format_rows
),

-- What programs write: ISO 8601 with a zone, Twitter's own form, and seconds (or smaller units) since 1970.
exact as (
    select
        * exclude (instant),
        coalesce(
            make_timestamp(epoch_us(instant)),
            case
                when regexp_full_match(time_text, '\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|\+00:00)')
                    then try_cast(time_text as timestamp)
                when regexp_full_match(time_text, '\d{9,10}(?:\.\d+)?')
                    then make_timestamp((time_text::decimal(26, 6) * 1000000)::bigint)
                when regexp_full_match(time_text, '1\d{9}(?:\d{3}){1,3}(?:\.0)?')
                    then make_timestamp(rpad(split_part(time_text, '.', 1), 16, '0')::bigint)
                else try_strptime(time_text, '%a %b %d %H:%M:%S +0000 %Y')
            end
        ) as exact_time
    from typed
),

-- The rest is brought into one order, date then clock then zone, with single spaces.
normalised as (
    select
        *,
        regexp_replace(
            upper(if(exact_time is null, time_text, null)),
            '^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|\bAT\b|\(.*\)$| [-·] |,\s|(\d)(?:ST|ND|RD|TH)\b,?', '\1 ', 'g'
        ) as stripped,
        trim(regexp_replace(stripped, '[\s\pZ]+', ' ', 'g')) as spaced,
        regexp_replace(spaced, '^([A-Z]+ \d+) ([\d:]+(?: \S+)?) (\d{4})$', '\1 \3 \2') as year_moved,
        regexp_replace(year_moved, '^(\d+:\d\d(?: ?[AP]M)?) (.*\d{4})$', '\2 \1') as clock_moved,
        regexp_replace(clock_moved, '^(\d{8})T?(\d\d)(\d\d)(\d\d)', '\1 \2:\3:\4') as clock_separated,
        regexp_replace(clock_separated, '^(\d{4})(\d\d)(\d\d)\b', '\1-\2-\3') as spelled
    from exact
),

split as (
    select
        *,
        regexp_extract(
            spelled,
            '^(.*?)(?:[ T](\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([AP])\.?M\.?)?'
            || ' ?([A-Z]*) ?(?:([+-])(\d\d?):?(\d\d)?)?)?$',
            ['date', 'hour', 'minute', 'second', 'half', 'zone', 'sign', 'zone_hours', 'zone_minutes']
        ) as part
    from normalised
),

parsed_parts as (
    select
        *,
        regexp_replace(
            trim(regexp_replace(part.date, '(SEP)T\b[ ./-]*|[ ./-]+', '\1 ', 'g')),
            '^(\w{1,2}|[A-Z]+) (\w+) (\d\d)$', '\1 \2 20\3'
        ) as date_words,
        coalesce(try_cast(part.hour as int), 0) as hours,
        coalesce(try_cast(part.minute as int), 0) as minutes,
        coalesce(try_cast(replace(part.second, ',', '.') as decimal(8, 6)), 0) as seconds,
        -- Abbreviations with two common meanings, such as CST and IST, are left out rather than guessed.
        case
            when part.sign != ''
                then (part.sign || '1')::int * (part.zone_hours::int * 60 + ('0' || part.zone_minutes)::int)
            when part.zone in ('', 'Z', 'UTC', 'GMT') then 0
            when part.zone in ('BST', 'CET') then 60
            when part.zone in ('CEST', 'EET') then 120
            when part.zone = 'EEST' then 180
            when part.zone = 'JST' then 540
            when part.zone = 'EDT' then -240
            when part.zone in ('EST', 'CDT') then -300
            when part.zone = 'MDT' then -360
            when part.zone in ('MST', 'PDT') then -420
            when part.zone = 'PST' then -480
        end as offset_minutes
    from split
),

dated as (
    select
        *,
        case
            when hours < 24 and minutes < 60 and seconds < 61
                then to_minutes(
                    case part.half when 'A' then hours % 12 when 'P' then hours % 12 + 12 else hours end * 60
                    + minutes - offset_minutes
                ) + to_microseconds((seconds::decimal(18, 6) * 1000000)::bigint)
        end as time_of_day,
        case
            -- A spreadsheet's count of days.
            when regexp_full_match(spelled, '\d{5}(?:[.,]\d+)?')
                then timestamp '1899-12-30' + to_seconds(round(replace(spelled, ',', '.')::double * 86400))
            when regexp_matches(date_words, '^\d{4} ') then try_strptime(date_words, ['%Y %m %d', '%Y %b %d'])
            -- Nobody puts the month first between dots.
            when regexp_matches(part.date, '^\d+\. ?\d+\.') then try_strptime(date_words, '%d %m %Y')
            else try_strptime(date_words, ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])
        end as unambiguous_date
    from parsed_parts
)

select
    *,
    exact_time is not null or part.zone != '' or part.sign != '' as zoned,
    coalesce(exact_time, coalesce(unambiguous_date, try_strptime(date_words, '%d %m %Y')) + time_of_day) as time,
    coalesce(exact_time, coalesce(unambiguous_date, try_strptime(date_words, '%m %d %Y')) + time_of_day)
        as time_month_first
from dated
