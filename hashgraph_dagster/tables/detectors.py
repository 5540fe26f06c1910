"""The popular and trending hashtags, and their scores by the paper's methods."""

from dataclasses import replace

from hashgraph_dagster.tables.common import (
    AUTHOR_ID,
    DAY,
    HASHTAG,
    METHOD,
    P_VALUE,
    POST_ID,
    SCORE,
    WINDOW,
    WINDOW_ORDER,
    define_count,
)
from hashgraph_dagster.tables.model import Column, Partitioning, Table

_COUNTS = ("hashtag_counts.posts",)

TRENDING_HASHTAGS = Table(
    "trending_hashtags",
    "detectors",
    "Each popular hashtag, and whether it trends: its daily counts are neither cyclic nor normal.",
    Partitioning.NONE,
    key=("hashtag",),
    columns=(
        HASHTAG,
        define_count("peak_posts", "Its posts on its busiest day.", *_COUNTS, low=1),
        Column("peak_day", "DATE", "That day.", sources=("hashtag_counts.day",)),
        define_count("active_days", "Days on which it was used.", "hashtag_counts.day", low=1),
        Column("cyclic", "BOOLEAN", "Its counts repeat; null with fewer than 8 complete days.", True, sources=_COUNTS),
        Column("period_days", "INTEGER", "The length of the cycle.", True, low=2, sources=_COUNTS),
        Column("normal", "BOOLEAN", "Its counts fit a normal distribution; null likewise.", True, sources=_COUNTS),
        Column("trending", "BOOLEAN", "Neither of the two; null likewise.", True, sources=_COUNTS),
        Column("reason", "VARCHAR", "The answer in words.", sources=_COUNTS),
    ),
    deps=("hashtag_counts", "days"),
    settings=("popular_min_posts",),
    preview_order="trending desc, peak_posts desc, hashtag",
    preview_columns=("hashtag", "peak_posts", "peak_day", "trending", "reason"),
)

_SAMPLE_COLUMNS = (
    DAY,
    HASHTAG,
    define_count("place", "Its rank in the sample, from 1.", "post_hashtags.post_id", low=1),
    POST_ID,
    replace(AUTHOR_ID, nullable=True),
    Column("words", "VARCHAR[]", "Folded, in order, without links and mentions.", True, sources=("posts.text",)),
)

SAMPLED_POSTS = Table(
    "sampled_posts",
    "detectors",
    "The posts that the paper's methods read: a fixed sample of each popular hashtag's.",
    Partitioning.DAY,
    key=("day", "hashtag", "place"),
    columns=_SAMPLE_COLUMNS,
    deps=("trending_hashtags", "hashtag_counts", "post_hashtags", "posts"),
    settings=("max_posts_per_hashtag_day",),
    stored_columns=_SAMPLE_COLUMNS,
    view_deps=("posts",),
    preview_order="place, hashtag",
)

_TALK = ("sampled_posts.words", "sampled_posts.author_id")

TOPIC_SCORES = Table(
    "topic_scores",
    "detectors",
    "The hijack paper's method and its two baselines, for each popular hashtag.",
    Partitioning.SHARD,
    key=("hashtag", "method"),
    columns=(HASHTAG, METHOD, SCORE.derived_from(*_TALK), P_VALUE, *WINDOW),
    deps=("trending_hashtags", "sampled_posts", "days"),
    settings=("terms", "topics", "alpha", "window_days", "max_posts_per_hashtag_day"),
    checks=(WINDOW_ORDER,),
    preview_order="method desc, score desc",
)
