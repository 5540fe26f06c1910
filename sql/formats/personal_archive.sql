select
    source_location,
    coalesce(tweet.deleted_at, deleted_at, notetweet.createdat) is not null as notice,
    if(notice, coalesce(tweet.id_str, id_str), null) as deleted_id,
    coalesce(tweet.id_str, id_str) as id,
    owner_placeholder() as author_id,
    coalesce(tweet.created_at, created_at, notetweet.createdat) as created_at,
    coalesce(tweet.full_text, full_text, notetweet.core.text) as text,
    get_spellings(coalesce(tweet.entities, entities)) as marked_hashtags,
    coalesce(tweet.in_reply_to_status_id_str, in_reply_to_status_id_str) as reply_to_id,
    coalesce(tweet.lang, lang) as language,
    coalesce(
        tweet.edit_info.initial.edittweetids, tweet.edit_info.edit.editcontrolinitial.edittweetids,
        [tweet.edit_info.edit.initialtweetid]
    ) as revision_ids
from entries
