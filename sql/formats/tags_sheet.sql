select
    -- The link keeps an id that the sheet has rounded.
    * replace (coalesce(get_last_number(link), id::varchar) as id),
    get_spellings(try(from_json(entities::varchar, '{"hashtags": [{"text": "VARCHAR"}]}'))) as marked_hashtags
from entries
