-- `nodes`, each a hashtag on a day, with its term weight.
with spans as (
    select
        span,
        max(posts) as most_posts
    from term_weights
    group by span
)

select
    nodes.*,
    -- An edge can reach back into the month before, to a hashtag that this one lacks. That counts as one post.
    coalesce(term_weights.term_weight, ln(spans.most_posts), 0) as term_weight
from nodes
left join spans on spans.span in ('all', strftime(nodes.day, '%Y-%m'))
left join term_weights on spans.span = term_weights.span and nodes.hashtag = term_weights.hashtag
