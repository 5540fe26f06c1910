"""Pairs over all days: the most frequent, their variance, and each hashtag's nearest neighbours."""

from dataclasses import replace

from hashgraph_dagster.tables.common import HASHTAG, PAIR, PAIR_ORDER, define_count, define_scores, define_share
from hashgraph_dagster.tables.model import Column, Partitioning, Table

_POSTS = define_count("posts", "Posts with both, on all days.", low=1)
_MEAN_SCORES = tuple(
    replace(score, description=f"Its mean `{score.name}` over the days with posts, with 0 where it has no edge.")
    for score in define_scores()
)
_LABEL = Column(
    "label",
    "VARCHAR",
    "`unknown` with fewer than 8 complete days, or no edge on any of them.",
    values=("lasting", "recurring", "event", "unknown"),
    sources=("pair_similarity.posts", "days.posts", "days.status"),
)
_RESTS_ON = Column(
    "rests_on",
    "VARCHAR",
    "Set where three accounts, or else one text, make 80% of its five or more posts. Rankings put such pairs last.",
    nullable=True,
    values=("few_accounts", "copied_text"),
)
_SUPPORT = ("pair_posts.author_id", "pair_posts.text_hash")

PAIR_TOTALS = Table(
    "pair_totals",
    "pairs",
    "The graph of all days.",
    Partitioning.NONE,
    key=("hashtag_a", "hashtag_b"),
    columns=(
        *PAIR,
        _POSTS,
        define_count("active_days", "Days on which the pair has an edge.", "pair_similarity.day", low=1),
        Column("first_day", "DATE", "The first of them.", sources=("pair_similarity.day",)),
        Column("last_day", "DATE", "The last.", sources=("pair_similarity.day",)),
        *_MEAN_SCORES,
    ),
    deps=("pair_similarity", "days"),
    may_be_virtual=True,
    preview_order="posts desc, hashtag_a, hashtag_b",
)

TOP_PAIRS = Table(
    "top_pairs",
    "pairs",
    "The most frequent pairs, and whether they rest on a handful of accounts or on one copied text.",
    Partitioning.NONE,
    key=("rank",),
    columns=(
        define_count("rank", "1 has the most posts; ties go by name.", "pair_totals.posts", low=1),
        *PAIR,
        _POSTS,
        define_count("accounts", "Distinct authors of those posts.", "pair_posts.author_id", low=1),
        define_share("top_accounts_share", "The share of its three busiest accounts.", "pair_posts.author_id"),
        define_share("top_text_share", "The share of its most copied text.", "pair_posts.text_hash"),
        _RESTS_ON.derived_from(*_SUPPORT),
    ),
    deps=("pair_totals", "pair_posts"),
    settings=("top_pairs",),
    checks=(PAIR_ORDER,),
)

PAIR_VARIANCE = Table(
    "pair_variance",
    "pairs",
    "The most frequent pairs, ranked from lasting associations to passing events.",
    Partitioning.NONE,
    key=("hashtag_a", "hashtag_b"),
    columns=(
        *PAIR,
        define_count("posts", "Posts with both, on all days.", "pair_similarity.posts", low=1),
        define_count("active_days", "Days on which the pair has an edge.", "pair_similarity.day", low=1),
        Column(
            "direct_variance",
            "DOUBLE",
            "Population variance of its daily direct similarity.",
            low=0,
            sources=("pair_similarity.direct_sim",),
        ),
        Column(
            "indirect_variance",
            "DOUBLE",
            "The same for indirect similarity. This is the paper's ranking.",
            low=0,
            sources=("pair_similarity.indirect_sim",),
        ),
        Column(
            "relative_variance",
            "DOUBLE",
            "`indirect_variance` over the squared mean, so that large pairs do not rank high for their size alone.",
            nullable=True,
            low=0,
            sources=("pair_similarity.indirect_sim",),
        ),
        define_share(
            "busiest_week_share", "How much of its daily share of posts one week holds.", "pair_similarity.posts"
        ),
        _LABEL,
        _RESTS_ON,
    ),
    deps=("top_pairs", "pair_similarity", "days"),
    checks=(PAIR_ORDER,),
    preview_order="relative_variance",
    preview_columns=("hashtag_a", "hashtag_b", "posts", "relative_variance", "label"),
)

AFFINITY_SETS = Table(
    "affinity_sets",
    "pairs",
    "The nearest neighbours of the most used hashtags, over all days. `hashgraph related` gives any other, or a range.",
    Partitioning.NONE,
    key=("hashtag", "rank"),
    columns=(
        HASHTAG,
        define_count("rank", "1 is the most similar, by `ranking`.", "pair_totals.direct_sim", low=1),
        Column("neighbour", "VARCHAR", "The other hashtag's key.", sources=("pair_totals.hashtag_b",)),
        _POSTS.derived_from("pair_totals.posts"),
        *_MEAN_SCORES,
        _LABEL,
        _RESTS_ON.derived_from(*_SUPPORT),
    ),
    deps=("hashtags", "pair_totals", "pair_similarity", "pair_posts", "days"),
    settings=("affinity_hashtags", "neighbours", "ranking"),
    preview_order="posts desc, hashtag, rank",
)
