with centres as (
    select hashtag
    from hashtags
    order by posts desc, hashtag asc
    limit $affinity_hashtags
)

select * from shared.affinities
