with chosen_pairs as (
    select
        $a as hashtag_a,
        $b as hashtag_b
),

-- These stand in for the tables of the same names, to let the filter reach the files.
pair_similarity as (
    select *
    from main.pair_similarity
    where hashtag_a = $a and hashtag_b = $b
),

pair_posts as (
    select *
    from main.pair_posts
    where hashtag_a = $a and hashtag_b = $b
)

select
    $a_spelling as hashtag_a,
    $b_spelling as hashtag_b,
    coalesce(profiles.posts, 0)::bigint as posts,
    coalesce(profiles.active_days, 0) as active_days,
    coalesce(support.accounts, 0) as accounts,
    profiles.label,
    support.rests_on,
    profiles.indirect_variance,
    profiles.relative_variance
from chosen_pairs
left join shared.pair_profiles as profiles using (hashtag_a, hashtag_b)
left join shared.pair_support as support using (hashtag_a, hashtag_b)
