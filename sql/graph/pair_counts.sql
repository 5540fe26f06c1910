select
    day,
    hashtag_a,
    hashtag_b,
    count(*) as posts,
    count(distinct author_id) as authors,
    count_if(kind = 'cooccurrence') as cooccurrence_posts,
    count_if(kind = 'reply') as reply_posts,
    count_if(kind = 'consecutive') as consecutive_posts
from pair_posts
group by day, hashtag_a, hashtag_b
