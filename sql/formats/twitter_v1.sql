with tweets as (
    select
        *,
        coalesce(
            retweeted_status,
            {
                'id_str': id_str, 'id': id, 'user': user, 'text': text, 'full_text': full_text, 'entities': entities,
                'extended_tweet': extended_tweet
            }
        ) as original
    from entries
)

select
    source_location,
    coalesce(
        delete, "limit", scrub_geo, status_withheld, user_withheld, disconnect, warning, friends, event
    ) is not null and coalesce(full_text, text) is null as notice,
    try(coalesce(json_extract_string(delete, '$.status.id_str'), json_extract_string(delete, '$.status.id')))
        as deleted_id,
    coalesce(id_str, id) as id,
    coalesce(user.id_str, user.id, user.screen_name) as author_id,
    user.screen_name as author_name,
    created_at,
    coalesce(original.extended_tweet.full_text, original.full_text, original.text) as text,
    get_spellings(if(original.extended_tweet is null, original.entities, original.extended_tweet.entities))
        as marked_hashtags,
    is_quote_status as is_quote,
    coalesce(in_reply_to_status_id_str, in_reply_to_status_id) as reply_to_id,
    coalesce(retweeted_status.id_str, retweeted_status.id) as repost_of_id,
    coalesce(retweeted_status.user.id_str, retweeted_status.user.id) as repost_of_author_id,
    lang as language,
    user.protected = 'true' or retweeted_status.user.protected = 'true' as restricted,
    edit_history.edit_tweet_ids as revision_ids
from tweets
