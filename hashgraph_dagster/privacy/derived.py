"""Deleting all that was derived from the raw store before an erasure."""

import shutil
from pathlib import Path

from hashgraph_dagster.database import connect_in_memory
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.atomic_io import TEMP_FILE_PATTERN, delete_file
from hashgraph_dagster.storage.locks import try_lock
from hashgraph_dagster.storage.table_files import retain_partitions
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

# The pages that are written from the tables, by the name of their writer's lock.
PAGES = {"report": "report.html", "data-docs": "data-docs"}


def drop_stale_partitions(warehouse: Warehouse) -> set[str]:
    """Keep only the partitions whose provenance matches the current raw store, and return their fingerprints."""
    snapshot, fingerprints = WarehouseSnapshot(warehouse), set()
    with connect_in_memory() as con:
        for table in TABLES.values():
            manifest = snapshot.get_manifest(table.name)
            current_keys = {
                task.key for task in snapshot.get_tasks(table) if not snapshot.get_stale_reason(table, task)
            }
            if manifest.path.parent.exists():
                retain_partitions(con, manifest, current_keys)
            fingerprints |= {record.provenance.fingerprint for record in manifest.published.values()}
    catalog.drop_retired_data(warehouse)
    return fingerprints


def drop_pages(warehouse: Warehouse) -> None:
    (warehouse.root / "report.json").unlink(missing_ok=True)
    for writer, name in PAGES.items():
        with warehouse.lock_temp_directory(writer):
            page = warehouse.root / name
            shutil.rmtree(page) if page.is_dir() else page.unlink(missing_ok=True)


def drop_temp_files(warehouse: Warehouse) -> None:
    """Delete the temporary files and directories that killed processes have left."""
    for pattern in (TEMP_FILE_PATTERN, f"raw/{TEMP_FILE_PATTERN}", f"tables/*/{TEMP_FILE_PATTERN}"):
        for path in warehouse.root.glob(pattern):
            delete_file(path)
    for directory in [path for path in (warehouse.root / "scratch").iterdir() if path.is_dir()]:
        with try_lock(Path(f"{directory}.lock")) as is_free:
            if is_free:
                shutil.rmtree(directory, ignore_errors=True)
