-- Spreadsheets and data frames wrap long numbers as ="1", '1 or 1.0. Most ids skip the regex.
create or replace temp macro unwrap_id(id) as
case
    when id::varchar < '0' or starts_with(id::varchar, '=') or contains(id::varchar, '.') or ends_with(id::varchar, ' ')
        then regexp_replace(trim(id::varchar), '^(?:="|'')(\d+)"?$|^(\d+)\.0+$', '\1\2')
    else id::varchar
end;

-- As R, pandas and MySQL write an empty cell.
create or replace temp macro is_blank(cell) as
strlen(cell::varchar) <= 4 and trim(cell::varchar) in ('', 'NA', 'N/A', 'NaN', 'nan', 'NULL', 'null', 'None', '\N');

-- Rounded to 1.24586E+18.
create or replace temp macro is_rounded(id) as
(contains(id::varchar, '+') or contains(id::varchar, '.') or contains(id::varchar, ','))
and regexp_full_match(id::varchar, ' *\d(?:[.,]\d+)?[eE]\+?\d\d *');

create or replace temp macro clean_id(cell) as
case when cell is null or is_blank(cell) or is_rounded(cell) then null else unwrap_id(cell) end;

-- A data frame writes a column of 0 and 1 with gaps as 0.0 and 1.0.
create or replace temp macro is_true(cell) as coalesce(try_cast(cell as boolean), try_cast(cell as double) = 1);

create or replace temp macro clean_text(cell) as if(is_blank(cell), null, cell::varchar);

-- Some programs write 0 or -1 where a post answers or repeats none.
create or replace temp macro is_post_id(id) as not is_blank(id) and id::varchar not in ('0', '-1');

-- The number that a link or a `tag:` URI ends in.
create or replace temp macro get_last_number(address) as nullif(regexp_extract(address::varchar, '[/:](\d+)$', 1), '');

create or replace temp macro get_linked_handle(address) as
nullif(regexp_extract(address::varchar, '(?:twitter|x)\.com/(?:#!/)?(\w+)/status', 1), '');

create or replace temp macro get_spellings(entities) as list_transform(entities.hashtags, lambda hashtag: hashtag.text);

create or replace temp macro unescape_html(body) as
replace(replace(replace(replace(replace(body, '&lt;', '<'), '&gt;', '>'), '&quot;', '"'), '&#39;', ''''), '&amp;', '&');

-- A noncharacter stands for the author of a personal archive until the whole archive has been read.
create or replace temp macro owner_placeholder() as chr(64978);

create or replace temp macro restore_line_breaks(html) as
regexp_replace(replace(html, '</p><p', '<br><br><p'), '<br ?/?>|</(?:li|h\d|pre|blockquote)>', chr(10), 'g');

create or replace temp macro strip_html(html) as
replace(replace(regexp_replace(restore_line_breaks(html), '<[^>]*>', '', 'g'), '&nbsp;', ' '), '&apos;', chr(39));

-- Mastodon lists #España as `espana`. Its link in the text, which is in `written`, has its spelling.
create or replace temp macro restore_spellings(names, written) as
list_transform(names, lambda name: coalesce(
    list_filter(written, lambda spelling: lower(spelling) = lower(name))[1],
    list_filter(
        written, lambda spelling: translate(strip_accents(lower(spelling)), 'ðđħıłŋøŧ', 'ddhilnot') = lower(name)
    )[1],
    name
));

create or replace temp macro extract_linked_hashtags(html) as regexp_extract_all(html, '#(?:<span>)?([^#<>\s]+)</', 1);

-- Of a Bluesky post. A stock ticker has the same facet as a hashtag.
create or replace temp macro get_facet_hashtags(post) as
list_filter(
    list_transform(flatten(list_transform(post.facets, lambda facet: facet.features)), lambda feature: feature.tag),
    lambda tag: not starts_with(tag, '$')
);

-- Bots often leave hashtags in the text without a facet. `tags` holds further ones, which are not in the text.
create or replace temp macro get_bluesky_hashtags(post) as
case
    when len(get_facet_hashtags(post)) > 0 then list_concat(get_facet_hashtags(post), post.tags)
    when len(post.tags) > 0 then list_concat(extract_hashtags(post.text), post.tags)
end;

-- A client can claim any time. It is believed within an hour of the server's, which differs between captures.
-- An edit comes later, and repeats the time of the original.
create or replace temp macro choose_bluesky_time(claimed_us, server_us, is_edit) as
case
    when claimed_us - 3600e6 > server_us or (claimed_us + 3600e6 < server_us and not is_edit) then server_us
    else coalesce(claimed_us, server_us)
end::varchar;

create or replace temp macro parse_epoch_us(iso_time) as try(epoch_us(iso_time::timestamptz));
