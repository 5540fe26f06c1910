-- The words of a message that are forgotten accounts.
with words as (
    select unnest(regexp_extract_all($1, '\w(?:[\w.:/@-]*\w)?')) as word
)

select word
from words
where keyed_hash(account_subject(word)) in (select forgotten.mark from forgotten)
