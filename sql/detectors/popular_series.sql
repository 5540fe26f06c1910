-- Each popular hashtag's peak, and its posts on the days it was used.
with popular as (
    select
        hashtag,
        max(posts) as peak_posts,
        arg_min(day, (-posts, day)) as peak_day
    from hashtag_counts
    where posts >= $popular_min_posts
    group by hashtag
)

select
    popular.*,
    count(*) as active_days,
    list(hashtag_counts.day - date '1970-01-01' order by hashtag_counts.day) as day_numbers,
    list(hashtag_counts.posts order by hashtag_counts.day) as posts
from popular
inner join hashtag_counts on popular.hashtag = hashtag_counts.hashtag
group by popular.hashtag, popular.peak_posts, popular.peak_day
