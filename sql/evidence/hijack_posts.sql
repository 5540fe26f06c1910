with sides as (
    select
        hashtag,
        episode_id,
        unnest(['group', 'usual']) as side,
        unnest([group_posts, baseline_posts]) as side_posts
    from cohort_episodes
),

members as (
    select
        * exclude (side_posts),
        unnest(side_posts, recursive := true)  -- noqa: AL03
    from sides
),

-- Before the join, so that no text is sorted.
ranked as (
    select
        *,
        row_number() over (
            partition by episode_id, side order by if(side = 'group', -probability, probability), day, post_id
        ) as rank
    from members
),

-- Materialized, so that only these posts are looked up in the deletion notices.
evidence as materialized (
    select *
    from ranked
    inner join posts using (day, post_id)
)

select
    hashtag,
    episode_id,
    side,
    rank,
    day,
    post_id,
    author_id,
    author_name,
    if(is_deleted(post_id, author_id, repost_of_id, repost_of_author_id), null, text) as text,
    probability as chance,
    kind = 'repost' or starts_with(evidence.text, 'RT @') as is_repost
from evidence
