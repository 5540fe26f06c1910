-- A stream's event has its status as JSON inside a string.
with events as (
    select
        source_location,
        event not in ('update', 'status.update') as notice,
        -- A deletion has only the server's own id. `hashgraph collect` adds the `uri`.
        if(event = 'delete', uri, null) as deleted_id,
        if(event = 'delete', payload, null) as local_deleted_id,
        case
            when event is null then cast_to_type(entries, from_json('{}', $status_shape))
            when not notice then try(from_json(payload, $status_shape))
        end as status
    from entries
),

-- `id` and `in_reply_to_id` are the collecting server's own. Only a `uri` is the same on every server.
statuses as (
    select
        * exclude (status),
        unnest(status) as status_fields,
        list_filter(status.mentions, lambda other: other.id = status.in_reply_to_account_id)[1] as parent_account,
        coalesce(status.reblog.content, status.content) as html,
        extract_linked_hashtags(html) as written
    from events
)

select
    source_location,
    notice,
    deleted_id,
    local_deleted_id,
    visibility not in ('public', 'unlisted') or reblog.visibility not in ('public', 'unlisted') as restricted,
    uri as id,
    coalesce(account.url, account.acct) as author_id,
    if(
        contains(account.acct, '@') or account.url is null,
        account.acct,
        account.acct || '@' || split_part(account.url, '/', 3)
    ) as author_name,
    created_at,
    strip_html(html) as text,
    restore_spellings(list_transform(if(reblog is null, tags, reblog.tags), lambda tag: tag.name), written)
        as marked_hashtags,
    quote is not null as is_quote,
    in_reply_to_id is not null as is_reply,
    statuses.id as local_id,
    in_reply_to_id as local_reply_to_id,
    -- A parent outside the file can be named only if it was posted on the collecting server. The `uri` has the
    -- handle only for an account from before Mastodon 4.5, as the reply's time or the time in its id may show.
    case
        when account.id = in_reply_to_account_id and ends_with(uri, '/' || statuses.id)
            then left(uri, -length(statuses.id)) || in_reply_to_id
        when
            not contains(parent_account.acct, '@')
            and (
                created_at < '2025-09'
                or try_cast(parent_account.id as bigint) >> 16
                between epoch_ms(date '2021-01-01') and epoch_ms(date '2025-09-01')
            )
            then replace(parent_account.url, '/@', '/users/') || '/statuses/' || in_reply_to_id
    end as reply_to_id,
    reblog.uri as repost_of_id,
    reblog.account.url as repost_of_author_id,
    language,
    if(reblog is null, edited_at, null) as edited_at
from statuses
