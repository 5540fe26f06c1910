-- What goes into each hour's graph.
select
    day,
    date_trunc('hour', timezone($timezone, created_at)) as hour,
    hashtag_a,
    hashtag_b,
    1 as posts
from pair_posts
semi join built_days using (day)
