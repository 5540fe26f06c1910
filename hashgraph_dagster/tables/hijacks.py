"""The results: episodes, each hashtag's verdict, and its days."""

from dataclasses import replace

from hashgraph_dagster.tables.common import DAY, HASHTAG, SCORE, WINDOW, WINDOW_ORDER, define_count, define_share
from hashgraph_dagster.tables.evidence import EPISODE_ID
from hashgraph_dagster.tables.model import Column, Partitioning, Table

_KIND = Column(
    "kind",
    "VARCHAR",
    "Several accounts on another subject, or many posts by one account or a few.",
    values=("takeover", "flood"),
)
_VERDICT = Column(
    "verdict", "VARCHAR", "`hijacked` where `q_value` is below `false_discovery_rate`.", values=("hijacked", "clean")
)
_Q_VALUE = define_share("q_value", "The false discovery rate of calling it and all above it.")
_REASON = Column("reason", "VARCHAR", "Why, or why not, in one sentence.")

HIJACK_EPISODES = Table(
    "hijack_episodes",
    "hijacks",
    "Each suspect stretch of a hashtag, also those under the threshold, with the reason.",
    Partitioning.NONE,
    key=("episode_id",),
    columns=(
        EPISODE_ID,
        HASHTAG,
        Column("window_start", "DATE", "Its first day."),
        Column("window_end", "DATE", "Its last day, inclusive."),
        _KIND,
        Column("score", "DOUBLE", "The log odds of a hijack, on one scale for both kinds."),
        _VERDICT.derived_from("cohort_episodes.q_value"),
        replace(_Q_VALUE, nullable=False),
        define_count("post_count", "The group's posts; for a takeover, an estimate.", "hijack_posts.post_id", low=1),
        define_count("repost_count", "The reposts among them.", "hijack_posts.is_repost"),
        define_count("account_count", "Their authors.", "hijack_accounts.author_id", low=1),
        define_count("newcomer_count", "The authors that had not used the hashtag before.", "hijack_accounts.newcomer"),
        define_count("window_post_count", "All posts with the hashtag in the window.", "hashtag_counts.posts", low=1),
        _REASON.derived_from("hijack_words.word"),
    ),
    deps=("cohort_episodes", "hashtag_counts", "hijack_posts", "hijack_words", "hijack_accounts"),
    settings=("false_discovery_rate",),
    checks=(WINDOW_ORDER,),
    preview_order="score desc, episode_id",
)

HIJACK_VERDICTS = Table(
    "hijack_verdicts",
    "hijacks",
    "The strongest episode, flagged ones first, of each popular hashtag and of every other that has an episode.",
    Partitioning.NONE,
    key=("hashtag",),
    columns=(
        HASHTAG,
        replace(_VERDICT, values=(*_VERDICT.values, "too_little_data")),
        SCORE,
        replace(_Q_VALUE, description=f"{_Q_VALUE.description} 1 if it was tested and has no episode."),
        *WINDOW,
        Column("foreign_posts", "BIGINT", "The episode's `post_count`.", True, sources=("hijack_episodes.post_count",)),
        Column("accounts", "BIGINT", "Their authors.", True, sources=("hijack_episodes.account_count",)),
        Column("trending", "BOOLEAN", "Whether the hashtag trends; null unless it is popular.", nullable=True),
        _REASON.derived_from("hijack_episodes.reason"),
        replace(EPISODE_ID, description="The strongest episode; null without one.", nullable=True),
        replace(_KIND, nullable=True),
    ),
    deps=("hijack_episodes", "hijack_scores", "trending_hashtags"),
    checks=(WINDOW_ORDER,),
    preview_order="score desc",
)

HIJACK_DAYS = Table(
    "hijack_days",
    "hijacks",
    "The share of foreign posts on each active day of each hashtag that has a score in `hijack_verdicts`.",
    Partitioning.NONE,
    key=("hashtag", "day"),
    columns=(
        HASHTAG,
        DAY,
        define_count("posts", "Posts with the hashtag.", "hashtag_counts.posts", low=1),
        define_share(
            "foreign_share", "The share of them in the group of any episode, flagged or not.", "hijack_posts.post_id"
        ),
        Column(
            "in_window",
            "BOOLEAN",
            "Whether the day is in the window of `hijack_verdicts`.",
            sources=("hijack_verdicts.window_start", "hijack_verdicts.window_end"),
        ),
        replace(EPISODE_ID, description="The strongest episode whose window has the day, if any.", nullable=True),
    ),
    deps=("hijack_verdicts", "hijack_episodes", "hijack_posts", "hashtag_counts"),
    preview_order="posts * foreign_share desc, hashtag, day",
)
