-- A line is one post, a page of posts, or a stream's wrapper around one.
with pages as (
    select
        -- A page's JSON is not kept for reparsing, since each of its posts would hold a copy.
        struct_update(source_location, json := if(data is null, source_location.json, null)) as source_location,
        includes.users,
        coalesce(includes.tweets, includes.posts) as included,
        list_transform(included, lambda other: other.id) as included_ids,
        list_transform(includes.users, lambda account: account.id) as user_ids,
        id is null and coalesce(meta, errors) is not null as may_be_empty,
        if(starts_with(data, '{') and contains(data, '"event_at"'), data, null) as compliance_event,
        case
            when data is null then [cast_to_type(entries, from_json('{}', $tweet_shape))]
            when data = '[]' then [null]
            when starts_with(data, '[') then from_json(data, '[' || $tweet_shape || ']')
            else [from_json(data, $tweet_shape)]
        end as tweets
    from entries
),

tweets as (
    select
        * exclude (tweets),
        unnest(tweets) as tweet
    from pages
),

linked as (
    select
        *,
        users[list_position(user_ids, tweet.author_id)] as included_author,
        coalesce(tweet.referenced_tweets, tweet.referenced_posts) as links,
        list_filter(links, lambda other: other.type in ('retweeted', 'reposted'))[1] as reposted
    from tweets
),

-- The full text of a repost is with its original: inlined, or among the page's includes.
resolved as (
    select
        *,
        if(reposted.text is null, included[list_position(included_ids, reposted.id)], reposted) as original
    from linked
),

longest as (
    select
        *,
        case
            when original.note_tweet.text is not null then original.note_tweet
            when original.note_post.text is not null then original.note_post
            when original.text is not null then { 'text': original.text, 'entities': original.entities }
            when tweet.note_tweet.text is not null then tweet.note_tweet
            when tweet.note_post.text is not null then tweet.note_post
            else { 'text': tweet.text, 'entities': tweet.entities }
        end as body
    from resolved
)

select
    source_location,
    (may_be_empty or compliance_event is not null) and tweet.id is null and tweet.text is null as notice,
    coalesce(
        json_extract_string(compliance_event, '$.delete.tweet.id'),
        json_extract_string(compliance_event, '$.delete.post.id')
    ) as deleted_id,
    json_extract_string(compliance_event, '$.user_delete.user.id') as deleted_author_id,
    tweet.id,
    coalesce(tweet.author_id, tweet.author.id) as author_id,
    coalesce(tweet.author.username, included_author.username) as author_name,
    tweet.created_at,
    body.text,
    list_transform(body.entities.hashtags, lambda hashtag: hashtag.tag) as marked_hashtags,
    list_filter(links, lambda other: other.type = 'quoted') != [] as is_quote,
    list_filter(links, lambda other: other.type = 'replied_to')[1].id as reply_to_id,
    reposted.id as repost_of_id,
    original.author_id as repost_of_author_id,
    tweet.lang as language,
    coalesce(tweet.author.protected, included_author.protected) = 'true' as restricted,
    coalesce(tweet.edit_history_tweet_ids, tweet.edit_history_post_ids) as revision_ids
from longest
