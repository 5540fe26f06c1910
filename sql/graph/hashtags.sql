with spellings as (
    select
        hashtag,
        spelling,
        sum(posts) as uses,
        min(day) as first_use,
        max(day) as last_use
    from hashtag_spellings
    group by hashtag, spelling
)

select
    hashtag,
    arg_min(spelling, (-uses, spelling)) as spelling,
    sum(uses) as posts,
    min(first_use) as first_day,
    max(last_use) as last_day
from spellings
group by hashtag
