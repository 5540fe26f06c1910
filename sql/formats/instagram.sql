-- The app's items have `user` and `caption`. Those of GraphQL have `owner` and `edge_media_to_caption`.
with items as (
    select
        source_location,
        coalesce(data, cast_to_type(entries, data)) as item,
        coalesce(data.user, data.owner, user, owner) as account
    from entries
)

select
    source_location,
    coalesce(item.pk, split_part(item.id, '_', 1)) as id,
    coalesce(account.pk, account.id) as author_id,
    account.username as author_name,
    coalesce(item.taken_at, item.taken_at_timestamp) as created_at,
    coalesce(item.caption.text, item.edge_media_to_caption.edges[1].node.text, '') as text,
    -- Instagram needs no space before a hashtag.
    extract_hashtags(regexp_replace(text, link_pattern() || '|(#)', ' \1', 'g')) as marked_hashtags,
    account.is_private = 'true' as restricted
from items
