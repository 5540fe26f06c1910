-- `texts`, with `runs` of letters in place of `text`: folded, in order, and without links and mentions.
with stripped as (
    select
        * exclude (text),
        -- Links, mentions, HTML escapes, English endings that would pass for words, and punctuation.
        fold(regexp_replace(
            text,
            '[A-Za-z0-9.-]*' || link_pattern() || '|[@＠][\w.@-]*\w|&#?\w+;'
            || '|(?i:\w+n[''’]t|[''’](?:s|re|ve|ll|d|m))\b|[^ #＃' || hashtag_characters() || ']',
            ' ',
            'g'
        )) as prose
    from texts
)

select
    * exclude (prose),
    -- A hashtag keeps its sign. A run has two characters or more, and is no number.
    list_filter(
        string_split(replace(prose, '#', ' #'), ' '),
        lambda run: case
            when run >= 'a' then length(run) > 1
            else run != '' and regexp_matches(run, '[^#0-9_].|[^#][^#0-9_]')
        end
    ) as runs,
    strlen(prose) > length(prose)
    and regexp_matches(prose, '[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]') as unspaced
from stripped
