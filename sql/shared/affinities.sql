-- The `$neighbours` nearest neighbours in `pair_totals` of each of `centres`, by `$ranking`: direct or indirect.
with ends as not materialized (
    select
        hashtag_a as hashtag,
        hashtag_b as neighbour,
        *
    from pair_totals
    semi join centres on pair_totals.hashtag_a = centres.hashtag
    union all
    select
        hashtag_b as hashtag,
        hashtag_a as neighbour,
        *
    from pair_totals
    semi join centres on pair_totals.hashtag_b = centres.hashtag
),

scored as (
    select
        *,
        if($ranking = 'direct', direct_sim, indirect_sim) as score
    from ends
),

-- Filter by the score at rank `$neighbours` first, since ranking all neighbours of a hub is slow.
thresholds as (
    select
        hashtag,
        list_min(max(score, $neighbours)) as least_score
    from scored
    group by hashtag
),

chosen_pairs as materialized (
    select
        scored.*,
        row_number() over (
            partition by scored.hashtag order by scored.score desc, scored.posts desc, scored.neighbour asc
        ) as rank
    from scored
    inner join thresholds on scored.hashtag = thresholds.hashtag and scored.score >= thresholds.least_score
    qualify rank <= $neighbours
)

select
    chosen_pairs.hashtag,
    chosen_pairs.rank,
    chosen_pairs.neighbour,
    chosen_pairs.posts,
    chosen_pairs.direct_sim,
    chosen_pairs.indirect_sim,
    profiles.label,
    support.rests_on
from chosen_pairs
inner join shared.pair_profiles as profiles using (hashtag_a, hashtag_b)
inner join shared.pair_support as support using (hashtag_a, hashtag_b)
