-- Each record of each usable file as a post, a notice or a reject.
with local_ids as (
    select
        file,
        local_id,
        min(id) as id
    from records
    where local_id is not null
    group by file, local_id
),

resolved as (
    select
        records.* exclude (
            records.file, records.unparsed_json, records.time_month_first, records.local_id, records.local_reply_to_id,
            records.local_deleted_id, records.repost_flag
        ) replace (
            records.notice or files.restricted or files.supplement as notice,
            records.restricted or files.restricted as restricted,
            if(files.month_first, records.time_month_first, records.time) as time,
            if(files.ids_rounded, null, records.id) as id,
            records.platform_id and not files.ids_shared as platform_id,
            if(files.repost_flags_valid and records.repost_flag = 1, 'repost', records.kind) as kind,
            coalesce(
                records.marked_hashtags,
                if(files.closed_topics, regexp_extract_all(records.text, '#([^#\s][^#\n]*)#', 1), null)
            ) as marked_hashtags,
            if(records.author_id = owner_placeholder(), files.owner_id, records.author_id) as author_id,
            if(records.author_id = owner_placeholder(), nullif(files.owner_name, ''), records.author_name)
                as author_name,
            coalesce(targets.id, records.reply_to_id) as reply_to_id,
            coalesce(records.deletes, if(records.local_deleted_id is null, null, 'post ' || targets.id)) as deletes
        ),
        files.record_id,
        files.read_at
    from records
    inner join files on records.file = files.file
    left join local_ids as targets
        on
            records.file = targets.file
            and coalesce(records.local_deleted_id, records.local_reply_to_id) = targets.local_id
),

validated as (
    select
        * exclude (problem, time_text),
        case
            when notice then null
            when problem is not null then problem
            when time is null then 'unreadable time: ' || time_text
            when time < timestamp '2000-01-01' or time > make_timestamp(epoch_us(read_at)) + interval 2 days
                then 'implausible time: ' || time
        end as reason
    from resolved
)

select
    * exclude (notice),
    case when notice then 'notice' when reason is null then 'post' else 'rejected' end as outcome
from validated
