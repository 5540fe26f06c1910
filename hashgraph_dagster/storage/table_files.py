"""Replacing and deleting partitions in a table's Parquet files.

A partition has a file of its own, except that the small days of a month share one: a file costs more to write, to
open and to store than the rows of such a day.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import copy_to_parquet, read_parquet
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.atomic_io import delete_file, publish_path
from hashgraph_dagster.storage.partition_manifest import UNFINISHED, FileVersion, PartitionManifest, Records
from hashgraph_dagster.storage.raw import RawStore, format_day_filter
from hashgraph_dagster.tables import Table

# Building one small day copies the other days of its month, so this bounds the extra work.
MAX_SMALL_DAY_POSTS = 2_000
MONTH_KEY_LENGTH = len("2021-03")


def choose_file_key(table: Table, key: str, raw: RawStore) -> str:
    """Return the key of the file that partition `key` goes into if it is built now."""
    return key[:MONTH_KEY_LENGTH] if table.is_daily and raw.count_posts(key) <= MAX_SMALL_DAY_POSTS else key


def is_month_file(table: Table, file_key: str) -> bool:
    return table.is_daily and len(file_key) == MONTH_KEY_LENGTH


def format_file_key(file_keys: Mapping[str, str]) -> str:
    """Return the SQL expression that gives a row's file key, for the file key of each day in `file_keys`."""
    large_days = [day for day, file_key in file_keys.items() if day == file_key]
    return f"if({format_day_filter(large_days)}, day::varchar, left(day::varchar, {MONTH_KEY_LENGTH}))"


def find_interrupted_files(manifest: PartitionManifest) -> set[str]:
    """Return the keys of the month files that were being replaced, and so may hold days that have no record."""
    return {key for key, versions in manifest.files.items() if len(versions) > 1 and is_month_file(manifest.table, key)}


@contextmanager
def publish_partitions(
    con: DuckDBPyConnection, manifest: PartitionManifest, passed: Records, failed: Records, paths: Mapping[str, Path]
) -> Iterator[None]:
    """Move the rows of `passed` from the staged `paths`, by file key, into the table. Record all partitions on exit.

    Until then the replaced partitions are marked as unfinished, so that after a crash no record is taken for the new
    rows' provenance.
    """
    with manifest.lock_for_update() as temp_directory:
        previous = manifest.published
        moved_keys = {key for key, record in passed.items() if previous.get(key, record).file_key != record.file_key}
        _delete_partitions(con, manifest, moved_keys, temp_directory)
        kept_keys = _group_by_file({key: record for key, record in manifest.published.items() if key not in passed})
        failed_keys, new_paths = _group_by_file(failed), {}
        for file_key, keys in _group_by_file(passed).items():
            new_paths[file_key] = paths[file_key]
            if file_key in kept_keys or file_key in failed_keys:
                days_by_path = {paths[file_key]: keys}
                if file_key in kept_keys:
                    _require_checksum(manifest, file_key)
                    days_by_path[manifest.get_file_path(file_key)] = kept_keys[file_key]
                new_paths[file_key] = _copy_days(con, manifest.table, days_by_path, temp_directory / file_key)
        for key in manifest.published.keys() & passed:
            record = manifest.published[key]
            manifest.published[key] = replace(record, provenance=replace(record.provenance, code=UNFINISHED))
        _replace_files(manifest, new_paths)
        yield
        manifest.published |= passed
        manifest.failed = {key: record for key, record in manifest.failed.items() if key not in passed} | failed


def retain_partitions(con: DuckDBPyConnection, manifest: PartitionManifest, keys: Collection[str]) -> None:
    """Delete all records and rows except those of the partitions `keys`."""
    with manifest.lock_for_update() as temp_directory:
        manifest.failed = {key: record for key, record in manifest.failed.items() if key in keys}
        _delete_partitions(con, manifest, manifest.published.keys() - keys, temp_directory)


def _delete_partitions(
    con: DuckDBPyConnection, manifest: PartitionManifest, keys: Collection[str], temp_directory: Path
) -> None:
    changed_files = {manifest.published.pop(key).file_key for key in manifest.published.keys() & keys}
    kept_keys, new_paths = _group_by_file(manifest.published), {}
    for file_key in sorted((changed_files | find_interrupted_files(manifest)) & kept_keys.keys()):
        if _matches_checksum(manifest, file_key):
            days_by_path = {manifest.get_file_path(file_key): kept_keys[file_key]}
            new_paths[file_key] = _copy_days(con, manifest.table, days_by_path, temp_directory / file_key)
        else:  # An erasure must not fail for a file that can be rebuilt.
            for key in kept_keys.pop(file_key):
                del manifest.published[key]
    if unused_files := manifest.list_file_keys() - kept_keys.keys():
        manifest.save_file()
    for file_key in sorted(unused_files):
        delete_file(manifest.get_file_path(file_key))
    _replace_files(manifest, new_paths)


def _replace_files(manifest: PartitionManifest, paths: Mapping[str, Path]) -> None:
    """Rename `paths` into the table. The saved manifest accepts both versions of a file until it is saved again."""
    versions = {file_key: FileVersion.from_path(path) for file_key, path in paths.items()}
    if replaced_files := manifest.files.keys() & paths:
        manifest.files |= {file_key: (*manifest.files[file_key], versions[file_key]) for file_key in replaced_files}
        manifest.save_file()
    for file_key, path in paths.items():
        publish_path(path, manifest.get_file_path(file_key))
        manifest.files[file_key] = (versions[file_key],)


def _copy_days(con: DuckDBPyConnection, table: Table, days_by_path: Mapping[Path, list[str]], target: Path) -> Path:
    """Write the given days of each file to `target`. A file of an earlier release may have other columns."""
    selects = [f"from {read_parquet([path])} where {format_day_filter(days)}" for path, days in days_by_path.items()]
    rows = " union all by name ".join(f"({select})" for select in [table.storage.select_empty(), *selects])
    order = ", ".join(table.storage.key) or "day"
    con.execute(copy_to_parquet(f"{table.storage.select_typed(f'({rows})')} order by {order}", target))
    return target


def _matches_checksum(manifest: PartitionManifest, file_key: str) -> bool:
    return FileVersion.from_path(manifest.get_file_path(file_key)) in manifest.files[file_key]


def _require_checksum(manifest: PartitionManifest, file_key: str) -> None:
    """A copy of damaged rows would get a valid checksum."""
    if not _matches_checksum(manifest, file_key):
        path = manifest.get_file_path(file_key)
        raise HashgraphError(f"{path} does not match its checksum. Run `hashgraph verify --repair`.")


def _group_by_file(records: Records) -> dict[str, list[str]]:
    keys_by_file = defaultdict(list)
    for key, record in records.items():
        keys_by_file[record.file_key].append(key)
    return keys_by_file
