-- The pairs that pass the filters. With a `$centre`, those among it and its neighbours.
with filtered as (
    select
        hashtag_a as source,
        hashtag_b as target,
        posts as weight,
        active_days,
        direct_sim,
        indirect_sim
    from summed_pairs
    where posts >= $min_posts and if($ranking = 'direct', direct_sim, indirect_sim) >= $min_similarity
),

neighbourhood as (
    select unnest([source, target]) as hashtag
    from filtered
    where $centre::varchar in (source, target)
)

select *
from filtered
where
    $centre::varchar is null
    or (
        source in (select neighbourhood.hashtag from neighbourhood)
        and target in (select neighbourhood.hashtag from neighbourhood)
    )
