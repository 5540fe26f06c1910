-- Each post with its hashtags.
with tagged as (
    select
        day,
        post_id,
        list(hashtag order by position) as hashtags
    from all_post_hashtags
    semi join posts using (day, post_id)
    group by day, post_id
)

select
    posts.day,
    posts.post_id,
    posts.author_id,
    posts.text,
    coalesce(tagged.hashtags, []) as hashtags
from posts
left join tagged using (day, post_id)
