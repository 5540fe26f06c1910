-- What goes into the graph of the `$sliding_days` calendar days that end on each of `built_days`.
with windows as (
    select
        day,
        day - unnest(range($sliding_days))::int as member
    from built_days
)

select
    windows.day,
    pair_counts.hashtag_a,
    pair_counts.hashtag_b,
    pair_counts.posts
from pair_counts
inner join windows on pair_counts.day = windows.member
