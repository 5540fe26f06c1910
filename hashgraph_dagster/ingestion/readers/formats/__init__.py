"""The classes that declare an input format. The formats themselves are in `nested.py` and `flat.py`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from hashgraph_dagster.database import SQL_DIRECTORY, load_sql

Record = Mapping[str, Any]

# A format gives `author_id`, `created_at` and `text`, and any of these.
OPTIONAL_FIELDS = {
    "notice": "boolean",  # understood, but no post
    "restricted": "boolean",  # a post for a limited audience, which is a notice too
    "deleted_id": "varchar",  # the post that a notice says was deleted
    "deleted_author_id": "varchar",  # the account, likewise
    "id": "varchar",
    "platform_id": "boolean",  # whether `id` alone identifies the post; else its length decides
    "author_name": "varchar",
    "clock": "varchar",  # the time of day, where `created_at` is only the date
    "in_utc": "boolean",  # whether a time that names no zone is in UTC rather than in `timezone`
    "escaped": "boolean",  # whether the text has `&amp;` for `&`
    "marked_hashtags": "varchar[]",
    "is_repost": "boolean",
    "repost_flag": "double",  # 1 for a repost, unless the file shows that the column is a count
    "is_reply": "boolean",
    "is_quote": "boolean",
    "quoted_id": "varchar",
    "reply_to_id": "varchar",
    "local_id": "varchar",  # for replies and deletions that name a post by another id than `id`
    "local_reply_to_id": "varchar",
    "local_deleted_id": "varchar",
    "repost_of_id": "varchar",
    "repost_of_author_id": "varchar",
    "language": "varchar",
    "edited_at": "varchar",  # of an edit that keeps the post's id
    "revision_ids": "varchar[]",  # of all its revisions, where each edit gets a new and higher id
}


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    _: KW_ONLY
    true_fields: str = ""  # the fields that are true of all its records
    month_first: bool = False
    parameters: Mapping[str, str] = field(default_factory=dict)  # of its select

    @property
    def select(self) -> str:
        """Selects `source_location` and the fields from `entries`. A mere renaming needs no SQL file."""
        name = f"formats/{self.name.replace('-', '_')}"
        return load_sql(name) if (SQL_DIRECTORY / f"{name}.sql").exists() else "from entries"


@dataclass(frozen=True, eq=False)
class Nested(Format):
    """JSON as a platform or scraper writes it."""

    matches_record: Callable[[Record], bool]
    shape: Mapping[str, Any]  # as DuckDB's `from_json` takes it


@dataclass(frozen=True, eq=False)
class Flat(Format):
    """Named columns, in CSV, a workbook, Parquet or JSON. Case and punctuation of the names do not matter."""

    signature_columns: str  # the names that a header must all have
    fields: Mapping[str, str]  # each with the names it may have, best first
    first_row: re.Pattern[str] | None = None  # without a header: the first row's pattern, joined by tabs
    has_one_author: bool = False  # so its files need no column for `author_id`
