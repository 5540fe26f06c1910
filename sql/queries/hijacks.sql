-- The flagged episodes or, with `$include_all`, every episode and the popular hashtags that have none.
with findings as (
    select * from hijack_episodes
    union all by name
    select *
    from hijack_verdicts
    where episode_id is null
)

select
    hashtags.spelling as hashtag,
    findings.kind,
    findings.verdict,
    findings.score,
    findings.q_value,
    findings.window_start,
    findings.window_end,
    findings.episode_id,
    findings.reason
from findings
inner join hashtags using (hashtag)
where findings.verdict = 'hijacked' or $include_all
order by findings.verdict = 'hijacked' desc, findings.score desc, findings.hashtag asc, findings.episode_id asc
