with strongest as (
    select
        hashtag,
        score,
        1 - (1 - p_value) ** count(distinct day) over (partition by hashtag) as p_value,
        window_start,
        day as window_end
    from cohort_windows
    qualify row_number() over (partition by hashtag order by score desc, day asc, kind asc) = 1
)

select * from topic_scores
union all by name
select
    hashtag,
    'cohort' as method,
    strongest.* exclude (hashtag)
from trending_hashtags
full join strongest using (hashtag)
