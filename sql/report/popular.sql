-- The trending hashtags, the sharpest bursts first, and then the other popular ones.
select
    names.name,
    chosen_hashtags.* exclude (hashtag)
from chosen_hashtags
inner join names using (hashtag)
where chosen_hashtags.peak_posts is not null
qualify row_number() over (order by charted desc, trending desc, burst_rank asc, priority asc) <= $popular
order by chosen_hashtags.trending desc, chosen_hashtags.cyclic desc, chosen_hashtags.burst_rank asc
