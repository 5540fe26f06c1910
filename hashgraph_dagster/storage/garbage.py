"""Deleting the data files that the raw store has replaced."""

from pathlib import Path

from hashgraph_dagster.database import connect_in_memory, read_parquet
from hashgraph_dagster.storage.atomic_io import delete_file
from hashgraph_dagster.storage.partition_manifest import PartitionManifest
from hashgraph_dagster.storage.raw import get_adjacent_dates, open_raw_store
from hashgraph_dagster.storage.raw_manifest import RowKind, repair_manifest
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import RAW_ROWS, TABLES

QUARANTINE_SUFFIX = ".damaged"


def list_unlisted_files(warehouse: Warehouse) -> list[Path]:
    """Return the data files that the manifest does not list: replaced, damaged, or left by an interrupted commit."""
    listed_names = {file.name for file in open_raw_store(warehouse).manifest.files}
    return [path for kind in RowKind for path in (warehouse.raw / kind).glob("[0-9]*") if path.name not in listed_names]


def find_garbage(warehouse: Warehouse) -> list[Path]:
    """Return the unlisted files that no published partition indexes."""
    unlisted = list_unlisted_files(warehouse)
    if unlisted and open_raw_store(warehouse).find_damaged_files():  # They may be all that is left of some posts.
        unlisted = [path for path in unlisted if path.suffix != QUARANTINE_SUFFIX]
    indexed_ids = _find_indexed_ids(warehouse, {path.name.partition("_")[0] for path in unlisted if "_" in path.name})
    return [path for path in unlisted if path.stem.rpartition("_")[2] not in indexed_ids]


def collect_garbage(warehouse: Warehouse) -> None:
    """The caller holds `lock_store`."""
    repair_manifest(warehouse)
    for path in find_garbage(warehouse):
        delete_file(path)


def _find_indexed_ids(warehouse: Warehouse, dates: set[str]) -> set[str]:
    manifests = [
        PartitionManifest(warehouse, table) for table in TABLES.values() if dates and RAW_ROWS in table.view_deps
    ]
    indexes = {
        manifest.get_file_path(manifest.published[day].file_key)
        for manifest in manifests
        for day in get_adjacent_dates(dates) & manifest.published.keys()
    }
    if not indexes:
        return set()
    with connect_in_memory() as con:
        rows = con.execute(f"select distinct file_id::varchar from {read_parquet(indexes)}").fetchall()
    return {file_id for (file_id,) in rows}
