select
    -- Line breaks are written as `\n`, which would join the next hashtag to a letter.
    * replace (replace(replace(text, '\r', ''), '\n', chr(10)) as text),
    -- The API's own objects, or in later versions a list of "#tag".
    list_transform(
        try(from_json(entities::varchar, '["JSON"]')),
        lambda hashtag: coalesce(json_extract_string(hashtag, '$.tag'), json_extract_string(hashtag, '$'))
    ) as marked_hashtags,
    regexp_extract_all(edit_history::varchar, '\d+') as revision_ids,
    try_cast(protected as boolean) as restricted
from entries
