with compared as (
    select *
    from shared.previous_days
    where previous_day is not null
),

today as (
    select graph_nodes.*
    from graph_nodes
    semi join compared using (day)
),

earlier as (
    select graph_nodes.* replace (compared.day as day)
    from compared
    inner join graph_nodes on compared.previous_day = graph_nodes.day
)

select
    day,
    hashtag,
    if(earlier.degree is null, 'entered', 'left') as change,
    coalesce(today.degree, earlier.degree) as degree
from today
full outer join earlier using (day, hashtag)
where today.degree is null or earlier.degree is null
