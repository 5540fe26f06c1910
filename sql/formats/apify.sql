with tweets as (
    select
        *,
        coalesce(retweet, retweeted_tweet) as original,
        coalesce(original, cast_to_type(entries, retweet)) as body
    from entries
)

select
    source_location,
    -- Some scrapers pad an empty result.
    noresults is not null or type = 'mock_tweet' as notice,
    id,
    author.id as author_id,
    author.username as author_name,
    createdat as created_at,
    -- Either may be the cut one. `entities` covers only the first 280 characters, so hashtags come from the text.
    if(length(body.fulltext) > length(body.text), body.fulltext, coalesce(body.text, body.fulltext)) as text,
    isretweet as is_repost,
    isquote as is_quote,
    inreplytoid as reply_to_id,
    original.id as repost_of_id,
    original.author.id as repost_of_author_id,
    lang as language,
    author.protected = 'true' as restricted
from tweets
