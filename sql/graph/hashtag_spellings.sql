select
    day,
    hashtag,
    spelling,
    count(*) as posts
from post_hashtags
group by day, hashtag, spelling
