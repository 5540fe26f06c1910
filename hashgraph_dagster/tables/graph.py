"""The daily graph."""

from hashgraph_dagster.tables.common import (
    AUTHOR_ID,
    CREATED_AT,
    DAY,
    EDGES,
    HASHTAG,
    PAIR,
    PAIR_ORDER,
    TEXT_HASH,
    define_count,
    define_share,
)
from hashgraph_dagster.tables.model import Column, Partitioning, Table, define_rule

_POSTS = define_count("posts", "Posts with it.", "post_hashtags.post_id", low=1)
_AUTHORS = define_count("authors", "Distinct authors of those posts.", "post_hashtags.author_id", low=1)
_AUTHORS_POSTED = define_rule(
    "authors_posted",
    "There are no more authors than posts.",
    "authors <= posts",
    "format('{} authors for {} posts', authors, posts)",
)
_KINDS = ("cooccurrence", "reply", "consecutive")

HASHTAG_COUNTS = Table(
    "hashtag_counts",
    "graph",
    "How much each hashtag was used on each day.",
    Partitioning.DAY,
    key=("day", "hashtag"),
    columns=(DAY, HASHTAG, _POSTS, _AUTHORS),
    deps=("post_hashtags",),
    checks=(_AUTHORS_POSTED,),
    may_be_virtual=True,
    preview_order="posts desc, hashtag",
)

HASHTAG_SPELLINGS = Table(
    "hashtag_spellings",
    "graph",
    "How each hashtag was spelled on each day.",
    Partitioning.DAY,
    key=("day", "hashtag", "spelling"),
    columns=(DAY, HASHTAG, Column("spelling", "VARCHAR", "One way to write it."), _POSTS),
    deps=("post_hashtags",),
    may_be_virtual=True,
    preview_order="posts desc, spelling",
)

HASHTAGS = Table(
    "hashtags",
    "graph",
    "Each hashtag, with the spelling to show people.",
    Partitioning.NONE,
    key=("hashtag",),
    columns=(
        HASHTAG,
        Column("spelling", "VARCHAR", "Its most common spelling."),
        define_count("posts", "Posts with it on all days.", low=1),
        Column("first_day", "DATE", "The first day it was used.", sources=("hashtag_spellings.day",)),
        Column("last_day", "DATE", "The last day it was used.", sources=("hashtag_spellings.day",)),
    ),
    deps=("hashtag_spellings",),
    preview_order="posts desc, hashtag",
)

PAIR_POSTS = Table(
    "pair_posts",
    "graph",
    "Each time that a post joins two hashtags. A reply or next post joins its own with those of the earlier post.",
    Partitioning.DAY,
    key=(),
    columns=(
        DAY,
        *(end.derived_from("post_hashtags.hashtag") for end in PAIR),
        Column("kind", "VARCHAR", "How it joins them.", values=_KINDS, sources=("posts.reply_to_id",)),
        AUTHOR_ID,
        CREATED_AT,
        TEXT_HASH,
    ),
    deps=("post_hashtags", "posts"),
    settings=("max_hashtags_per_post", "edge_kinds"),
    count_lookback_days=lambda settings: int(settings.edge_kinds != ["cooccurrence"]),
    may_be_virtual=True,
    preview_order="created_at",
)

PAIR_COUNTS = Table(
    "pair_counts",
    "graph",
    "The edges of each day's graph: two hashtags that a post joins.",
    Partitioning.DAY,
    key=("day", "hashtag_a", "hashtag_b"),
    columns=(
        DAY,
        *PAIR,
        define_count("posts", "The sum of the three kinds' counts.", "pair_posts.kind", low=1),
        _AUTHORS.derived_from("pair_posts.author_id"),
        *(define_count(f"{kind}_posts", f"Posts that join them by `{kind}`.", "pair_posts.kind") for kind in _KINDS),
    ),
    deps=("pair_posts", "hashtag_counts"),
    checks=(
        PAIR_ORDER,
        _AUTHORS_POSTED,
        define_rule(
            "within_hashtag_counts",
            "A pair shares no more posts than either of its hashtags has.",
            "cooccurrence_posts <= least(coalesce(a, 0), coalesce(b, 0))",
            "format('A pair has {} posts, and one of its hashtags {}', cooccurrence_posts, least(a, b))",
            rows="""staged
                left join (select day, hashtag as hashtag_a, posts as a from hashtag_counts) using (day, hashtag_a)
                left join (select day, hashtag as hashtag_b, posts as b from hashtag_counts) using (day, hashtag_b)
            """,
        ),
    ),
    preview_order="posts desc, hashtag_a, hashtag_b",
)

GRAPH_STATS = Table(
    "graph_stats",
    "graph",
    "The size and shape of each day's graph. A day with posts but no edge has zero nodes and no other figures.",
    Partitioning.DAY,
    key=("day",),
    columns=(
        DAY,
        define_count("nodes", "Hashtags with at least one edge.", *EDGES),
        define_count("edges", "Pairs.", *EDGES),
        define_count("triangles", "Sets of three hashtags that are all joined.", *EDGES),
        define_share("avg_clustering", "The mean local clustering coefficient, with 0 for degree 1.", *EDGES),
        define_share("largest_component_share", "The share of nodes in the largest connected component.", *EDGES),
        Column("diameter", "INTEGER", "The longest shortest path of that component.", True, low=1, sources=EDGES),
        Column("diameter_exact", "BOOLEAN", "False where `diameter` is a lower bound.", True, sources=EDGES),
    ),
    deps=("pair_counts", "daily_totals"),
    plotted_columns=("nodes", "edges", "avg_clustering", "largest_component_share", "diameter"),
)
