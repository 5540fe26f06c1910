-- The daily samples of all tagged posts. `samples` is sorted, so the empty hashtag comes first.
select
    day,
    samples[1].rank as rank,
    0 as day_post_count,
    author_hash,
    true as in_background,
    tokens,
    hashtag_hashes as companions
from post_profiles
where samples[1].hashtag = ''
order by day, rank
