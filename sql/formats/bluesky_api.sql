-- A feed has each post under `post`, and a repost as its `reason`. `listRecords` has `value` for `record`.
with views as (
    select
        source_location,
        reason,
        coalesce(post.uri, uri) as post_uri,
        nullif(split_part(post_uri, '/', 3), '') as post_did,
        coalesce(post.author, author).handle as post_handle,
        coalesce(post.record, record, value) as body,
        parse_epoch_us(coalesce(post.indexedat, post.indexed_at, indexedat, indexed_at)) as server_us,
        reason.by.did is not null as is_repost
    from entries
)

select
    source_location,
    if(is_repost, reason.uri, post_uri) as id,
    if(is_repost, reason.by.did, post_did) as author_id,
    if(is_repost, reason.by.handle, post_handle) as author_name,
    if(
        is_repost,
        coalesce(reason.indexedat, reason.indexed_at),
        choose_bluesky_time(parse_epoch_us(coalesce(body.createdat, body.created_at)), server_us, false)
    ) as created_at,
    body.text,
    get_bluesky_hashtags(body) as marked_hashtags,
    contains(body.embed.record, '/app.bsky.feed.post/') as is_quote,
    if(is_repost, null, body.reply.parent.uri) as reply_to_id,
    if(is_repost, post_uri, null) as repost_of_id,
    if(is_repost, post_did, null) as repost_of_author_id,
    body.langs[1] as language
from views
