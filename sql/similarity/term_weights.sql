with totals as (
    select
        if($term_weight_span = 'month', strftime(day, '%Y-%m'), 'all') as span,
        hashtag,
        sum(posts) as posts
    from hashtag_counts
    group by span, hashtag
),

largest as (
    select
        span,
        max(posts) as posts
    from totals
    group by span
)

select
    totals.*,
    ln(largest.posts / totals.posts) as term_weight
from totals
inner join largest on totals.span = largest.span
