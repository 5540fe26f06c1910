-- A repost is `RT @handle: ` and the whole original. A quoted post may be pasted in as `« handle: text — link »`.
with tweets as (
    select
        *,
        if(clean_id(repost_of_id) is null, text, regexp_replace(text, '^RT @\w+: ', '')) as body,
        coalesce(regexp_escape(clean_id(quoted_user)), '\w+') as quoted_handle
    from entries
)

select
    * replace (
        case
            when contains(body, '«')
                then regexp_replace(body, '(?is) ?« ' || quoted_handle || ': .* — https?://\S+ »', '')
            else body
        end as text
    )
from tweets
