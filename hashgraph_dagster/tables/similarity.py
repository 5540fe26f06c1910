"""Term weights, and the similarity scores of each edge."""

from hashgraph_dagster.tables.common import DAY, HASHTAG, PAIR, PAIR_ORDER, define_count, define_scores
from hashgraph_dagster.tables.model import Column, Partitioning, Table

_DAILY_SCORES = define_scores("pair_counts.posts", "term_weights.term_weight")

TERM_WEIGHTS = Table(
    "term_weights",
    "similarity",
    "How rare each hashtag is, over all days or within each month.",
    Partitioning.SPAN,
    key=("span", "hashtag"),
    columns=(
        Column("span", "VARCHAR", "`all`, or the month as `2020-03`.", sources=("hashtag_counts.day",)),
        HASHTAG,
        define_count("posts", "Posts with it in the span.", low=1),
        Column("term_weight", "DOUBLE", "log(largest `posts` / `posts`).", low=0, sources=("hashtag_counts.posts",)),
    ),
    deps=("hashtag_counts",),
    settings=("term_weight_span",),
    preview_order="posts desc, hashtag",
)

PAIR_SIMILARITY = Table(
    "pair_similarity",
    "similarity",
    "Both similarity scores for every edge of every day.",
    Partitioning.DAY,
    key=("day", "hashtag_a", "hashtag_b"),
    columns=(DAY, *PAIR, define_count("posts", "The edge's count.", "pair_counts.posts", low=1), *_DAILY_SCORES),
    deps=("pair_counts", "term_weights"),
    checks=(PAIR_ORDER,),
    preview_order="direct_sim desc",
)

HOURLY_SIMILARITY = Table(
    "hourly_similarity",
    "similarity",
    "Both scores for every edge of every hour's own graph.",
    Partitioning.DAY,
    key=("day", "hour", "hashtag_a", "hashtag_b"),
    columns=(
        DAY,
        Column("hour", "TIMESTAMP", "Its start, on the clocks of `timezone`.", sources=("pair_posts.created_at",)),
        *PAIR,
        define_count("posts", "The edge's count in the hour.", "pair_posts.created_at", low=1),
        *define_scores("pair_posts.created_at", "term_weights.term_weight"),
    ),
    deps=("pair_posts", "term_weights"),
    settings=("timezone",),
    enabled_by_setting="hourly_similarity",
    checks=(PAIR_ORDER,),
    preview_order="direct_sim desc",
)

WINDOW_SIMILARITY = Table(
    "window_similarity",
    "similarity",
    "Both scores for every edge of the graph of the `sliding_days` calendar days that end on each day.",
    Partitioning.DAY,
    key=("day", "hashtag_a", "hashtag_b"),
    columns=(
        DAY,
        *PAIR,
        define_count("posts", "The edge's count in the window.", "pair_counts.posts", low=1),
        *_DAILY_SCORES,
    ),
    deps=("pair_counts", "term_weights"),
    settings=("sliding_days",),
    enabled_by_setting="sliding_days",
    count_lookback_days=lambda settings: settings.sliding_days - 1,
    checks=(PAIR_ORDER,),
    preview_order="direct_sim desc",
)
