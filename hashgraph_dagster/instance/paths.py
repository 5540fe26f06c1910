"""The paths of a warehouse's instance. This module does not import Dagster."""

from pathlib import Path

from hashgraph_dagster.storage.warehouse import Warehouse

CONFIG_FILE = "dagster.yaml"


def get_local_home(warehouse: Warehouse) -> Path:
    return warehouse.root / "dagster"


def get_cluster_home(warehouse: Warehouse) -> Path:
    return warehouse.root / "cluster"


def is_cluster(warehouse: Warehouse) -> bool:
    return (get_cluster_home(warehouse) / CONFIG_FILE).exists()
