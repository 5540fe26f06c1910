-- `shown_episodes`, flagged ones first, with the evidence for those.
with flagged as (
    select *
    from shown_episodes
    where verdict = 'hijacked'
),

group_counts as (
    select
        episode_id,
        day,
        count(*) as group_post_count
    from hijack_posts
    semi join flagged using (episode_id)
    where side = 'group'
    group by episode_id, day
),

series as (
    select
        flagged.episode_id,
        list(slot order by slot) as slots,
        list(hijack_days.posts order by slot) as counts,
        list(coalesce(group_counts.group_post_count, 0) order by slot) as unusual
    from flagged
    inner join hijack_days using (hashtag)
    inner join calendar using (day)
    left join group_counts on flagged.episode_id = group_counts.episode_id and hijack_days.day = group_counts.day
    where hijack_days.day between flagged.window_start - $days_around and flagged.window_end + $days_around
    group by flagged.episode_id
),

words as (
    select
        episode_id,
        list(
            { 'side': side, 'word': left(word, 40), 'group': group_share, 'usual': usual_share }
            order by side, is_hashtag, rank
        ) as words
    from hijack_words
    semi join flagged using (episode_id)
    where rank <= if(is_hashtag, 3, 5)
    group by episode_id
),

examples as (
    select
        episode_id,
        list(
            {
                'side': side,
                'day': day,
                'id': left(post_id, 200),
                'author': left(coalesce(author_name, author_id), 60),
                'is_repost': is_repost,
                'text': if(length(text) > 500, left(text, 499) || '…', text)
            }
            order by side, example_number
        ) as examples
    from example_posts
    semi join flagged using (episode_id)
    group by episode_id
),

members as (
    select
        episode_id,
        min_by(
            {
                'id': author_id,
                'name': left(coalesce(author_name, author_id), 60),
                'posts': posts,
                'first_day': first_day,
                'first_day_here': first_day_here
            },
            (-posts, author_id),
            $listed
        ) as members
    from hijack_accounts
    semi join flagged using (episode_id)
    group by episode_id
),

alerts as (
    select
        flagged.episode_id,
        min(hijack_alerts.day) as alert_day
    from hijack_alerts
    inner join flagged using (hashtag)
    where hijack_alerts.day between flagged.window_start and flagged.window_end + 7
    group by flagged.episode_id
)

select * exclude (hashtag)
from shown_episodes
inner join names using (hashtag)
left join series using (episode_id)
left join words using (episode_id)
left join examples using (episode_id)
left join members using (episode_id)
left join alerts using (episode_id)
order by verdict = 'hijacked' desc, score desc, episode_id asc
