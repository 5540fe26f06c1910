"""Migrating a warehouse from format version 1 in place.

The new files are made in a temporary directory, and the format marker commits them. Before that a kill changes
nothing, and after it the next command resumes moving them.
"""

import shutil
from pathlib import Path
from typing import Any

import duckdb

from hashgraph_dagster.database import (
    configure_connection,
    connect_in_memory,
    load_sql,
    write_partitions,
)
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.settings import READER_OPTIONS
from hashgraph_dagster.storage import catalog, corrections
from hashgraph_dagster.storage.atomic_io import (
    delete_file,
    publish_path,
    read_cache,
    read_json,
    retry_while_in_use,
    sync_path,
    write_json,
)
from hashgraph_dagster.storage.format_1 import convert_raw_store, has_parquet_footer
from hashgraph_dagster.storage.garbage import QUARANTINE_SUFFIX
from hashgraph_dagster.storage.partition_manifest import FileVersion, PartitionManifest, PartitionRecord, Provenance
from hashgraph_dagster.storage.raw import format_day_filter, open_raw_store
from hashgraph_dagster.storage.raw_manifest import RowKind, get_manifest_paths
from hashgraph_dagster.storage.raw_transaction import RawTransaction
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.views import index_raw_store
from hashgraph_dagster.storage.warehouse import FORMAT_FILE, FORMAT_VERSION, MIGRATING, Warehouse
from hashgraph_dagster.tables import TABLES

STAGED = "migration"
INDEXED_TABLES = {"raw_posts": "from raw_index", "posts": load_sql("posts/posts")}


def migrate_warehouse(warehouse: Warehouse) -> None:
    root = warehouse.root
    if not warehouse.is_writable():
        raise HashgraphError(
            f"{root} has format version 1 and is read-only, so it cannot be migrated to version {FORMAT_VERSION}. "
            "Run any hashgraph command on it with write permission, or on a writable copy."
        )
    with warehouse.lock_temp_directory("migration") as directory:
        marker = read_json(root / FORMAT_FILE, {})  # Another process may have migrated it meanwhile.
        if marker["format_version"] < FORMAT_VERSION:
            _stage_files(warehouse, Warehouse(directory / STAGED, warehouse.is_demo), directory)
            shutil.rmtree(root / STAGED, ignore_errors=True)
            publish_path(directory / STAGED, root / STAGED)
            write_json(root / FORMAT_FILE, marker := marker | {"format_version": FORMAT_VERSION, MIGRATING: True})
        if marker.pop(MIGRATING, False):
            _move_staged_files(warehouse, Warehouse(root / STAGED, warehouse.is_demo))
            _convert_manifests(warehouse)
            catalog.write_catalog(warehouse)
            write_json(root / FORMAT_FILE, marker)


def _stage_files(warehouse: Warehouse, staged: Warehouse, directory: Path) -> None:
    settings = warehouse.load_settings()
    staged.raw.mkdir(parents=True)
    with connect_in_memory() as con:
        configure_connection(con, settings.memory_limit, directory)
        transaction = RawTransaction(staged, con, directory)
        convert_raw_store(warehouse.root, transaction)
        transaction.manifest.options = settings.get_values(READER_OPTIONS)
        transaction.commit()
        # The tables show what they did until the next run, which builds them from the corrected store.
        _write_indexes(warehouse, staged, con, directory)
        transaction = RawTransaction(staged, con, directory)
        corrections.apply_corrections(transaction, transaction.manifest.records)
        if _drop_circle_posts(transaction):
            SuppressionList(staged).request_erasure()
        transaction.commit()


def _write_indexes(warehouse: Warehouse, staged: Warehouse, con: duckdb.DuckDBPyConnection, directory: Path) -> None:
    settings = warehouse.load_settings()
    raw = open_raw_store(staged, settings.timezone)
    lost_days = raw.find_lost_days()
    days = sorted(raw.days.keys() - lost_days)
    con.execute(f"create temp view indexed_rows as {index_raw_store(con, raw)}")
    for name, select in INDEXED_TABLES.items():
        table = TABLES[name]
        staged.get_table_directory(table).mkdir(parents=True)
        rows = f"{table.storage.select_typed(f'({select})')} where {format_day_filter(days)}"
        parameters = settings.get_values(table.settings)
        paths = write_partitions(con, rows, directory / name, "day", days, 0, parameters) if days else {}
        manifest = PartitionManifest(staged, table)
        with manifest.lock_for_update():
            for day, path in paths.items():
                path.rename(staged.get_partition_path(table, day))
                _add_record(
                    manifest, PartitionRecord(Provenance("format 1", parameters, {}), raw.count_posts(day), day)
                )
    # Format 1 had a second copy of each post, which for these days may be the only one.
    for path in (warehouse.get_partition_path(TABLES["posts"], day) for day in lost_days):
        if path.exists():
            (staged.raw / RowKind.POSTS).mkdir(exist_ok=True)
            shutil.copy(path, staged.raw / RowKind.POSTS / f"{path.name}{QUARANTINE_SUFFIX}")


def _drop_circle_posts(transaction: RawTransaction) -> bool:
    """Remove Twitter Circle posts, which only their file's name identifies. Return whether there were any."""
    records = [
        record
        for record in transaction.manifest.records
        if record.format == "personal-archive" and record.post_count and "twitter-circle" in Path(record.path).name
    ]
    for record in records:
        posts = transaction.get_segment_hashes(RowKind.POSTS, [record])
        record.segments = [segment_hash for segment_hash in record.segments if segment_hash not in posts]
        record.notice_count, record.post_count, record.superseded_count = record.notice_count + record.post_count, 0, 0
    return bool(records)


def _move_staged_files(warehouse: Warehouse, staged: Warehouse) -> None:
    suppressions = SuppressionList(warehouse)
    if SuppressionList(staged).pending_marker.exists():
        suppressions.request_erasure()
    if suppressions.directory.exists():
        shutil.rmtree(suppressions.directory / "editions", ignore_errors=True)
        suppressions.record_checksums()
    for source in (
        staged.raw,
        get_manifest_paths(staged)[1],
        *(staged.get_table_directory(TABLES[name]) for name in INDEXED_TABLES),
    ):
        if source.exists():
            target = warehouse.root / source.relative_to(staged.root)
            if target.is_dir():
                retry_while_in_use(shutil.rmtree, target)
            target.parent.mkdir(exist_ok=True)
            retry_while_in_use(source.replace, target)
            sync_path(target.parent)
    shutil.rmtree(staged.root, ignore_errors=True)


def _convert_manifests(warehouse: Warehouse) -> None:
    """Record the size and checksum of each partition. One that is visibly damaged is deleted, and so rebuilt."""
    for path in warehouse.root.glob("tables/*/*.parquet"):
        if not has_parquet_footer(path):
            delete_file(path)
    for table in TABLES.values():
        manifest, path = PartitionManifest(warehouse, table), warehouse.get_table_directory(table) / "ledger.json"
        if stored := read_cache(path, None):
            with manifest.lock_for_update():
                manifest.failed = {key: _convert_record(key, entry) for key, entry in stored["failed"].items()}
                for key in sorted(stored["published"].keys() & manifest.list_file_keys()):
                    _add_record(manifest, _convert_record(key, stored["published"][key]))
        if path.exists():
            delete_file(path)


def _convert_record(key: str, entry: dict[str, Any]) -> PartitionRecord:
    return PartitionRecord(Provenance(**entry["recipe"]), entry["rows"], key, entry["findings"], entry["asked_at"])


def _add_record(manifest: PartitionManifest, record: PartitionRecord) -> None:
    """Publish `record`, whose partition is alone in a file that is already in the table's directory."""
    manifest.published[record.file_key] = record
    manifest.files[record.file_key] = (FileVersion.from_path(manifest.get_file_path(record.file_key)),)
