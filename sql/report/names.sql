-- How to show each hashtag that the report names.
with shown_hashtags as (
    select hashtag from chosen_hashtags
    union
    select unnest([hashtag_a, hashtag_b]) as hashtag from chosen_pairs
    union
    select neighbour as hashtag from affinity_sets
    union
    select neighbour as hashtag from daily_neighbours
)

select
    hashtag,
    if(length(spelling) > 60, left(spelling, 59) || '…', spelling) as name
from hashtags
semi join shown_hashtags using (hashtag)
