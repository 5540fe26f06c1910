"""The evidence on each episode, whatever its verdict."""

from hashgraph_dagster.tables.common import AUTHOR_ID, DAY, HASHTAG, POST_ID, define_count, define_share
from hashgraph_dagster.tables.model import Column, Partitioning, Table

EPISODE_ID = Column("episode_id", "VARCHAR", "The episode's id, the same in every build from the same posts.")
_SIDE = Column("side", "VARCHAR", "The episode's group, or the hashtag's earlier posts.", values=("group", "usual"))
_NAME = Column("author_name", "VARCHAR", "The account's handle, where the input has one.", nullable=True)
_MEMBERS = ("cohort_episodes.group_posts", "cohort_episodes.baseline_posts")
_WORDS = "hijack_posts.text"

HIJACK_POSTS = Table(
    "hijack_posts",
    "evidence",
    "All posts of each episode's group, and up to about 60 usual posts from before it to compare them with.",
    Partitioning.NONE,
    key=("hashtag", "episode_id", "side", "rank"),
    columns=(
        HASHTAG,
        _SIDE.derived_from(*_MEMBERS),
        define_count("rank", "1 is the clearest case of its side.", *_MEMBERS, low=1),
        DAY,
        POST_ID,
        AUTHOR_ID,
        _NAME,
        Column("text", "VARCHAR", "The post's text; null if it, or the original of a repost, was deleted.", True),
        define_share("chance", "The estimated probability that it belongs to the group.", *_MEMBERS),
        EPISODE_ID,
        Column(
            "is_repost",
            "BOOLEAN",
            "The input marks it as a repost, or its text starts with `RT @`.",
            sources=("posts.kind", "posts.text"),
        ),
    ),
    deps=("cohort_episodes", "posts", "source_files"),
    preview_order="side, rank, chance desc, episode_id",
)

HIJACK_WORDS = Table(
    "hijack_words",
    "evidence",
    "The ten words and ten hashtags that most set each side of an episode apart, in up to 100 posts of each side.",
    Partitioning.NONE,
    key=("hashtag", "episode_id", "side", "is_hashtag", "rank"),
    columns=(
        HASHTAG,
        _SIDE,
        Column(
            "is_hashtag", "BOOLEAN", "On the group's side, these are the hashtags it brings along.", sources=(_WORDS,)
        ),
        define_count("rank", "1 is the most telling.", _WORDS, low=1),
        Column("word", "VARCHAR", "Folded, and no stop word; a hashtag has its `#`.", sources=(_WORDS,)),
        define_share("group_share", "The share of the group's posts with it.", _WORDS),
        define_share("usual_share", "The share of usual posts with it.", _WORDS),
        EPISODE_ID,
    ),
    deps=("hijack_posts",),
    preview_order="side, rank, hashtag, episode_id, is_hashtag",
)

HIJACK_ACCOUNTS = Table(
    "hijack_accounts",
    "evidence",
    "All accounts behind each episode's group, and how new they are.",
    Partitioning.NONE,
    key=("hashtag", "episode_id", "author_id"),
    columns=(
        HASHTAG.derived_from("hijack_posts.hashtag"),
        AUTHOR_ID.derived_from("hijack_posts.author_id"),
        _NAME.derived_from("hijack_posts.author_name"),
        define_count("posts", "Its posts in the group.", "hijack_posts.post_id", low=1),
        Column("first_day", "DATE", "Its first day anywhere in the data.", sources=("posts.day",)),
        Column("first_day_here", "DATE", "Its first day with this hashtag.", sources=("post_hashtags.day",)),
        Column("newcomer", "BOOLEAN", "It had not used the hashtag before the window.", sources=("post_hashtags.day",)),
        EPISODE_ID,
        define_count("repost_count", "The reposts among `posts`.", "hijack_posts.is_repost"),
    ),
    deps=("hijack_posts", "cohort_episodes", "posts", "post_hashtags"),
    preview_order="posts desc, episode_id, author_id",
)
