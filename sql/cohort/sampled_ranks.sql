-- The posts of each hashtag's daily sample, with their rank in it. The empty hashtag is the sample of all tagged posts.
-- Ranks follow a hash of the id, so that every build draws the same posts.
with uses as (
    select
        day,
        post_id,
        hashtag
    from post_hashtags
    union all
    select
        day,
        post_id,
        '' as hashtag
    from post_hashtags
    where position = 1
),

ranked as (
    select
        *,
        row_number() over (partition by day, hashtag order by hash(day, post_id), post_id) as rank
    from uses
    qualify rank <= $sample_posts
)

select
    day,
    post_id,
    list_sort(list({ 'hashtag': hashtag, 'rank': rank })) as samples
from ranked
group by day, post_id
