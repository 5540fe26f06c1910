select * replace (coalesce(author_id::varchar, owner_placeholder()) as author_id)
from entries
