"""Columns and checks that several tables share."""

from hashgraph_dagster.tables.model import Column, define_rule

DAY = Column("day", "DATE", "The calendar day, in `timezone`.")
POST_ID = Column("post_id", "VARCHAR", "The post's id, unique within its day.")
AUTHOR_ID = Column("author_id", "VARCHAR", "The account that posted.")
CREATED_AT = Column("created_at", "TIMESTAMPTZ", "When it was posted.")
TEXT_HASH = Column(
    "text_hash",
    "UINTEGER",
    "Equal for copies, whatever their links and mentions; null with one hashtag.",
    nullable=True,
)
HASHTAG = Column("hashtag", "VARCHAR", "The hashtag's key: no `#`, and case and width folded.")
PAIR = (
    Column("hashtag_a", "VARCHAR", "The key that comes first by code point."),
    Column("hashtag_b", "VARCHAR", "The other key."),
)
EDGES = ("pair_counts.hashtag_a", "pair_counts.hashtag_b")
PAIR_ORDER = define_rule(
    "pair_order",
    "`hashtag_a` comes before `hashtag_b`.",
    "hashtag_a < hashtag_b",
    "'hashtag_a is not less than hashtag_b'",
)

POST_FIELDS = (
    AUTHOR_ID,
    Column("author_name", "VARCHAR", "The account's handle, where the input has one.", nullable=True),
    CREATED_AT,
    Column("text", "VARCHAR", "The longest form of its text; for a repost, the original's."),
    Column("marked_hashtags", "VARCHAR[]", "Hashtags from the platform's mark-up; null without any.", nullable=True),
    Column("kind", "VARCHAR", "What sort of post it is.", values=("post", "reply", "quote", "repost")),
    Column("reply_to_id", "VARCHAR", "The post it answers.", nullable=True),
    Column("repost_of_id", "VARCHAR", "The post it repeats.", nullable=True),
    Column("repost_of_author_id", "VARCHAR", "The author of the post it repeats.", nullable=True),
    Column("language", "VARCHAR", "Its language, as the input gives it.", nullable=True),
)

# How `raw_posts` and `posts` index the raw store.
TIME_RANGE = (
    DAY,
    Column("file_id", "BIGINT", "A data file of the raw store."),
    Column("zoned", "BOOLEAN", "Whether the range is of its times in UTC, or of those without a zone."),
    Column("first_time", "TIMESTAMP", "The first of those times that belongs to the day."),
    Column("last_time", "TIMESTAMP", "The last."),
    Column("utc_offset_us", "BIGINT", "By how many microseconds those times are ahead of UTC."),
)


def define_count(name: str, description: str, *sources: str, low: int = 0) -> Column:
    return Column(name, "BIGINT", description, low=low, sources=sources)


def define_share(name: str, description: str, *sources: str) -> Column:
    return Column(name, "DOUBLE", description, nullable=True, low=0, high=1, sources=sources)


def define_scores(*sources: str) -> tuple[Column, Column]:
    return (
        Column("direct_sim", "DOUBLE", "From how often the two share a post.", low=0, sources=sources),
        Column("indirect_sim", "DOUBLE", "From the neighbours that the two share.", low=0, sources=sources),
    )


METHOD = Column("method", "VARCHAR", "The detector, such as `nmf_hotelling`, `log_ratio_terms` or `log_ratio_users`.")
SCORE = Column("score", "DOUBLE", "Higher is more suspect; null with too little data.", nullable=True)
P_VALUE = define_share("p_value", "Corrected for the number of windows; null for a method without a test.")
WINDOW = (
    Column("window_start", "DATE", "The first day of the most suspect stretch.", nullable=True),
    Column("window_end", "DATE", "Its last day, inclusive.", nullable=True),
)
WINDOW_ORDER = define_rule(
    "window_order",
    "A window does not end before it starts.",
    "window_start <= window_end",
    "format('window_start {} is after window_end {}', window_start, window_end)",
)
