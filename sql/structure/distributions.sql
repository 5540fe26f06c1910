with degrees as (
    select count(*) as degree
    from (select unnest([hash(hashtag_a), hash(hashtag_b)]) as node from pair_totals)
    group by node
),

observations as (
    select
        'posts_per_hashtag' as distribution,
        posts as value,
        1 as weight
    from hashtags
    union all
    select
        'hashtags_per_post' as distribution,
        hashtags_in_post as value,
        count(*) as weight
    from post_hashtags
    where position = 1
    group by hashtags_in_post
    union all
    select
        'hashtags_per_post' as distribution,
        0 as value,
        posts - tagged_posts as weight
    from daily_totals
    union all
    select
        'degree' as distribution,
        degree as value,
        1 as weight
    from degrees
    union all
    select
        'posts_per_pair' as distribution,
        posts as value,
        1 as weight
    from pair_totals
)

select
    distribution,
    value,
    sum(weight) as frequency
from observations
group by distribution, value
having frequency > 0
