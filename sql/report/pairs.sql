-- The chosen pairs. Those of the first priorities have their daily scores.
with charted_pairs as (
    select
        hashtag_a,
        hashtag_b,
        priority
    from chosen_pairs
    qualify sum(active_days) over (order by priority) <= $pair_days
),

series as (
    select
        charted_pairs.priority,
        arg_max(calendar.day, (pair_similarity.posts, -calendar.slot)) as peak_day,
        list(calendar.slot order by calendar.slot) as slots,
        list(pair_similarity.posts order by calendar.slot) as counts,
        list(round(pair_similarity.direct_sim, 2) order by calendar.slot) as direct,
        list(round(pair_similarity.indirect_sim, 2) order by calendar.slot) as indirect
    from pair_similarity
    inner join charted_pairs using (hashtag_a, hashtag_b)
    inner join calendar using (day)
    group by charted_pairs.priority
)

select
    a.name as a,
    b.name as b,
    chosen_pairs.* exclude (hashtag_a, hashtag_b, priority),
    series.* exclude (priority)
from chosen_pairs
inner join names as a on chosen_pairs.hashtag_a = a.hashtag
inner join names as b on chosen_pairs.hashtag_b = b.hashtag
left join series using (priority)
order by chosen_pairs.priority
