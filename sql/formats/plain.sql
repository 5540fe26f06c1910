with typed as (
    select
        *,
        lower(post_type::varchar) as type_name,
        coalesce(try_cast(retweet as double), try_cast(retweet as boolean)::double) as repost_flag,
        type_name in ('retweet', 'retweeted', 'repost', 'reposted', 'rt', 'reblog') as has_repost_type,
        type_name in ('reply', 'replied_to') as is_reply,
        type_name in ('quote', 'quoted', 'quote_tweet') as is_quote,
        if(starts_with(uri::varchar, 'at://'), uri::varchar, null) as at_uri,
        if(starts_with(did::varchar, 'did:'), did::varchar, split_part(at_uri, '/', 3)) as author_did,
        coalesce(
            if(
                has_repost_type or is_true(is_repost) or repost_flag = 1 or is_post_id(repost_of_id)
                or starts_with(text::varchar, 'RT @'),
                clean_text(original_text), null
            ),
            clean_text(long_text),
            -- A status has an empty `text` beside its `content`.
            if(coalesce(is_blank(text), true) and contains(content::varchar, '</p>'), content::varchar, null),
            text::varchar
        ) as body,
        -- Mastodon's content stays HTML in a table.
        contains(body, '</p>') or (contains(body, '>#') and contains(body, '</a>')) as is_html
    from entries
)

select
    * replace (
        coalesce(id::varchar, at_uri) as id,
        case
            -- A Bluesky handle can change, and all that are not verified are `handle.invalid`.
            when author_id::varchar in (author_name::varchar, 'handle.invalid') and author_did is not null
                then author_did
            when author_id::varchar = permalink::varchar then get_linked_handle(permalink)
            -- A data frame writes a nested account the way Python prints it.
            when starts_with(author_id::varchar, '{''')
                then regexp_extract(author_id::varchar, '''id'': ''?(\w+)', 1)
            when not starts_with(author_id::varchar, '{"') then author_id::varchar
        end as author_id,
        if(is_html, strip_html(body), body) as text,
        has_repost_type or is_true(is_repost) as is_repost,
        coalesce(if(is_reply, source_id::varchar, null), reply_to_id::varchar) as reply_to_id,
        coalesce(if(has_repost_type, source_id::varchar, null), repost_of_id::varchar) as repost_of_id,
        coalesce(if(has_repost_type, source_author_id::varchar, null), repost_of_author_id::varchar)
            as repost_of_author_id
    ),
    if(id is null and at_uri is not null, true, null) as platform_id,
    is_html as escaped,
    visibility::varchar in ('private', 'direct') as restricted,
    utc_time::varchar = created_at::varchar as in_utc
from typed
