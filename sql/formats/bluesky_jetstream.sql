-- Version 1 has a commit under `commit`. Version 2 has its keys in the event, which a frame has as `payload`.
with events as (
    select
        source_location,
        coalesce(payload.did, did) as did,
        coalesce(payload.account, account).status as account_status,
        coalesce(payload.rkey, rkey, commit.rkey) as rkey,
        coalesce(payload.record, record, commit.record) as post,
        coalesce(parse_epoch_us(coalesce(payload.time, time)), try_cast(time_us as bigint)) as server_us,
        -- Early captures have `type` for `kind`, and for `operation` a `type` of one letter.
        (did is not null and coalesce(kind, type) is not null)
        or nullif(coalesce(payload['$type'], entries['$type']), 'message') is not null as is_event,
        case
            when coalesce(payload.collection, collection, commit.collection) = 'app.bsky.feed.post'
                then left(coalesce(payload.operation, operation, commit.operation, commit.type), 1)
        end as change
    from entries
)

select
    source_location,
    coalesce(is_event, false) and coalesce(change not in ('c', 'u'), true) as notice,
    'at://' || did || '/app.bsky.feed.post/' || rkey as id,
    if(change = 'd', id, null) as deleted_id,
    if(account_status = 'deleted', did, null) as deleted_author_id,
    did as author_id,
    choose_bluesky_time(parse_epoch_us(post.createdat), server_us, change = 'u') as created_at,
    if(change = 'u', try(make_timestamp(server_us)), null) as edited_at,
    post.text,
    get_bluesky_hashtags(post) as marked_hashtags,
    contains(post.embed.record, '/app.bsky.feed.post/') as is_quote,
    post.reply.parent.uri as reply_to_id,
    post.langs[1] as language
from events
