-- The totals of everything that the report lists only in part.
with files as (
    select
        count(*) as files,
        count(*) filter (where status = 'failed') as failed_files,
        count(*) filter (where status = 'skipped') as skipped_files,
        coalesce(sum(records), 0) as records,
        coalesce(sum(notices), 0) as notices,
        coalesce(sum(rejected), 0) as rejected
    from source_files
),

popular as (
    select
        count(*) as popular,
        count(trending) as judged,
        count(*) filter (where trending) as trending,
        count(*) filter (where cyclic) as cyclic
    from trending_hashtags
),

scores as (
    select count(score) as tested
    from hijack_scores
    where method = 'cohort'
),

episodes as (
    select
        count(*) as flagged_episodes,
        count(distinct hashtag) as hijacked
    from hijack_episodes
    where verdict = 'hijacked'
),

pairs as (
    select
        count(*) as top_pairs,
        count(*) filter (where rests_on = 'few_accounts') as few_accounts,
        count(*) filter (where rests_on = 'copied_text') as copied_text,
        count(*) filter (where rests_on is null and label = 'lasting') as lasting,
        count(*) filter (where rests_on is null and label = 'recurring') as recurring,
        count(*) filter (where rests_on is null and label = 'event') as events
    from pair_variance
)

select *
from files
cross join popular
cross join scores
cross join episodes
cross join pairs
