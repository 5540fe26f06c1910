-- Forgotten posts, the posts of forgotten accounts, and reposts of either.
with subjects as (
    select
        segment_hash,
        file_row_number,
        post_identity(id, platform_id, author_id, time, text) as identity,
        unnest(list_filter(
            [
                account_subject(author_id),
                account_subject(nullif(author_name, author_id)),
                account_subject(repost_of_author_id),
                account_subject(parse_repost(text).handle),
                account_subject(get_first_poster(text)),
                post_subject(identity),
                post_subject(repost_of_id),
                if(repost_of_id is null, copy_subject(parse_repost(text).handle, parse_repost(text).body), null)
            ] || [post_subject(replaced_id) for replaced_id in coalesce(replaced_ids, [])],
            lambda subject: subject is not null
        )) as subject
    from raw_rows
)

select distinct
    segment_hash,
    file_row_number,
    identity
from subjects
where keyed_hash(subject) in (select forgotten.mark from forgotten)
