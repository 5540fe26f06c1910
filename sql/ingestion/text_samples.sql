-- For each file: about 200 of the texts with a number sign, and how many of them give a hashtag or only seem to.
with signed as not materialized (
    select * from records
    where not notice and problem is null and (contains(text, '#') or contains(text, '＃'))
),

strides as (
    select
        file,
        count(*) // 200 + 1 as stride
    from signed
    group by file
),

sampled as (
    select
        file,
        signed.text,
        len(coalesce(signed.marked_hashtags, extract_hashtags(signed.text))) > 0 as is_tagged
    from signed
    inner join strides using (file)
    -- An array of posts may be one line.
    where hash(signed.line, signed.time) % strides.stride = 0
)

select
    file,
    list(left(text, 1000)) as texts,
    count_if(is_tagged) as tagged_count,
    count_if(
        if(is_tagged, false, regexp_matches(regexp_replace(text, link_pattern(), '', 'g'), '[#＃](?:<\w+>| )?\pL'))
    ) as missed_count
from sampled
group by file
