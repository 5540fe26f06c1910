-- The top pairs, with their rank in each of the report's lists. A pair with `rests_on` is only in `suspect`.
with classified as (
    select
        pair_variance.*,
        top_pairs.accounts,
        top_pairs.top_accounts_share,
        top_pairs.top_text_share,
        pair_variance.rests_on is null as is_broad,
        is_broad and pair_variance.label = 'lasting' as is_lasting,
        is_broad and pair_variance.label = 'event' as is_event
    from pair_variance
    left join top_pairs using (hashtag_a, hashtag_b)
),

numbered as (
    select
        *,
        row_number() over (order by posts desc, hashtag_a asc, hashtag_b asc) as rank
    from classified
),

ranked as (
    select
        * exclude (is_broad, is_lasting, is_event),
        if(is_lasting, row_number() over (partition by is_lasting order by relative_variance, rank), null) as steadiest,
        if(is_event, row_number() over (partition by is_event order by rank), null) as events,
        if(is_lasting, row_number() over (partition by is_lasting order by indirect_variance, rank), null) as lowest,
        if(is_broad, row_number() over (partition by is_broad order by -indirect_variance, rank), null) as highest,
        if(is_broad, row_number() over (partition by is_broad order by rank), null) as commonest,
        if(is_broad, null, row_number() over (partition by is_broad order by rank)) as suspect,
        least(steadiest, events, lowest, highest, commonest, suspect) as best_rank
    from numbered
)

select
    *,
    row_number() over (order by least(best_rank, $listed + 1), rank) as priority
from ranked
qualify priority <= $pairs
