"""`hashgraph worker`."""

from hashgraph_dagster.cli.options import WarehouseOption
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.storage.warehouse import Warehouse, is_warehouse, resolve_warehouse_path


def worker(warehouse_path: WarehouseOption = None) -> None:
    """Execute the steps of a coordinator's runs. Start one on each machine, with the coordinator's two variables."""
    from hashgraph_dagster.instance.connections import require_servers
    from hashgraph_dagster.instance.paths import is_cluster

    root = resolve_warehouse_path(warehouse_path)
    if not (is_warehouse(root) and is_cluster(warehouse := Warehouse.open(root))):
        raise UsageError(f"{root} is not a cluster's warehouse. Start `hashgraph coordinator` on it first.")
    require_servers()
    from hashgraph_dagster.cli.processes.celery_worker import serve_tasks

    serve_tasks(warehouse)
