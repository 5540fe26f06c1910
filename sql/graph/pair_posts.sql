with uses as not materialized (
    select *
    from post_hashtags
    where hashtags_in_post <= $max_hashtags_per_post
),

cooccurrences as (
    select
        a.day,
        a.hashtag as hashtag_a,
        b.hashtag as hashtag_b,
        'cooccurrence' as kind,
        a.author_id,
        a.created_at,
        a.text_hash
    from uses as a
    inner join uses as b on a.day = b.day and a.post_id = b.post_id and a.hashtag < b.hashtag
    where list_contains($edge_kinds, 'cooccurrence') and a.hashtags_in_post > 1 and b.hashtags_in_post > 1
),

-- A post, and the earlier one that it answers or follows.
links as (
    select
        'reply' as kind,
        day,
        post_id,
        day - unnest([0, 1]) as earlier_day,
        reply_to_id as earlier_id
    from posts
    where list_contains($edge_kinds, 'reply') and reply_to_id is not null
    union all
    select
        'consecutive' as kind,
        day,
        post_id,
        lag(day) over by_author as earlier_day,
        lag(post_id) over by_author as earlier_id
    from posts
    where list_contains($edge_kinds, 'consecutive')
    window by_author as (partition by author_id order by created_at, post_id)
),

linked as (
    select distinct
        later.day,
        least(earlier.hashtag, later.hashtag) as hashtag_a,
        greatest(earlier.hashtag, later.hashtag) as hashtag_b,
        links.kind,
        later.author_id,
        later.created_at,
        later.text_hash,
        later.post_id
    from links
    inner join uses as later on links.day = later.day and links.post_id = later.post_id
    inner join uses as earlier on links.earlier_day = earlier.day and links.earlier_id = earlier.post_id
    where
        earlier.day >= later.day - 1
        and earlier.hashtag != later.hashtag
        and (links.kind = 'consecutive' or earlier.author_id != later.author_id)
)

select *
from cooccurrences
union all
select * exclude (post_id)
from linked
