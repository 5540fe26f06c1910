"""Opening the instance, and creating it on first use."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import dagster as dg

from hashgraph_dagster.instance.config import migrate_config
from hashgraph_dagster.instance.connections import require_servers
from hashgraph_dagster.instance.paths import CONFIG_FILE, get_cluster_home, get_local_home, is_cluster
from hashgraph_dagster.storage.atomic_io import publish_path
from hashgraph_dagster.storage.warehouse import Warehouse


def open_instance(warehouse: Warehouse) -> dg.DagsterInstance:
    """Also sets DAGSTER_HOME, which the instance's configuration and Dagster's own processes read."""
    if not is_cluster(warehouse):
        return _open_local_instance(warehouse)
    require_servers()
    with warehouse.lock_temp_directory("dagster"):  # The first process creates the database's tables.
        migrate_config(get_cluster_home(warehouse) / CONFIG_FILE)
        return _load_instance(get_cluster_home(warehouse))


def iter_instances(warehouse: Warehouse) -> Iterator[dg.DagsterInstance]:
    """Yield each instance of `warehouse`. A cluster's warehouse may also have an earlier local one."""
    if get_local_home(warehouse).exists():
        with _open_local_instance(warehouse) as instance:
            yield instance
    if is_cluster(warehouse):
        with open_instance(warehouse) as instance:
            yield instance


def _open_local_instance(warehouse: Warehouse) -> dg.DagsterInstance:
    home = get_local_home(warehouse)
    with warehouse.lock_temp_directory("dagster") as temp_directory:
        # Dagster does not recover from being killed while it sets up its databases, so that uses a temporary home.
        if not home.exists():
            (temp_directory / "home").mkdir()
            shutil.copy(Path(__file__).with_name(CONFIG_FILE), temp_directory / "home")
            with _load_instance(temp_directory / "home") as instance:
                instance.all_instigator_state()
                instance.get_runs()
                instance.all_asset_keys()
            _set_page_size(temp_directory / "home" / "event_log.db")
            publish_path(temp_directory / "home", home)
        migrate_config(home / CONFIG_FILE)
    return _load_instance(home)


def _set_page_size(database: Path) -> None:
    """An event takes 1 to 2 KB, so SQLite's default pages of 4 KB would be a third empty."""
    with closing(sqlite3.connect(database)) as con:
        con.executescript("pragma journal_mode = delete; pragma page_size = 16384; vacuum; pragma journal_mode = wal")


def _load_instance(home: Path) -> dg.DagsterInstance:
    os.environ["DAGSTER_HOME"] = str(home)
    return dg.DagsterInstance.from_config(str(home))
