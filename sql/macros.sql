-- Lower case is folding for ASCII, so most text skips the call into Python.
create macro fold(spelling) as
case when strlen(spelling) = length(spelling) then lower(spelling) else fold_unicode(spelling) end;

-- What copies of a text share, when each has its own short link or is sent to somebody else.
create macro without_addresses(body) as if(
    contains(body, '/') or contains(body, '@'),
    regexp_replace(body, '^(?:(?:RT )?@\S+\s*)+|\s*(?:https?://\S*|@\S+)', '', 'g'),
    body
);

create macro content_id(author_id, created_at, body) as
left(md5(concat_ws(chr(31), author_id, epoch_us(created_at), body)), 24);

-- Two records of a day with the same identity are one post. A short id may be a mere row number.
create macro post_identity(id, platform_id, author_id, created_at, body) as
case
    when id is null then content_id(author_id, created_at, body)
    when platform_id then id
    else id || '-' || content_id(author_id, created_at, '')
end;

create macro is_excluded(kind, author_id, author_name, count_reposts, blocked_authors) as
(kind = 'repost' and not count_reposts)
or (
    len(blocked_authors) > 0
    and list_has_any([ltrim(lower(author_id), '@'), ltrim(lower(author_name), '@')], blocked_authors::varchar[])
);
