-- Times are the collector's, and `zone` ignores daylight saving. Since late 2010 an id holds the true time.
with tweets as (
    select
        * replace (coalesce(get_last_number(link), id::varchar) as id),
        ((try_cast(coalesce(get_last_number(link), clean_id(id)) as bigint) >> 22) + 1288834974657) // 1000
            as id_seconds,
        created_at::varchar || coalesce(' ' || clock::varchar, '') as local_time,
        id_seconds > 1288900000
        and coalesce(abs(id_seconds - epoch(try_cast(local_time as timestamp))) < 15 * 3600, true) as is_snowflake_id,
        -- A spreadsheet turns -0500 into -500.
        coalesce(printf('%+05d', try_cast(zone as int)), zone::varchar, '') as zone_text
    from entries
)

select
    * exclude (clock) replace (
        if(is_snowflake_id, id_seconds::varchar, local_time || ' ' || zone_text) as created_at,
        -- Older versions repeat the post's own ids here.
        nullif(repost_of_id::varchar, id) as repost_of_id,
        nullif(repost_of_author_id::varchar, author_id::varchar) as repost_of_author_id
    ),
    clean_id(conversation_id) != id and not ends_with(conversation_id::varchar, '0000') as is_reply,
    contains(quote_url::varchar, '/') as is_quote
from tweets
