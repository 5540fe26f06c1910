with centres as (
    select $key as hashtag
),

-- These stand in for the tables of the same names, so that the shared selects read each of them only once.
pair_similarity as materialized (
    select *
    from main.pair_similarity
    where hashtag_a = $key or hashtag_b = $key
),

pair_posts as (
    select *
    from main.pair_posts
    where hashtag_a = $key and day between $first and $last
    union all
    select *
    from main.pair_posts
    where hashtag_b = $key and day between $first and $last
),

days as materialized (
    select * from main.days
),

-- Scores are of the chosen days. Labels are of all days.
pair_totals as materialized (
    with pair_similarity as (
        select *
        from pair_similarity
        where day between $first and $last
    ),

    days as (
        select *
        from days
        where day between $first and $last
    )

    select * from shared.summed_pairs
)

select
    hashtags.spelling as hashtag,
    nearest.* exclude (nearest.hashtag, nearest.rank, nearest.neighbour)
from shared.affinities as nearest
inner join hashtags on nearest.neighbour = hashtags.hashtag
order by nearest.rank
