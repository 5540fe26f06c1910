"""The `cohort` detector: daily profiles, daily tests, and the episodes that they add up to."""

from hashgraph_dagster.tables.common import DAY, HASHTAG, POST_ID, WINDOW_ORDER, define_count, define_share
from hashgraph_dagster.tables.model import Column, Partitioning, PretrainedModel, Table

EMBEDDING_MODEL = PretrainedModel(
    "minishlab/potion-multilingual-128M",
    revision="73908c3438cf03b6a01bcb9611d62b23d0726f08",
    checksums={
        "model.safetensors": "14b5eb39cb4ce5666da8ad1f3dc6be4346e9b2d601c073302fa0a31bf7943397",
        "tokenizer.json": "19f1909063da3cfe3bd83a782381f040dccea475f4816de11116444a73e1b6a1",
    },
)

_PROFILE = ("post_profiles.tokens", "post_profiles.author_hash", "post_profiles.hashtag_hashes")
_POST_LIST = "STRUCT(day DATE, post_id VARCHAR, probability DOUBLE)[]"
_KIND = Column("kind", "VARCHAR", "By several accounts, or by one or a few.", values=("takeover", "flood"))
_WINDOW_START = Column("window_start", "DATE", "The first day of the group's posts.")
_SCORE = Column("score", "DOUBLE", "The log odds of a hijack, on one scale for both kinds.")
_Q_VALUE = Column(
    "q_value", "DOUBLE", "At most this share of the calls at this score and above are false.", low=0, high=1
)
_GROUP_POSTS = Column("group_posts", _POST_LIST, "All posts of the group, with their probability of being in it.")
_BASELINE_POSTS = Column("baseline_posts", _POST_LIST, "A spread of the earlier posts that it was compared with.")

POST_PROFILES = Table(
    "post_profiles",
    "cohort",
    "Up to 500 posts of each hashtag on each day, as numbers. Later days read these and never the text.",
    Partitioning.DAY,
    key=("day", "post_id"),
    columns=(
        DAY,
        POST_ID,
        Column(
            "samples",
            "STRUCT(hashtag VARCHAR, rank SMALLINT)[]",
            "Its rank in each sample that it is in. The empty hashtag is the sample of all tagged posts.",
            sources=("post_hashtags.hashtag",),
        ),
        Column("author_hash", "BIGINT", "A hash of its author's id.", sources=("posts.author_id",)),
        Column("hashtag_hashes", "INTEGER[]", "Hashes of the hashtags in its text.", sources=("posts.text",)),
        Column("tokens", "INTEGER[]", "Its distinct tokens in the embedding model, sorted.", sources=("posts.text",)),
    ),
    deps=("post_hashtags", "posts"),
    settings=("embedding_model_directory",),
    model=EMBEDDING_MODEL,
)

COHORT_WINDOWS = Table(
    "cohort_windows",
    "cohort",
    "For each hashtag tested on a day, its most suspect group among the windows that end on that day.",
    Partitioning.DAY,
    key=("day", "hashtag", "kind"),
    columns=(
        DAY,
        Column(HASHTAG.name, HASHTAG.type, HASHTAG.description, sources=("hashtag_counts.hashtag",)),
        _KIND.derived_from(*_PROFILE),
        Column(
            "test",
            "VARCHAR",
            "The test that found the group. Only subject tests are calibrated on the corpus.",
            values=("subject", "repetition"),
            sources=_PROFILE,
        ),
        _WINDOW_START.derived_from("post_profiles.day"),
        Column("raw_score", "DOUBLE", "The score before calibration on the corpus.", sources=_PROFILE),
        _SCORE.derived_from(*_PROFILE),
        define_share("p_value", "The chance that an ordinary day of an ordinary hashtag scores as high.", *_PROFILE),
        _Q_VALUE.derived_from(*_PROFILE),
        define_count("post_count", "Posts in the group; 0 unless it is a suspect.", "post_profiles.post_id"),
        _GROUP_POSTS.derived_from("post_profiles.post_id"),
        _BASELINE_POSTS.derived_from("post_profiles.post_id"),
    ),
    deps=("hashtag_counts", "post_profiles", "post_hashtags", "posts"),
    same_day_deps=("post_hashtags", "posts"),
    count_lookback_days=lambda _: 90,
    is_recursive=True,
    settings=("embedding_model_directory",),
    model=EMBEDDING_MODEL,
    preview_order="score desc, hashtag",
)

COHORT_EPISODES = Table(
    "cohort_episodes",
    "cohort",
    "The suspect windows, merged into episodes, with the ids of their posts.",
    Partitioning.NONE,
    key=("episode_id",),
    columns=(
        Column(
            "episode_id",
            "VARCHAR",
            "The same in every build, and as the episode grows.",
            sources=("cohort_windows.hashtag", "cohort_windows.kind", "cohort_windows.window_start"),
        ),
        HASHTAG,
        _KIND,
        _WINDOW_START,
        Column("window_end", "DATE", "The last day of the group's posts, inclusive.", sources=("cohort_windows.day",)),
        _SCORE,
        _Q_VALUE,
        _GROUP_POSTS,
        _BASELINE_POSTS,
    ),
    deps=("cohort_windows",),
    checks=(WINDOW_ORDER,),
    preview_order="score desc, hashtag",
)
