select
    day,
    posts,
    median(posts) over earlier_days as usual_posts,
    tagged_posts / posts as tagged_share,
    median(tagged_posts / posts) over earlier_days as usual_tagged_share,
    coalesce(posts < median(posts) over earlier_days / 4, false) as partial,
    coalesce(day - max(day) over earlier_days - 1, 0) as gap_before
from daily_totals
window earlier_days as (order by day rows between 14 preceding and 1 preceding)
