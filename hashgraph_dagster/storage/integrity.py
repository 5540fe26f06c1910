"""Finding stored files that are missing or damaged, and removing them so that a run replaces them."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.storage.atomic_io import compute_checksum, delete_file, get_file_size, retry_while_in_use
from hashgraph_dagster.storage.garbage import QUARANTINE_SUFFIX
from hashgraph_dagster.storage.partition_manifest import PartitionManifest
from hashgraph_dagster.storage.raw import get_file_path, lock_store, open_raw_store
from hashgraph_dagster.storage.raw_manifest import RowKind, find_outdated_copies, repair_manifest
from hashgraph_dagster.storage.raw_transaction import RawTransaction
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

ROW_NOUNS = {RowKind.POSTS: "posts", RowKind.REJECTS: "rejected records", RowKind.DELETIONS: "deletion notices"}


@dataclass(frozen=True)
class StoredFile:
    path: Path
    size: int | None
    checksum: str

    def find_problem(self, use_checksums: bool) -> str | None:
        if (size := get_file_size(self.path)) is None:
            return "missing"
        if size != self.size:
            return f"{size:,} bytes instead of {self.size:,}"
        return "wrong checksum" if use_checksums and compute_checksum(self.path) != self.checksum else None


def list_raw_files(warehouse: Warehouse) -> list[StoredFile]:
    files = open_raw_store(warehouse).manifest.files
    return [StoredFile(get_file_path(warehouse, file), file.size, file.checksum) for file in files]


def list_partition_files(manifest: PartitionManifest) -> list[StoredFile]:
    """Return the files of `manifest`, except those that are being replaced and so have two valid versions."""
    files = manifest.files.items()
    return [StoredFile(manifest.get_file_path(key), *versions[0]) for key, versions in files if len(versions) == 1]


def find_damage(warehouse: Warehouse, use_checksums: bool = False) -> dict[Path, str]:
    """Return what is wrong with each damaged file. Without `use_checksums`, no data file is opened."""
    manifests = [PartitionManifest(warehouse, table) for table in TABLES.values()]
    files = list_raw_files(warehouse) + [file for manifest in manifests for file in list_partition_files(manifest)]
    problems = {file.path: problem for file in files if (problem := file.find_problem(use_checksums))}
    return problems | {manifest.path: "unreadable" for manifest in manifests if manifest.is_unreadable}


def remove_damaged_files(warehouse: Warehouse, use_checksums: bool = False) -> None:
    """Delete damaged table files and quarantine damaged raw files, so that a run rebuilds or ingests them again."""
    if find_outdated_copies(warehouse) or _find_replaceable(list_raw_files(warehouse), use_checksums):
        with lock_store(warehouse):
            repair_manifest(warehouse)
            for path in _find_replaceable(list_raw_files(warehouse), use_checksums):
                retry_while_in_use(path.replace, path.with_name(path.name + QUARANTINE_SUFFIX))
    for manifest in (PartitionManifest(warehouse, table) for table in TABLES.values()):
        if manifest.is_unreadable or _find_replaceable(list_partition_files(manifest), use_checksums):
            with manifest.lock_for_update():  # It also waits for a build that is recording a new file.
                for path in _find_replaceable(list_partition_files(manifest), use_checksums):
                    delete_file(path)


def describe_lost_rows(warehouse: Warehouse) -> list[str]:
    """Return a message for the rows that are still missing from the raw store after ingestion."""
    raw = open_raw_store(warehouse)
    damaged = raw.find_damaged_files()
    paths = {segment_hash: record.path for record in raw.find_incomplete_records() for segment_hash in record.segments}
    lost = Counter[tuple[str, str, str]]()
    for file in damaged:
        rows = ROW_NOUNS[RowKind(file.kind)] + (f" of {file.partition_date}" if file.partition_date else "")
        for segment_hash, segment in file.segments.items():
            lost[rows, paths[segment_hash], str(get_file_path(warehouse, file))] += segment.row_count
    lines = [f"Lost {rows} from {path}: {count:,}, in {name}" for (rows, path, name), count in sorted(lost.items())]
    advice = (
        "The raw store has missing or damaged files, and their inputs are gone or have changed. Restore either and run "
        "again, or go on without these rows: `hashgraph verify --repair --discard-lost`."
    )
    return [advice, *lines] if lines else []


def discard_lost_rows(warehouse: Warehouse, con: DuckDBPyConnection) -> None:
    with lock_store(warehouse) as directory:
        transaction = RawTransaction(warehouse, con, directory)
        for record in transaction.manifest.records:
            lost = [segment_hash for segment_hash in record.segments if not transaction.is_readable(segment_hash)]
            counts = {
                kind: transaction.count_rows(transaction.get_segment_hashes(kind, [record]) & set(lost))
                for kind in RowKind
            }
            record.post_count -= counts[RowKind.POSTS]
            record.rejected_count -= counts[RowKind.REJECTS]
            record.deletion_count -= counts[RowKind.DELETIONS]
            record.segments = [segment_hash for segment_hash in record.segments if segment_hash not in lost]
        transaction.commit()


def _find_replaceable(files: list[StoredFile], use_checksums: bool) -> list[Path]:
    return [file.path for file in files if file.find_problem(use_checksums) not in (None, "missing")]
