with chosen_pairs as (
    select *
    from pair_totals
    order by posts desc, hashtag_a asc, hashtag_b asc
    limit $top_pairs
)

select
    *,
    row_number() over (order by posts desc, hashtag_a asc, hashtag_b asc) as rank
from chosen_pairs
inner join shared.pair_support using (hashtag_a, hashtag_b)
