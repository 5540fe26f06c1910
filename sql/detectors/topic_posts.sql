-- The posts that the topic model reads, with words and authors as numbers.
select
    hashtag,
    day,
    hash(author_id) as author,
    hash(hashtag) as own_word,
    list_transform(words, lambda word: hash(if(starts_with(word, '#'), replace(word, '#', ''), word))) as words
from sampled_posts
semi join trending_hashtags using (hashtag)
semi join days on sampled_posts.day = days.day and days.status = 'complete'
where place <= $max_posts_per_hashtag_day
order by hashtag
