-- Up to `$max_posts` posts of each side of each episode, split into runs of letters.
with texts as (
    select
        hashtag,
        episode_id,
        side,
        rank,
        text
    from hijack_posts
    where text is not null
    -- By a hash, since the first ranks are often copies of one text.
    qualify row_number() over (partition by episode_id, side order by hash(post_id), rank) <= $max_posts
)

select * from shared.word_runs
