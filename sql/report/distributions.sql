-- Each histogram with its fits. Of points that would fall on the same pixel of log-log axes, one is kept.
with binned as (
    select
        distribution,
        min([value, frequency]) as point
    from distributions
    where value > 0
    group by distribution, round(ln(value) * 25), round(ln(frequency) * 25)
),

plotted as (
    select
        distribution,
        list(point order by point) as points
    from binned
    group by distribution
),

totals as (
    select
        distribution,
        sum(frequency) as total,
        coalesce(sum(frequency) filter (where value = 0), 0) as zeros,
        coalesce(sum(frequency) filter (where value = 1), 0) as ones
    from distributions
    group by distribution
)

select *
from plotted
inner join totals using (distribution)
left join distribution_fits using (distribution)
order by distribution
