-- Each hashtag's daily neighbours, compactly: a link is a day's slot, an index into `neighbours`, and a post count.
with links as (
    select
        daily_neighbours.*,
        names.name,
        dense_rank() over (partition by daily_neighbours.priority order by names.name) - 1 as neighbour_index
    from daily_neighbours
    inner join names on daily_neighbours.neighbour = names.hashtag
),

packed as (
    select
        priority,
        list_sort(list(distinct name)) as neighbours,
        flatten(list([slot, neighbour_index, posts] order by slot asc, posts desc, neighbour_index asc)) as links
    from links
    group by priority
)

select
    names.name,
    packed.neighbours,
    packed.links
from packed
inner join chosen_hashtags using (priority)
inner join names using (hashtag)
order by packed.priority
