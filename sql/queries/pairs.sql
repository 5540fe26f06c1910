-- The steadiest of the lasting pairs, and the largest of the others. Those with `rests_on` come last.
with ranked as (
    select
        *,
        row_number() over (
            partition by label
            order by
                rests_on is not null asc, if(label = 'lasting', relative_variance, 0) asc, posts desc,
                hashtag_a asc, hashtag_b asc
        ) as label_rank
    from pair_variance
    where list_contains($labels, label)
)

select
    a.spelling as hashtag_a,
    b.spelling as hashtag_b,
    ranked.label,
    ranked.posts,
    ranked.active_days,
    ranked.indirect_variance,
    ranked.relative_variance,
    ranked.rests_on
from ranked
inner join hashtags as a on ranked.hashtag_a = a.hashtag
inner join hashtags as b on ranked.hashtag_b = b.hashtag
where ranked.label_rank <= $max_rank
order by list_position($labels, ranked.label), ranked.label_rank
