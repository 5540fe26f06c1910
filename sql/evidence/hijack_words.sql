with post_runs as (
    select
        * exclude (runs),
        unnest(runs) as run
    from sampled_runs
),

uses as (
    select distinct
        hashtag,
        episode_id,
        side,
        rank,
        unnest(coalesce(segmented_runs.words, [run])) as word
    from post_runs
    left join segmented_runs using (run)
),

sides as (
    select
        episode_id,
        count(*) filter (where side = 'group') as group_post_count,
        count(*) filter (where side = 'usual') as usual_post_count
    from sampled_runs
    group by episode_id
),

-- One language's stop word is another's subject (`war`, `hat`), so each post votes for the language with most matches.
-- A single ASCII match may be a coincidence. English wins ties.
votes as (
    select
        episode_id,
        side,
        language,
        sum(if(strlen(word) = length(word), 1, 2)) + if(language = 'en', 0.5, 0) as match_score
    from uses
    inner join stop_words using (word)
    group by episode_id, side, rank, language
    qualify match_score >= 2 and match_score = max(match_score) over (partition by episode_id, side, rank)
),

languages as (
    select
        episode_id,
        language
    from votes
    inner join sides using (episode_id)
    group by episode_id, side, language
    having count(*) >= 0.1 * any_value(if(side = 'group', group_post_count, usual_post_count))
    union
    select
        episode_id,
        'en' as language
    from sides
),

counts as (
    select
        hashtag,
        episode_id,
        word,
        count(*) filter (where side = 'group') as in_group,
        count(*) filter (where side = 'usual') as in_usual
    from uses
    where ltrim(word, '#') != hashtag
    group by hashtag, episode_id, word
    having greatest(in_group, in_usual) >= 2
),

handles as (
    select distinct
        episode_id,
        fold(ltrim(coalesce(author_name, author_id), '@')) as handle
    from hijack_posts
),

excluded_words as (
    select
        episode_id,
        counts.word
    from counts
    inner join stop_words on fold(counts.word) = stop_words.word
    semi join languages using (episode_id, language)
    union all
    -- Pseudonymised files keep these words, and an account may sign its posts with its handle.
    select
        episode_id,
        unnest([handle, '#' || handle]) as word
    from handles
),

shares as (
    select
        counts.hashtag,
        counts.episode_id,
        counts.word,
        starts_with(counts.word, '#') as is_hashtag,
        unnest(['group', 'usual']) as side,
        unnest([counts.in_group, counts.in_usual]) as post_count,
        counts.in_group / greatest(sides.group_post_count, 1) as group_share,
        counts.in_usual / greatest(sides.usual_post_count, 1) as usual_share
    from counts
    inner join sides using (episode_id)
    anti join excluded_words using (episode_id, word)
),

contrasts as (
    select
        *,
        if(side = 'group', group_share, usual_share) as own_share,
        own_share / (0.02 + if(side = 'group', usual_share, group_share)) as lift
    from shares
    where post_count >= 2
)

select
    *,
    -- Short words tell a reader little. Among copies all words have one share, and length alone ranks them.
    row_number() over (
        partition by episode_id, side, is_hashtag
        order by own_share * ln(lift) * least(strlen(word), 6) desc, strlen(word) desc, word asc
    ) as rank
from contrasts
where lift > 2
qualify rank <= 10
