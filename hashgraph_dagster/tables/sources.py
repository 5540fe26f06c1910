"""The input files, their rejected records, and their posts before de-duplication."""

from hashgraph_dagster.tables.common import DAY, POST_FIELDS, TIME_RANGE, define_count
from hashgraph_dagster.tables.model import RAW_ROWS, Check, Column, Partitioning, Table, define_rule

_LATEST = "(from staged qualify read_at = max(read_at) over ())"
# The members of an archive count as later versions of it.
_UNRESOLVED = """(
    from staged as failed where status = 'failed' and not exists (
        from staged as later where later.read_at > failed.read_at and starts_with(later.path || '/', failed.path || '/')
    )
)"""

SOURCE_FILES = Table(
    "source_files",
    "sources",
    "Each file that was read, and what became of its records. Building this reads new and changed input files.",
    Partitioning.NONE,
    key=("path", "content"),
    columns=(
        Column("path", "VARCHAR", "Where the file was when it was read; in an archive, `a.zip/member`."),
        Column(
            "content", "VARCHAR", "A hash of its bytes, or of its archive's. A file is known by this, not by its name."
        ),
        Column("format", "VARCHAR", "The format it was recognised as.", nullable=True),
        Column("status", "VARCHAR", "`skipped` is a file that holds no posts.", values=("read", "skipped", "failed")),
        Column("problem", "VARCHAR", "Why it was skipped or failed.", nullable=True),
        define_count("records", "Lines, rows or entries of pages; empty ones do not count."),
        define_count("posts", "Records that are posts, before de-duplication."),
        define_count("notices", "Records that are understood but hold no post, such as deletions."),
        define_count("rejected", "Records that were set aside."),
        define_count("deletions", "Those of the notices that say a post or an account was deleted."),
        define_count("forgotten", "Records that were erased or kept out. The other counts leave them out."),
        Column("read_at", "TIMESTAMPTZ", "When it was read."),
        define_count("superseded", "Those of the posts that a newer version of the file, or an edit, has replaced."),
        Column("encoding", "VARCHAR", "The encoding that a text file was decoded from.", nullable=True),
        Column("warning", "VARCHAR", "Why it may have been misread.", nullable=True),
    ),
    checks=(
        define_rule(
            "file_books",
            "records = posts + notices + rejected.",
            "records = posts + notices + rejected",
            "format('{} has {} records, but {} are accounted for', path, records, posts + notices + rejected)",
        ),
        define_rule(
            "usable",
            "Each file could be used, or a later version of it could.",
            "status != 'failed'",
            "format('{} could not be used: {}', path, rtrim(problem, '.'))",
            _UNRESOLVED,
            blocking=False,
        ),
        define_rule(
            "suspected_misread",
            "Each of the latest files gives hashtags if its text has them, and is not mostly duplicates.",
            "warning is null",
            "format('{}: {}', path, warning)",
            _LATEST,
            blocking=False,
        ),
        Check(
            "reject_rate",
            "At most 5% of the records of each of the latest files are set aside.",
            "rejected / nullif(records, 0)",
            "format('{:,} of the {:,} records of {} were set aside', rejected, records, path)",
            high=0.05,
            rows=_LATEST,
            blocking=False,
        ),
    ),
    settings=("honour_deletions",),
    preview_order="status = 'read', read_at desc, path",
    preview_columns=("path", "status", "posts", "rejected", "problem"),
)

REJECTED_RECORDS = Table(
    "rejected_records",
    "sources",
    "Each record that was set aside, with its line and the reason.",
    Partitioning.NONE,
    key=(),
    columns=(
        Column("path", "VARCHAR", "The file."),
        define_count("line", "The line where the record starts; in Parquet, its row.", low=1),
        Column("reason", "VARCHAR", "What is wrong with it."),
    ),
    deps=("source_files",),
    preview_order="path, line",
)

RAW_POSTS = Table(
    "raw_posts",
    "sources",
    "Posts as they were read, less those that were corrected or edited, and before de-duplication and blocking.",
    Partitioning.DAY,
    key=(),
    columns=(
        DAY,
        Column(
            "id", "VARCHAR", "The id in the input; null if there is none or a spreadsheet ruined it.", nullable=True
        ),
        Column("platform_id", "BOOLEAN", "Whether `id` alone identifies the post."),
        *POST_FIELDS,
        Column("read_at", "TIMESTAMPTZ", "When it was read."),
    ),
    deps=("source_files",),
    settings=("timezone",),
    checks=(
        define_rule(
            "late_data",
            "No posts were added to a known day more than a day after it ended.",
            "last_read = first_read or last_read < day + 2",
            "format('Posts were added on {}', last_read::date)",
            rows="(select day, min(read_at) as first_read, max(read_at) as last_read from staged group by day)",
            blocking=False,
        ),
    ),
    preview_order="created_at",
    preview_columns=("author_id", "created_at", "text"),
    stored_columns=TIME_RANGE,
    view_deps=(RAW_ROWS,),
)
