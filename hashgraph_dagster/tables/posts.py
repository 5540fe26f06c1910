"""Posts, their hashtags, and how complete each day is."""

from hashgraph_dagster.tables.common import (
    AUTHOR_ID,
    CREATED_AT,
    DAY,
    HASHTAG,
    POST_FIELDS,
    POST_ID,
    TEXT_HASH,
    TIME_RANGE,
    define_count,
    define_share,
)
from hashgraph_dagster.tables.model import RAW_ROWS, Check, Column, Partitioning, Table, define_rule

_MARKS = ("posts.text", "posts.marked_hashtags")
_DAY_COUNTS = """(select day, count(*) as raw_count from raw_posts group by day)
    left join omitted_post_counts using (day)
    left join (select day, count(*) as post_count from staged group by day) using (day)"""

OMITTED_POST_COUNTS = Table(
    "omitted_post_counts",
    "posts",
    "How many rows of `raw_posts` are not in `posts`, and why.",
    Partitioning.DAY,
    key=("day",),
    columns=(
        DAY,
        define_count("duplicate_count", "Copies of a post beyond the first.", "raw_posts.id", "raw_posts.text"),
        define_count(
            "excluded_count",
            "Distinct posts left out by `count_reposts` or `blocked_authors`.",
            "raw_posts.kind",
            "raw_posts.author_id",
            "raw_posts.author_name",
        ),
    ),
    deps=("raw_posts",),
    settings=("count_reposts", "blocked_authors"),
)

POSTS = Table(
    "posts",
    "posts",
    "Each distinct post.",
    Partitioning.DAY,
    key=("day", "post_id"),
    columns=(
        DAY,
        POST_ID.derived_from("raw_posts.id", "raw_posts.author_id", "raw_posts.created_at", "raw_posts.text"),
        *POST_FIELDS,
    ),
    deps=("raw_posts", "omitted_post_counts"),
    settings=("count_reposts", "blocked_authors"),
    checks=(
        Check(
            "day_books",
            "raw posts = posts + duplicates + excluded.",
            "raw_count is distinct from coalesce(post_count, 0) + duplicate_count + excluded_count",
            "format('{} raw posts, but {} posts, {} duplicates and {} excluded', "
            "raw_count, coalesce(post_count, 0), duplicate_count, excluded_count)",
            high=0,
            rows=_DAY_COUNTS,
        ),
    ),
    preview_order="created_at",
    preview_columns=("author_id", "created_at", "text"),
    stored_columns=(
        *TIME_RANGE,
        Column("file_row_number", "BIGINT", "In place of a range: a row of the file that is an exception."),
        Column("post_id", "VARCHAR", "That row's id, or null if it is omitted."),
    ),
    view_deps=(RAW_ROWS,),
)

POST_HASHTAGS = Table(
    "post_hashtags",
    "posts",
    "Each hashtag of each post, once.",
    Partitioning.DAY,
    key=("day", "post_id", "hashtag"),
    columns=(
        DAY,
        POST_ID,
        AUTHOR_ID,
        HASHTAG.derived_from(*_MARKS),
        Column("spelling", "VARCHAR", "How the post first spells it.", sources=_MARKS),
        Column("position", "INTEGER", "Its position among the post's hashtags, from 1.", low=1, sources=_MARKS),
        Column("hashtags_in_post", "INTEGER", "How many distinct hashtags the post has.", low=1, sources=_MARKS),
        CREATED_AT,
        TEXT_HASH.derived_from("posts.text"),
    ),
    deps=("posts",),
    settings=("blocked_hashtags",),
)

DAILY_TOTALS = Table(
    "daily_totals",
    "coverage",
    "How many posts each day has.",
    Partitioning.DAY,
    key=("day",),
    columns=(
        DAY,
        define_count("posts", "Distinct posts.", "posts.post_id"),
        define_count("tagged_posts", "Posts with a hashtag.", "post_hashtags.position"),
        define_count("stuffed_posts", "Posts with too many hashtags to make pairs.", "post_hashtags.hashtags_in_post"),
    ),
    deps=("posts", "post_hashtags"),
    settings=("max_hashtags_per_post",),
    checks=(
        Check(
            "stuffed_posts",
            "No post is over `max_hashtags_per_post`.",
            "stuffed_posts",
            "format('{:,} of {:,} posts have more hashtags than max_hashtags_per_post', stuffed_posts, posts)",
            high=0,
            blocking=False,
        ),
    ),
    plotted_columns=("posts", "tagged_posts"),
)

_VOLUME_MESSAGE = "format('{:,} posts, usually {:,}', posts, usual_posts::bigint)"

DAILY_HEALTH = Table(
    "daily_health",
    "coverage",
    "Each day beside the 14 earlier days with data, to show outages and changes in how posts were collected.",
    Partitioning.DAY,
    key=("day",),
    columns=(
        DAY,
        define_count("posts", "Distinct posts.", low=1),
        Column("usual_posts", "DOUBLE", "Their median on the earlier days.", True, sources=("daily_totals.posts",)),
        define_share("tagged_share", "The share of posts with a hashtag.", "daily_totals.tagged_posts"),
        define_share("usual_tagged_share", "Its median on the earlier days.", "daily_totals.tagged_posts"),
        Column("partial", "BOOLEAN", "Under a quarter of the usual posts.", sources=("daily_totals.posts",)),
        define_count("gap_before", "Days without any post just before this one.", "daily_totals.day"),
    ),
    deps=("daily_totals",),
    count_lookback_days=lambda _: 14,
    checks=(
        Check(
            "gap",
            "The day before has posts.",
            "gap_before",
            "'No posts on ' || (day - gap_before::integer) || if(gap_before > 1, ' to ' || (day - 1), '')",
            high=0,
            blocking=False,
        ),
        define_rule(
            "partial_day",
            "The day has at least a quarter of the usual posts.",
            "not partial",
            _VOLUME_MESSAGE,
            blocking=False,
        ),
        Check(
            "volume_change",
            "The day has between a third of and three times the usual posts, give or take 30.",
            "(posts + 30) / (usual_posts + 30)",
            _VOLUME_MESSAGE,
            low=1 / 3,
            high=3,
            blocking=False,
        ),
        Check(
            "tagged_share_change",
            "On a day of 100 posts or more, the share with hashtags is within 0.2 of the usual.",
            "case when posts >= 100 then abs(tagged_share - usual_tagged_share) end",
            "format('{:.0f}% of posts have a hashtag, usually {:.0f}%', 100 * tagged_share, 100 * usual_tagged_share)",
            high=0.2,
            blocking=False,
        ),
    ),
    plotted_columns=("tagged_share",),
)

DAYS = Table(
    "days",
    "coverage",
    "Every calendar day from the first post to the last, and whether its data is complete.",
    Partitioning.NONE,
    key=("day",),
    columns=(
        DAY,
        Column("posts", "BIGINT", "Distinct posts; null on a gap.", nullable=True, low=1),
        Column(
            "status",
            "VARCHAR",
            "Labels, trending and verdicts use complete days only.",
            values=("complete", "partial", "gap"),
            sources=("daily_health.partial", "daily_health.day"),
        ),
        Column(
            "missing_hours",
            "DOUBLE",
            "The time that a collector missed and could not replay. An hour or more makes the day partial.",
            low=0,
            sources=("daily_health.day",),
        ),
    ),
    deps=("daily_health",),
    settings=("timezone",),
    reads_outages=True,
    preview_order="status = 'complete', day",
)
