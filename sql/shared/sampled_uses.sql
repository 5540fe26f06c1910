-- The posts that the paper's methods read. Ranks follow a hash of the id, so every build draws the same posts. No
-- method can test a hashtag of fewer than three days.
with tested as (
    select
        hashtag_counts.day,
        hashtag_counts.hashtag,
        -- The lowest hashes are almost certainly below this bound, so the others need no sorting.
        (1.25 * $max_posts_per_hashtag_day + 100) / hashtag_counts.posts * 2 ** 64 as max_hash
    from hashtag_counts
    semi join trending_hashtags
        on hashtag_counts.hashtag = trending_hashtags.hashtag and trending_hashtags.active_days >= 3
)

select
    day,
    hashtag,
    row_number() over (partition by day, hashtag order by hash(day, post_hashtags.post_id)) as place,
    post_hashtags.post_id,
    post_hashtags.author_id
from post_hashtags
inner join tested using (day, hashtag)
where hash(day, post_hashtags.post_id) <= tested.max_hash
qualify place <= $max_posts_per_hashtag_day
