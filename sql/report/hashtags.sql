-- What the search finds: each hashtag's daily posts and its affinity set.
with shown_hashtags as (
    select *
    from chosen_hashtags
    where priority <= $hashtags
),

series as (
    select
        shown_hashtags.hashtag,
        list(calendar.slot order by calendar.slot) as slots,
        list(hashtag_counts.posts order by calendar.slot) as counts
    from hashtag_counts
    inner join shown_hashtags using (hashtag)
    inner join calendar using (day)
    group by shown_hashtags.hashtag
),

affinities as (
    select
        affinity_sets.hashtag,
        list(
            row(names.name, posts, round(direct_sim, 2), round(indirect_sim, 2), label, rests_on) order by rank
        ) as nearest
    from affinity_sets
    inner join names on affinity_sets.neighbour = names.hashtag
    where affinity_sets.rank <= $affinities
    group by affinity_sets.hashtag
)

select
    names.name,
    shown_hashtags.posts,
    series.slots,
    series.counts,
    coalesce(affinities.nearest, []) as nearest
from shown_hashtags
inner join names using (hashtag)
inner join series using (hashtag)
left join affinities using (hashtag)
qualify sum(len(series.slots)) over (order by shown_hashtags.priority) <= $hashtag_days
order by shown_hashtags.priority
