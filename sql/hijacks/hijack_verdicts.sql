with strongest as (
    select *
    from hijack_episodes
    qualify row_number() over (partition by hashtag order by verdict = 'hijacked' desc, score desc, episode_id asc) = 1
),

cohort_scores as (
    select *
    from hijack_scores
    where method = 'cohort'
),

verdicts as (
    select
        hashtag,
        episode_id,
        kind,
        verdict,
        score,
        q_value,
        window_start,
        window_end,
        post_count as foreign_posts,
        account_count as accounts,
        reason
    from strongest
    union all by name
    select
        hashtag,
        if(cohort_scores.score is null, 'too_little_data', 'clean') as verdict,
        cohort_scores.score,
        if(cohort_scores.score is null, null, 1) as q_value,
        cohort_scores.window_start,
        cohort_scores.window_end,
        if(
            cohort_scores.score is null,
            'It was not tested: a test needs about 15 posts within a week, and enough earlier posts to compare.',
            'In no tested window does a group of its posts stand out enough to be a suspect.'
        ) as reason
    from trending_hashtags
    left join cohort_scores using (hashtag)
    anti join strongest using (hashtag)
)

select
    verdicts.*,
    trending_hashtags.trending
from verdicts
left join trending_hashtags using (hashtag)
