-- The same clean-up for the rows of every format.
with cleaned as (
    select
        *,
        clean_id(id) as post_id,
        if(starts_with(text::varchar, ' ') or ends_with(text::varchar, ' '), trim(text::varchar), text::varchar)
            as body,
        -- A handle stands in for a missing or ruined id. A lone `NA` may be somebody's handle.
        coalesce(
            clean_id(author_id), clean_id(author_name),
            if(is_blank(author_id), nullif(trim(author_id::varchar), ''), null)
        ) as author,
        clean_id(reply_to_id) as parent_id,
        clean_id(repost_of_id) as original_id
    from timed_rows
),

validated as (
    select
        * replace (coalesce(notice or restricted, false) and source_location.problem is null as notice),
        case
            when source_location.problem is not null then source_location.problem
            when body is null then 'no text'
            when strlen(body) > $max_text_bytes then 'text longer than ' || $max_text_bytes || ' bytes'
            when contains(body, $undecodable) or contains(author, $undecodable)
                then 'bytes that are not in the encoding of the rest of the file'
            when author is null and is_rounded(author_id)
                then 'no author: a spreadsheet has ruined the id ' || left(author_id::varchar, 30)
            when author is null then 'no author'
            when time is null and time_text is null then 'no time'
        end as problem
    from cleaned
)

select
    source_location.file,
    source_location.line,
    notice,
    coalesce(restricted, false) as restricted,
    -- A subject, as in `erasure/macros.sql`.
    if(notice, coalesce('post ' || deleted_id, 'account ' || lower(deleted_author_id)), null) as deletes,
    problem,
    if(problem is null or notice, null, source_location.json) as unparsed_json,
    post_id as id,
    coalesce(post_id is not null and coalesce(platform_id, regexp_full_match(post_id, '\d{15,}')), false)
        as platform_id,
    author as author_id,
    -- Bluesky shows this for every handle that it cannot verify.
    nullif(clean_id(author_name), 'handle.invalid') as author_name,
    time,
    time_month_first,
    zoned or coalesce(in_utc, false) as zoned,
    -- Kept only where a message may have to quote it.
    if(time = time_month_first, null, left(time_text, 60)) as time_text,
    if(escaped and contains(body, '&'), unescape_html(body), body) as text,
    list_filter(
        list_transform(marked_hashtags, lambda hashtag: ltrim(trim(hashtag), '#＃')), lambda hashtag: hashtag != ''
    ) as marked_hashtags,
    -- An id that a spreadsheet ruined still tells the kind.
    case
        when is_true(is_repost) or is_post_id(repost_of_id) or starts_with(body, 'RT @') then 'repost'
        when try_cast(is_reply as boolean) or is_post_id(reply_to_id) then 'reply'
        when try_cast(is_quote as boolean) or is_post_id(quoted_id) then 'quote'
        else 'post'
    end as kind,
    repost_flag,
    if(is_post_id(parent_id), parent_id, null) as reply_to_id,
    local_id,
    local_reply_to_id,
    local_deleted_id,
    if(is_post_id(original_id), original_id, null) as repost_of_id,
    clean_id(repost_of_author_id) as repost_of_author_id,
    clean_id(language) as language,
    try_cast(edited_at::varchar as timestamptz)::timestamp as edited_at,
    nullif(
        list_filter(revision_ids, lambda other: try_cast(other as bigint) < try_cast(post_id as bigint)), []
    ) as replaced_ids
from validated
