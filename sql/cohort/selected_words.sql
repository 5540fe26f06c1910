-- Each post of `selected_posts` with its distinct words, and the hashes of its author and of the hashtags in its text.
with texts as (
    select
        selected_posts.*,
        (hash(posts.author_id) >> 1)::bigint as author_hash,
        posts.text
    from selected_posts
    inner join posts using (day, post_id)
)

select
    * exclude (runs, unspaced),
    list_distinct(list_slice(runs, 1, $max_words)) as words,
    [(hash(word[2:]) >> 33)::int for word in list_sort(words) if starts_with(word, '#')] as hashtag_hashes
from shared.word_runs
