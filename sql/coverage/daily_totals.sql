with all_posts as (
    select
        day,
        count(*) as posts
    from posts
    group by day
),

tagged as (
    select
        day,
        count(*) as tagged_posts,
        count(*) filter (where hashtags_in_post > $max_hashtags_per_post) as stuffed_posts
    from post_hashtags
    where position = 1
    group by day
)

select
    all_posts.day,
    all_posts.posts,
    coalesce(tagged.tagged_posts, 0) as tagged_posts,
    coalesce(tagged.stuffed_posts, 0) as stuffed_posts
from all_posts
left join tagged on all_posts.day = tagged.day
