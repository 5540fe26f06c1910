with items as (
    select
        source_location,
        coalesce(data, cast_to_type(entries, data)) as item
    from entries
)

select
    source_location,
    item.id,
    -- Older pages have only the handle in `author`.
    coalesce(try(json_extract_string(item.author, '$.id')), item.authorid) as author_id,
    if(starts_with(item.author, '{'), try(json_extract_string(item.author, '$.uniqueId')), item.author) as author_name,
    item.createtime as created_at,
    item['desc'] as text,
    list_transform(item.textextra, lambda extra: extra.hashtagname) as marked_hashtags,
    nullif(item.textlanguage, 'un') as language
from items
