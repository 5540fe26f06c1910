with members as (
    select
        hashtag,
        episode_id,
        author_id,
        max(author_name) as author_name,
        count(*) as posts,
        count(*) filter (where is_repost) as repost_count
    from hijack_posts
    where side = 'group'
    group by hashtag, episode_id, author_id
),

first_here as (
    select
        hashtag,
        author_id,
        min(day) as first_day_here
    from post_hashtags
    semi join members using (hashtag, author_id)
    group by hashtag, author_id
),

first_anywhere as (
    select
        author_id,
        min(day) as first_day
    from posts
    semi join members using (author_id)
    group by author_id
)

select
    members.*,
    first_anywhere.first_day,
    first_here.first_day_here,
    first_here.first_day_here >= cohort_episodes.window_start as newcomer
from members
inner join first_here using (hashtag, author_id)
inner join first_anywhere using (author_id)
inner join cohort_episodes using (episode_id)
