-- How concentrated the posts of each of `chosen_pairs` are in few accounts or in one text.
with uses as materialized (
    select
        hashtag_a,
        hashtag_b,
        author_id,
        text_hash
    from pair_posts
    semi join chosen_pairs using (hashtag_a, hashtag_b)
),

by_account as (
    select
        hashtag_a,
        hashtag_b,
        count(*) as accounts,
        sum(account_posts) as all_posts,
        list_sum(max(account_posts, 3)) / all_posts as top_accounts_share
    from (
        select
            hashtag_a,
            hashtag_b,
            count(*) as account_posts
        from uses
        group by hashtag_a, hashtag_b, author_id
    )
    group by hashtag_a, hashtag_b
),

by_text as (
    select
        hashtag_a,
        hashtag_b,
        max(if(text_hash is null, 1, copies)) / sum(copies) as top_text_share
    from (
        select
            hashtag_a,
            hashtag_b,
            text_hash,
            count(*) as copies
        from uses
        group by hashtag_a, hashtag_b, text_hash
    )
    group by hashtag_a, hashtag_b
)

select
    hashtag_a,
    hashtag_b,
    accounts,
    top_accounts_share,
    top_text_share,
    case
        when all_posts < 5 then null  -- too few to tell
        when top_accounts_share >= 0.8 then 'few_accounts'
        when top_text_share >= 0.8 then 'copied_text'
    end as rests_on
from by_account
inner join by_text using (hashtag_a, hashtag_b)
