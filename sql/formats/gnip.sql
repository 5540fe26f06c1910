with activities as (
    select
        *,
        if(verb = 'share', object, null) as shared
    from entries
),

bodies as (
    select
        *,
        coalesce(
            shared.long_object,
            if(shared.body is null, null, { 'body': shared.body, 'twitter_entities': shared.twitter_entities }),
            long_object,
            { 'body': body, 'twitter_entities': twitter_entities }
        ) as longest
    from activities
)

select
    source_location,
    verb not in ('post', 'share') or (verb is null and info is not null) as notice,
    if(verb = 'delete', get_last_number(coalesce(object.id, id)), null) as deleted_id,
    get_last_number(id) as id,
    get_last_number(actor.id) as author_id,
    actor.preferredusername as author_name,
    postedtime as created_at,
    longest.body as text,
    get_spellings(longest.twitter_entities) as marked_hashtags,
    twitter_quoted_status.id as quoted_id,
    get_last_number(inreplyto.link) as reply_to_id,
    get_last_number(shared.id) as repost_of_id,
    get_last_number(shared.actor.id) as repost_of_author_id,
    twitter_lang as language
from bodies
