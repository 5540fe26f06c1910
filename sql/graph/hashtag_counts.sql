with by_author as (
    select
        day,
        hashtag,
        count(*) as own_posts
    from post_hashtags
    group by day, hashtag, author_id
)

select
    day,
    hashtag,
    sum(own_posts) as posts,
    count(*) as authors
from by_author
group by day, hashtag
