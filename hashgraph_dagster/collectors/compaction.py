"""Merging the small files of a day that has ended, so that a day leaves one file, one record and few data files.

The merged file is ingested like any other. Until the small files are removed, their posts are merely duplicates.
"""

import mmap
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.collectors.state import list_collector_names
from hashgraph_dagster.collectors.writer import FILE_SUFFIX, get_output_directory
from hashgraph_dagster.storage.atomic_io import compute_checksum, delete_file, publish_path, sync_path
from hashgraph_dagster.storage.raw import lock_store, open_raw_store
from hashgraph_dagster.storage.raw_transaction import RawTransaction
from hashgraph_dagster.storage.warehouse import Warehouse

DAY_PATTERN = f"{'[0-9]' * 4}-{'[0-9]' * 2}-{'[0-9]' * 2}"
FRAGMENT_PATTERN = f"{'[0-9]' * 6}-{'[0-9]' * 6}{FILE_SUFFIX}"
GRACE_PERIOD = timedelta(minutes=1)  # for a write that began before midnight


def is_fragment(warehouse: Warehouse, path: Path) -> bool:
    """Return whether `path` is one of the small files that collectors write."""
    return path.match(f"{DAY_PATTERN}/{FRAGMENT_PATTERN}") and path.is_relative_to(warehouse.inbox)


def merge_fragments(warehouse: Warehouse) -> None:
    """Write the merged file of each day that lacks one. A concatenation of gzip files is a gzip file."""
    with lock_store(warehouse):
        for merged_path, fragments in _iter_ended_days(warehouse):
            if len(fragments) > 1 and not merged_path.exists():
                temp_path = merged_path.with_name(f"{merged_path.name}.part")
                with temp_path.open("wb") as merged:
                    for path in fragments:
                        with path.open("rb") as fragment:
                            shutil.copyfileobj(fragment, merged)
                publish_path(temp_path, merged_path)
                sync_path(merged_path.parent)


def remove_merged_fragments(warehouse: Warehouse, con: DuckDBPyConnection) -> None:
    """Remove the files that an ingested merged file contains, from the raw store and then from the inbox."""
    with lock_store(warehouse) as temp_directory:
        redundant = [
            path
            for merged_path, fragments in _iter_ended_days(warehouse)
            if fragments and merged_path.exists() and _is_ingested(warehouse, merged_path)
            for path in _find_contained_files(merged_path, fragments)
        ]
        if not redundant:
            return
        content_hashes = set(map(compute_checksum, redundant))
        transaction = RawTransaction(warehouse, con, temp_directory)
        manifest = transaction.manifest
        manifest.records = [record for record in manifest.records if record.content_hash not in content_hashes]
        transaction.commit()
        for path in redundant:
            delete_file(path)
        for directory in {path.parent for path in redundant}:
            with suppress(OSError):  # It holds other files.
                directory.rmdir()


def _iter_ended_days(warehouse: Warehouse) -> Iterator[tuple[Path, list[Path]]]:
    """Yield the path of each day's merged file, and the day's small files."""
    today = f"{datetime.now(UTC) - GRACE_PERIOD:%Y-%m-%d}"
    for name in list_collector_names(warehouse):
        for directory in sorted(get_output_directory(warehouse, name).glob(DAY_PATTERN)):
            if directory.name < today:
                yield directory.with_name(directory.name + FILE_SUFFIX), sorted(directory.glob(FRAGMENT_PATTERN))


def _is_ingested(warehouse: Warehouse, path: Path) -> bool:
    content_hash = compute_checksum(path)
    return any(r.content_hash == content_hash and r.status == "read" for r in open_raw_store(warehouse).records)


def _find_contained_files(merged_path: Path, fragments: list[Path]) -> list[Path]:
    """A file may have been added or moved away since the merge, so the bytes are compared."""
    contained, offset = [], 0
    with merged_path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as merged:
        for path in fragments:
            content = path.read_bytes()
            if len(content) < len(merged) and (index := merged.find(content, offset)) >= 0:
                contained.append(path)
                offset = index + len(content)
    return contained
