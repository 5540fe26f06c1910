"""The shape of the graph: on each day, from one day to the next, and over all days."""

from hashgraph_dagster.tables.common import DAY, EDGES, HASHTAG, define_count
from hashgraph_dagster.tables.model import Column, Partitioning, Table

DISTRIBUTION = Column(
    "distribution",
    "VARCHAR",
    "What is counted, over all days.",
    values=("posts_per_hashtag", "hashtags_per_post", "degree", "posts_per_pair"),
)
_COUNTED = ("hashtags.posts", "post_hashtags.hashtags_in_post", "pair_totals.posts")


def _define_estimate(name: str, description: str, kind: str = "DOUBLE") -> Column:
    return Column(name, kind, description, nullable=True, sources=("distributions.frequency",))


GRAPH_NODES = Table(
    "graph_nodes",
    "structure",
    "The hashtags of each day's graph.",
    Partitioning.DAY,
    key=("day", "hashtag"),
    columns=(
        DAY,
        HASHTAG.derived_from(*EDGES),
        define_count("degree", "Its neighbours.", *EDGES, low=1),
        define_count("community", "Its Louvain community; 1 is the day's largest.", "pair_counts.posts", low=1),
    ),
    deps=("pair_counts",),
    preview_order="degree desc, hashtag",
)

GRAPH_CHANGES = Table(
    "graph_changes",
    "structure",
    "The hashtags that entered or left the graph since the last day with posts.",
    Partitioning.DAY,
    key=("day", "hashtag"),
    columns=(
        DAY,
        HASHTAG,
        Column("change", "VARCHAR", "Which way.", values=("entered", "left"), sources=("graph_nodes.hashtag",)),
        define_count("degree", "Its neighbours on the day that it was there.", low=1),
    ),
    deps=("daily_totals", "graph_nodes"),
    count_lookback_days=lambda _: 1,
    preview_order="degree desc, hashtag",
)

GRAPH_TURNOVER = Table(
    "graph_turnover",
    "structure",
    "How much of the graph changed since the last day with posts. The first day has no row.",
    Partitioning.DAY,
    key=("day",),
    columns=(
        DAY,
        Column("previous_day", "DATE", "The day it is compared with.", sources=("daily_totals.day",)),
        define_count("nodes_entered", "Hashtags that were not in that day's graph.", "graph_changes.change"),
        define_count("nodes_left", "Hashtags that were, and are gone.", "graph_changes.change"),
        define_count("edges_entered", "Pairs that were not in it.", *EDGES),
        define_count("edges_left", "Pairs that were, and are gone.", *EDGES),
    ),
    deps=("daily_totals", "graph_changes", "graph_stats", "pair_counts"),
    count_lookback_days=lambda _: 1,
    plotted_columns=("nodes_entered", "nodes_left", "edges_entered", "edges_left"),
)

DISTRIBUTIONS = Table(
    "distributions",
    "structure",
    "The paper's four histograms.",
    Partitioning.NONE,
    key=("distribution", "value"),
    columns=(
        DISTRIBUTION.derived_from(*_COUNTED),
        define_count("value", "A number of posts, hashtags or neighbours.", *_COUNTED),
        define_count("frequency", "How many hashtags, posts or pairs have it.", *_COUNTED, low=1),
    ),
    deps=("hashtags", "post_hashtags", "daily_totals", "pair_totals"),
    preview_order="value, distribution",
)

DISTRIBUTION_FITS = Table(
    "distribution_fits",
    "structure",
    "Two power laws fitted to each histogram. All figures are null where it has fewer than two values above zero.",
    Partitioning.NONE,
    key=("distribution",),
    columns=(
        DISTRIBUTION,
        _define_estimate("slope", "The paper's fit: how steeply the least-squares line falls on log-log axes."),
        _define_estimate("intercept", "That line's log(frequency) at the value 1."),
        _define_estimate("exponent", "By maximum likelihood, from `cutoff` on."),
        _define_estimate("cutoff", "The least value that the exponent describes.", "BIGINT"),
        _define_estimate("tail", "The observations from there on.", "BIGINT"),
        _define_estimate("ks_distance", "How far they lie from the law, at most, as a share. Small is a good fit."),
    ),
    deps=("distributions",),
)

_GROWTH = ("pair_totals.first_day",)

PREFERENTIAL_ATTACHMENT = Table(
    "preferential_attachment",
    "structure",
    "One row: a new hashtag links to an existing one of degree d at a rate proportional to d to the `exponent`.",
    Partitioning.NONE,
    key=(),
    columns=(
        Column("exponent", "DOUBLE", "0 is a blind choice, 1 is linear; null if too little.", True, sources=_GROWTH),
        Column("standard_error", "DOUBLE", "If links were independent.", True, low=0, sources=_GROWTH),
        define_count("links", "Edges from a hashtag on its first day in the graph to an older one.", *_GROWTH),
        Column(
            "rates",
            "STRUCT(degree DOUBLE, rate DOUBLE)[]",
            "For degrees 1, 2 to 3, 4 to 7 and so on: the mean degree, and links over those of a blind choice.",
            sources=_GROWTH,
        ),
    ),
    deps=("pair_totals",),
    preview_order="links",
)

_VARIANCE = ("pair_variance.posts", "pair_variance.indirect_variance")

DATASET_SUMMARY = Table(
    "dataset_summary",
    "structure",
    "One row: the data at a glance.",
    Partitioning.NONE,
    key=(),
    columns=(
        Column("first_day", "DATE", "The first day with posts.", True, sources=("daily_totals.day",)),
        Column("last_day", "DATE", "The last.", True, sources=("daily_totals.day",)),
        define_count("days", "Days with posts.", "daily_totals.day"),
        define_count("gaps", "Days between them without any.", "daily_totals.day"),
        define_count("posts", "Distinct posts.", "daily_totals.posts"),
        define_count("tagged_posts", "Posts with a hashtag."),
        define_count("authors", "Distinct accounts that posted.", "posts.author_id"),
        define_count("hashtags", "Distinct hashtags.", "hashtags.hashtag"),
        define_count("hashtag_uses", "Their posts, added up.", "hashtags.posts"),
        define_count("pairs", "Distinct pairs.", "pair_totals.hashtag_a", "pair_totals.hashtag_b"),
        Column(
            "variance_correlation",
            "DOUBLE",
            "Pearson's correlation of the top pairs' posts with the variance of their indirect similarity.",
            nullable=True,
            low=-1,
            high=1,
            sources=_VARIANCE,
        ),
        Column("variance_rank_correlation", "DOUBLE", "Spearman's.", True, low=-1, high=1, sources=_VARIANCE),
    ),
    deps=("daily_totals", "posts", "hashtags", "pair_totals", "pair_variance"),
    preview_order="posts",
)
