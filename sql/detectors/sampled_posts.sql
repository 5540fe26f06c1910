-- The words would be a second copy of the text, so the table's view splits it. In the catalog `fold` is only `lower`,
-- since it cannot call Python. So the words are stored where that makes a difference.
with uses as materialized (
    select * from shared.sampled_uses
),

sampled as materialized (
    select
        day,
        post_id,
        text
    from posts
    semi join uses using (day, post_id)
    where strlen(text) > length(text)
),

texts as (
    select *
    from sampled
    where fold(replace(text, '…', '')) != lower(replace(text, '…', ''))
)

select
    uses.* replace (null::varchar as author_id),
    split.words
from uses
left join shared.words as split using (day, post_id)
