-- Up to `$examples` posts of each side of `shown_episodes`: different texts, by different accounts as far as possible.
with distinct_texts as (
    select *
    from hijack_posts
    semi join shown_episodes using (episode_id)
    where text is not null
    qualify
        rank = min(rank) over (
            partition by episode_id, side, trim(regexp_replace(text, '^RT |\s*(@|https?://)\S+', '', 'g'))
        )
),

numbered as (
    select
        *,
        row_number() over (partition by episode_id, side, author_id order by rank) as author_post_number
    from distinct_texts
)

select
    *,
    row_number() over (partition by episode_id, side order by author_post_number, rank) as example_number
from numbered
qualify example_number <= $examples
