-- X's web client puts a post of limited visibility one level down, under `tweet`.
with results as (
    select
        source_location,
        coalesce(data, cast_to_type(entries, data)) as result
    from entries
),

tweets as (
    select
        source_location,
        result['__typename'] in ('TweetTombstone', 'TweetUnavailable') as notice,
        coalesce(result.tweet.rest_id, result.rest_id) as rest_id,
        coalesce(result.tweet.legacy, result.legacy) as legacy,
        coalesce(result.tweet.legacy, result.legacy).retweeted_status_result.result as reposted,
        coalesce(result.tweet.core, result.core).user_results.result as account,
        coalesce(result.tweet.note_tweet, result.note_tweet).note_tweet_results.result as own_note,
        coalesce(result.tweet.edit_control, result.edit_control) as edit_control,
        coalesce(
            result.tweet.trusted_friends_info_result, result.trusted_friends_info_result,
            result.tweet.exclusivityinfo, result.exclusivityinfo
        ) as audience
    from results
),

linked as (
    select
        *,
        coalesce(reposted.tweet.legacy, reposted.legacy) as original,
        coalesce(
            coalesce(reposted.tweet.note_tweet, reposted.note_tweet).note_tweet_results.result, own_note
        ) as note
    from tweets
)

select
    source_location,
    notice,
    coalesce(legacy.id_str, rest_id) as id,
    legacy.user_id_str as author_id,
    coalesce(account.core.screen_name, account.legacy.screen_name) as author_name,
    legacy.created_at,
    coalesce(note.text, original.full_text, legacy.full_text) as text,
    get_spellings(if(note.text is null, coalesce(original.entities, legacy.entities), note.entity_set))
        as marked_hashtags,
    legacy.is_quote_status as is_quote,
    legacy.in_reply_to_status_id_str as reply_to_id,
    original.id_str as repost_of_id,
    original.user_id_str as repost_of_author_id,
    legacy.lang as language,
    audience is not null or coalesce(account.privacy.protected, account.legacy.protected) = 'true' as restricted,
    coalesce(edit_control.edit_tweet_ids, edit_control.edit_control_initial.edit_tweet_ids) as revision_ids
from linked
