with episodes as (
    select
        * exclude (group_posts, baseline_posts),
        if(q_value < $false_discovery_rate, 'hijacked', 'clean') as verdict
    from cohort_episodes
),

window_counts as (
    select
        episodes.episode_id,
        sum(hashtag_counts.posts)::bigint as window_post_count
    from episodes
    inner join hashtag_counts using (hashtag)
    where hashtag_counts.day between episodes.window_start and episodes.window_end
    group by episodes.episode_id
),

post_counts as (
    select
        episode_id,
        count(*) as post_count,
        count(*) filter (where is_repost) as repost_count,
        -- A deleted post has no text, and is not taken for a copy.
        count(distinct hash(coalesce(without_addresses(text), post_id))) as text_count
    from hijack_posts
    where side = 'group'
    group by episode_id
),

account_counts as (
    select
        episode_id,
        count(*) as account_count,
        count(*) filter (where newcomer) as newcomer_count
    from hijack_accounts
    group by episode_id
),

-- A word in under a tenth of a side's posts does not describe that side.
telling_words as (
    select
        episode_id,
        list(left(word, 40) order by is_hashtag, rank) filter (
            where side = 'group' and group_share >= 0.1 and rank <= if(is_hashtag, 1, 3)
        ) as group_words,
        list(left(word, 40) order by rank) filter (
            where side = 'usual' and usual_share >= 0.1 and not is_hashtag
        )[:3] as usual_words
    from hijack_words
    group by episode_id
),

-- A phrase is null where it has nothing to say, and `concat` skips it.
phrases as (
    select
        *,
        if(window_start = window_end, 'On ', 'From ' || window_start || ' to ') || window_end as days_phrase,
        case
            when window_post_count = 1 then 'its only post'
            when post_count < window_post_count
                then
                    if(kind = 'takeover', 'about ', '')
                    || format('{:,} of its {:,} posts', post_count, window_post_count)
            else format('all {}of its {:,} posts', if(kind = 'takeover', 'or nearly all ', ''), post_count)
        end as posts_phrase,
        format('{:,} account{} (', account_count, if(account_count = 1, '', 's')) || case
            when account_count = 1 then if(newcomer_count = 1, 'new', 'not new')
            when newcomer_count = 0 then 'none new'
            when newcomer_count = account_count then 'all new'
            else format('{:,} new', newcomer_count)
        end || ' to it)' as accounts_phrase,
        case
            when repost_count = post_count then if(post_count = 1, ', as a repost', ', all as reposts')
            when repost_count > 0 then format(', including {:,} repost{}', repost_count, if(repost_count = 1, '', 's'))
        end as reposts_phrase,
        case
            when text_count * 2 <= post_count
                then format(', repeating {:,} text{}', text_count, if(text_count = 1, '', 's'))
        end as copies_phrase,
        if(len(group_words) = 1, ', with the word ', ', with the words ')
        || array_to_string(group_words, ', ') as words_phrase,
        ' rather than its usual ' || array_to_string(usual_words, ', ') as contrast_phrase
    from episodes
    inner join window_counts using (episode_id)
    inner join post_counts using (episode_id)
    inner join account_counts using (episode_id)
    left join telling_words using (episode_id)
)

select
    *,
    concat(
        days_phrase, ', ', posts_phrase,
        -- A flood may be on the hashtag's subject, so its sentence claims no difference.
        if(kind = 'takeover', ' differed from its earlier ones and', ''), ' came from ', accounts_phrase,
        reposts_phrase, copies_phrase, words_phrase,
        if(kind = 'takeover' and words_phrase is not null, contrast_phrase, ''),
        if(verdict = 'hijacked', '.', '; the evidence is too weak to call it a ' || kind || '.')
    ) as reason
from phrases
