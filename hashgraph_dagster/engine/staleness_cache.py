"""A cache of the stale tables and damaged files, which every query consults."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hashgraph_dagster.storage.atomic_io import compute_digest, list_file_sizes, read_cache, write_json
from hashgraph_dagster.storage.partition_manifest import MANIFEST_FILE
from hashgraph_dagster.storage.warehouse import SETTINGS_FILE, Warehouse


class WarehouseState(NamedTuple):
    stale_tables: list[str]
    damaged_paths: list[str]  # relative to the warehouse


def get_warehouse_state(warehouse: Warehouse) -> WarehouseState:
    """Finding them takes as long as a query, so the result is cached until a setting, manifest or size changes."""
    root, cache_path = warehouse.root, warehouse.root / "stale-tables.json"
    files = sorted(
        [*root.glob(SETTINGS_FILE), *root.glob("raw/manifest.json"), *root.glob(f"tables/*/{MANIFEST_FILE}")]
    )
    sizes = {path.name: list_file_sizes(path) for path in root.glob("tables/*/")}
    raw_sizes = {path.name: list_file_sizes(path) for path in root.glob("raw/*/")}
    key = compute_digest(
        [sizes, raw_sizes, [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]]
    )
    cached_key, *state = read_cache(cache_path, [None])
    if cached_key != key:
        from hashgraph_dagster.engine.snapshot import find_stale_partitions
        from hashgraph_dagster.storage.integrity import find_damage

        stale_tables = list(dict.fromkeys(stale.table.name for stale in find_stale_partitions(warehouse)))
        state = [stale_tables, [path.relative_to(root).as_posix() for path in find_damage(warehouse)]]
        with suppress(OSError):  # A read-only warehouse can still be queried.
            write_json(cache_path, [key, *state])
    return WarehouseState(*state)
