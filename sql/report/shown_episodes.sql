-- The strongest flagged episodes, and the strongest of the others.
select *
from hijack_episodes
qualify
    row_number() over (partition by verdict order by score desc, episode_id asc)
    <= if(verdict = 'hijacked', $hijacks, $listed)
