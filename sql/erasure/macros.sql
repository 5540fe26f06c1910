-- Cut to half its length, a hash that starts with the key cannot be extended.
create or replace temp macro keyed_hash(subject) as left(sha256(getvariable('secret_key') || subject), 32);

-- The subjects that can be forgotten. Each is null where its name is.
create or replace temp macro account_subject(id_or_handle) as 'account ' || ltrim(lower(id_or_handle), '@');

create or replace temp macro post_subject(id) as 'post ' || id;

-- A repost in an old or plain file names its original only as `RT @handle: ` and the start of its text.
create or replace temp macro copy_subject(handle, body) as account_subject(handle) || ' wrote ' || left(body, 80);

create or replace temp macro parse_repost(body) as
if(starts_with(body, 'RT @'), regexp_extract(body, '(?s)^RT @([\w.@-]*\w):? *(.*)', ['handle', 'body']), null);

-- Of `RT @a: RT @b: …`, the last.
create or replace temp macro get_first_poster(body) as
if(starts_with(body, 'RT @'), nullif(regexp_extract(body, '^(?:RT @([\w.@-]*\w):? *){2,}', 1), ''), null);
