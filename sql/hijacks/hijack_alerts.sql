-- Nothing here looks past a row's own day: not the scores, the rates or the episodes.
with first_calls as (
    select *
    from shared.suspect_windows
    where q_value < $false_discovery_rate and p_value < $false_alert_rate
    qualify row_number() over (partition by hashtag, kind, opening_day order by day) = 1
)

select
    day,
    hashtag,
    kind,
    score,
    window_start
from first_calls
qualify row_number() over (partition by day, hashtag order by score desc, kind asc) = 1
