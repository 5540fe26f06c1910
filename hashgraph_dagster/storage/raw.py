"""Reading the raw store, which holds the only copy of each post's text.

Posts are filed under the date in their time stamp, whatever `timezone` is, so a change of zone needs no input file.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path

from hashgraph_dagster.database import connect_in_memory, quote_literal, read_parquet
from hashgraph_dagster.settings import READER_OPTIONS, Settings
from hashgraph_dagster.storage.atomic_io import compute_digest, list_file_sizes
from hashgraph_dagster.storage.raw_manifest import (
    DataFile,
    IngestionRecord,
    RowKind,
    parse_manifest,
    read_manifest_bytes,
)
from hashgraph_dagster.storage.warehouse import Warehouse

# The columns that a segment's hash covers.
CONTENT_COLUMNS = {
    RowKind.POSTS: {
        **{"id": "varchar", "platform_id": "boolean", "author_id": "varchar", "author_name": "varchar"},
        **{"time": "timestamp", "zoned": "boolean", "text": "varchar", "marked_hashtags": "varchar[]"},
        **dict.fromkeys(("kind", "reply_to_id", "repost_of_id", "repost_of_author_id", "language"), "varchar"),
        **{"edited_at": "timestamp", "replaced_ids": "varchar[]"},
    },
    RowKind.REJECTS: {"line": "bigint", **dict.fromkeys(("reason", "id", "author_id", "author_name"), "varchar")},
    RowKind.DELETIONS: {"mark": "varchar"},
}


def lock_store(warehouse: Warehouse) -> AbstractContextManager[Path]:
    """Hold this to change the raw store or the suppression list. It gives a temporary directory."""
    return warehouse.lock_temp_directory("ingestion")


def get_file_path(warehouse: Warehouse, file: DataFile) -> Path:
    return warehouse.raw / file.kind / file.name


def get_stored_columns(kind: RowKind) -> dict[str, str]:
    derived = {"content_id": "varchar", "read_at": "timestamptz"} if kind is RowKind.POSTS else {}
    return {"file_id": "bigint", "segment_hash": "varchar"} | CONTENT_COLUMNS[kind] | derived


def select_no_rows(kind: RowKind) -> str:
    columns = (f"null::{column_type} as {name}" for name, column_type in get_stored_columns(kind).items())
    return f"select {', '.join(columns)} limit 0"


def select_rows(kind: RowKind, paths: Iterable[Path], row_count: int | None = None) -> str:
    """Select the rows of some data files, each with its `file_row_number`."""
    if paths := sorted(paths):
        return decode_rows(kind, read_parquet(paths, row_count, with_row_numbers=True))
    return f"select *, 0::bigint as file_row_number from ({select_no_rows(kind)})"


def decode_rows(kind: RowKind, source: str) -> str:
    """Many inputs have one column for the author's id and handle. The handle is then stored as an empty string."""
    handle = "case when author_name = '' then author_id else author_name end"  # Older clients cannot load an `if()`.
    return f"select * replace ({handle} as author_name) from {source}" if kind is RowKind.POSTS else f"from {source}"


def get_adjacent_dates(dates: Iterable[str]) -> set[str]:
    """Return `dates` with the day before and the day after each."""
    return {str(date.fromisoformat(text) + timedelta(offset)) for text in dates for offset in (-1, 0, 1)}


def find_damaged_files(warehouse: Warehouse, files: Iterable[DataFile]) -> list[DataFile]:
    """Return those of `files` that are missing or have another size than the manifest records."""
    sizes = {str(kind): list_file_sizes(warehouse.raw / kind) for kind in RowKind}
    return [file for file in files if sizes[file.kind].get(file.name) != file.size]


class RawStore:
    """A snapshot of the store, with days in one time zone. It is shared between callers, so none may change it."""

    def __init__(self, warehouse: Warehouse, timezone: str, manifest_bytes: bytes) -> None:
        self.warehouse, self.timezone, self.manifest = warehouse, timezone, parse_manifest(manifest_bytes)

    @cached_property
    def records(self) -> list[IngestionRecord]:
        """One for each version of a file or member. A failure to read it again does not hide its posts."""
        ordered = sorted(self.manifest.records, key=lambda record: record.status == "read")
        visible = {(record.path, record.content_hash): record.id for record in ordered}
        return [record for record in self.manifest.records if visible[record.path, record.content_hash] == record.id]

    @cached_property
    def segment_files(self) -> dict[str, DataFile]:
        return {segment_hash: file for file in self.manifest.files for segment_hash in file.segments}

    @cached_property
    def days(self) -> dict[str, list[DataFile]]:
        """The files with posts of each day, in the order of days."""
        files = self.get_files(RowKind.POSTS)
        instants = {instant for file in files for segment in file.segments.values() for instant in segment.instants}
        local_days = _convert_to_days(instants, self.timezone)
        found = defaultdict(list)
        for file in files:
            days = {local_days[instant] for segment in file.segments.values() for instant in segment.instants}
            if any(segment.has_local_times for segment in file.segments.values()):
                days.add(str(file.partition_date))
            for day in days:
                found[day].append(file)
        return dict(sorted(found.items()))

    def has_other_options(self, settings: Settings) -> bool:
        """Return whether the reader options in `settings` have changed since the store was written."""
        return self.manifest.options not in (None, settings.get_values(READER_OPTIONS))

    def get_files(self, kind: RowKind) -> list[DataFile]:
        return [file for file in self.manifest.files if file.kind == kind]

    def count_posts(self, day: str) -> int:
        """An upper bound, since a file can span two days."""
        return sum(file.row_count for file in self.days[day])

    def count_unstored_copies(self) -> int:
        """Count the posts that were read but are not in `raw_posts`: superseded, or in a segment stored before."""
        uses = Counter(segment_hash for record in self.records for segment_hash in record.segments)
        return sum(record.superseded_count for record in self.records) + sum(
            segment.row_count * (uses[segment_hash] - 1)
            for file in self.get_files(RowKind.POSTS)
            for segment_hash, segment in file.segments.items()
        )

    def get_version(self, day: str | None = None) -> str:
        """It changes with the files of `day` or, without a day, when any input is read or loses rows."""
        if day:
            return compute_digest(sorted(file.id for file in self.days[day]))
        counts = [(r.id, r.record_count, r.superseded_count, r.error_message) for r in self.records]
        damaged = [file.id for file in self.find_damaged_files() if file.kind != RowKind.POSTS]
        return compute_digest([counts, damaged])

    def find_damaged_files(self) -> list[DataFile]:
        return find_damaged_files(self.warehouse, self.manifest.files)

    def find_lost_days(self) -> set[str]:
        """Return the days with posts in a damaged file."""
        damaged_ids = {file.id for file in self.find_damaged_files()}
        return {day for day, files in self.days.items() if any(file.id in damaged_ids for file in files)}

    def find_incomplete_records(self) -> list[IngestionRecord]:
        """Return the records with rows in a damaged file."""
        lost = {segment_hash for file in self.find_damaged_files() for segment_hash in file.segments}
        return [record for record in self.records if not lost.isdisjoint(record.segments)]

    def select_rows(self, kind: RowKind, days: Iterable[str] | None = None) -> str:
        """Select the rows of the intact files of `kind`, or only of those with posts of `days`."""
        candidates = self.get_files(kind) if days is None else [file for day in days for file in self.days[day]]
        files = {file.id: file for file in candidates}
        for file in find_damaged_files(self.warehouse, list(files.values())):
            del files[file.id]
        paths = [get_file_path(self.warehouse, file) for file in files.values()]
        return select_rows(kind, paths, sum(file.row_count for file in files.values()))


def open_raw_store(warehouse: Warehouse, timezone: str = "UTC") -> RawStore:
    return _create_snapshot(warehouse, timezone, read_manifest_bytes(warehouse))


# A run opens the store dozens of times, and it may list tens of thousands of inputs.
_create_snapshot = lru_cache(maxsize=4)(RawStore)


def _convert_to_days(instants: set[float], timezone: str) -> dict[float, str]:
    """Use DuckDB's zone data, as `raw_posts` does. The system's can differ, which would leave posts without a day."""
    if timezone == "UTC":  # The default needs no zone data, and so no connection.
        return {instant: datetime.fromtimestamp(instant, UTC).date().isoformat() for instant in instants}
    select = "select instant, timezone($1, to_timestamp(instant))::date::varchar from unnest($2::double[]) t(instant)"
    with connect_in_memory() as con:
        return dict(con.execute(select, [timezone, str(list(instants))]).fetchall())


def format_day_filter(days: Iterable[str]) -> str:
    """Return the SQL condition that `day` is one of `days`. Consecutive days give a range, which needs no join."""
    dates = sorted(set(map(date.fromisoformat, days)))
    if not dates:
        return "false"
    if len(dates) > (dates[-1] - dates[0]).days:
        return f"day between date '{dates[0]}' and date '{dates[-1]}'"
    return f"day in ({', '.join(f'date {quote_literal(day)}' for day in dates)})"
