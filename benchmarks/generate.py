"""Seeded posts for timing, one file a day. The words mean nothing.

python benchmarks/generate.py DIRECTORY [--posts 9000000] [--days 1] [--first 0] [--shape twitter] [--format parquet]

Nine million posts of the shape `twitter` give a graph the size of a day in the paper: about 600,000 nodes and 1.6
million edges. The other shapes are awkward on purpose.
"""

import argparse
from pathlib import Path

import duckdb

# `draw` is uniform between 0 and 1, and fixed by its arguments. `zipf` turns it into a rank from 0.
MACROS = """
create macro draw(post, salt) as hash(hash(post, salt)) / 2 ** 64;
create macro zipf(u, exponent, ranks) as
    floor((1 + u * (ranks ** (1 - exponent) - 1)) ** (1 / (1 - exponent)))::bigint - 1
"""
POSTS = """
with topics as (
    select n, n + ($day + 1) * 10_000_000_000 as post, zipf(draw(post, 0), 1.177, 3 * $posts) as topic,
        if(draw(post, 1) < 0.295, 1 + floor(ln(1 - draw(post, 2)) / ln(0.245))::int, 0) as further
    from range($posts) as numbers (n)
),
tagged as (
    select *, [topic] || list_transform(range(further), lambda k: if(
        draw(post, 100 + k) < 0.45,  -- A hashtag of the same small subject, which closes triangles.
        topic - topic % 12 + zipf(draw(post, 200 + k), 1.3, 13),
        zipf(draw(post, 200 + k), 1.138, 3 * $posts)
    )) as usual
    from topics
)
select (post + 30_000_000_000_000_000)::varchar as id,
    (1 + zipf(draw(post, 3), 0.6, $posts // 2 + 2))::varchar as author_id,
    timestamptz '2011-01-01 00:00:00Z' + to_seconds($day * 86400 + n * 86400 // $posts) as created_at,
    list_transform({hashtags}, lambda rank: {hashtag}) as hashtags,
    concat_ws(' ', {words}, '#' || nullif(array_to_string(hashtags, ' #'), '')) as text
from tagged
"""
RANKS = [f"(zipf(draw(post, {10 + k}), 1.05, 100000) + topic * {k % 2}) % 100000" for k in range(9)]
TWITTER = {"hashtags": "usual", "hashtag": "'tag' || rank", "words": ", ".join(f"'w' || {rank}" for rank in RANKS)}
HAN = ", ".join(f"repeat(chr((20000 + {rank} % 9000)::int) || chr((20000 + {rank} // 50)::int), 14)" for rank in RANKS)
SHAPES = {
    "twitter": TWITTER,
    "untagged": TWITTER | {"hashtags": "if(n % 10 = 0, usual, [])"},
    "hub": TWITTER | {"hashtags": "[0] || usual"},
    "clique": TWITTER | {"hashtags": "list_transform(range(8), lambda k: floor(draw(post, 300 + k) * 1000)::int)"},
    "chinese": TWITTER | {"hashtag": "'话题' || rank", "words": HAN},
}
FORMATS = {
    "parquet": ("* exclude (hashtags)", "parquet", "compression zstd"),
    "v2": (
        """id, id as conversation_id, author_id, strftime(created_at, '%Y-%m-%dT%H:%M:%S.000Z') as created_at, text,
        'en' as lang, {hashtags: list_transform(hashtags, lambda tag: {tag: tag})} as entities,
        {id: author_id, username: 'user' || author_id, name: 'User', description: repeat('words ', 20)} as author""",
        "jsonl",
        "format json",
    ),
}


def write_days(directory, posts, days, shape="twitter", format="parquet"):
    """`days` are counted from 1 January 2011."""
    directory.mkdir(parents=True, exist_ok=True)
    columns, suffix, options = FORMATS[format]
    with duckdb.connect() as con:
        con.execute(f"set timezone = 'UTC'; set enable_progress_bar = false; {MACROS}")
        select = f"select {columns} from ({POSTS.format(**SHAPES[shape])})"
        for day in days:
            con.execute(f"copy ({select}) to '{directory}/{day:04}.{suffix}' ({options})", {"posts": posts, "day": day})
    return directory


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--posts", type=int, default=9_000_000)
    parser.add_argument("--days", type=int, default=1)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--shape", choices=SHAPES, default="twitter")
    parser.add_argument("--format", choices=FORMATS, default="parquet")
    arguments = parser.parse_args()
    write_days(
        arguments.directory,
        arguments.posts,
        range(arguments.first, arguments.first + arguments.days),
        arguments.shape,
        arguments.format,
    )
