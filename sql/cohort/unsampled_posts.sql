-- The posts that `sampled_ranks` leaves out, for each hashtag and day of `sampled_days`.
select
    day,
    hashtag,
    post_id,
    row_number() over (partition by day, hashtag order by hash(day, post_id), post_id) as rank,
    count(*) over (partition by day, hashtag) as day_post_count,
    false as in_background,
    (hash(hashtag) >> 33)::int as own_hash
from post_hashtags
semi join sampled_days using (day, hashtag)
qualify rank > $sample_posts
