with chosen_pairs as (
    select
        hashtag_a,
        hashtag_b,
        rests_on
    from top_pairs
)

select *
from chosen_pairs
inner join shared.pair_profiles using (hashtag_a, hashtag_b)
