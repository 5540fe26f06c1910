-- A boost is an `Announce` of an address, with no text.
with activities as (
    select
        *,
        -- The profile's address, as in Mastodon's API. Since 4.5 an `actor` may have a number for the handle.
        coalesce(
            nullif(regexp_extract(object.url, '^(https?://[^/]+/@[^/]+)/', 1), ''),
            regexp_replace(actor, '^(https?://[^/]+)/users/', '\1/@')
        ) as profile_url,
        extract_linked_hashtags(object.content) as written,
        list_filter(object.tag, lambda tag: tag.type = 'Hashtag') as hashtags
    from entries
)

select
    source_location,
    type not in ('Create', 'Update') as notice,
    if(type = 'Delete', object.id, null) as deleted_id,
    not notice and object.id is not null and not regexp_matches(concat(object.to, object.cc), '\bPublic\b')
        as restricted,
    object.id,
    profile_url as author_id,
    nullif(split_part(profile_url, '/@', 2), '') || '@' || split_part(profile_url, '/', 3) as author_name,
    coalesce(object.published, published) as created_at,
    strip_html(object.content) as text,
    restore_spellings(list_transform(hashtags, lambda tag: ltrim(tag.name, '#')), written) as marked_hashtags,
    object.quote is not null as is_quote,
    object.inreplyto as reply_to_id,
    json_keys(object.contentmap)[1] as language,
    object.updated as edited_at
from activities
