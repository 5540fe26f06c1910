"""`hashgraph coordinator`."""

from typing import Annotated

import typer

from hashgraph_dagster.cli.commands.ui import serve_ui
from hashgraph_dagster.cli.options import WarehouseOption
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.storage.warehouse import SETTINGS_FILE, Warehouse, resolve_warehouse_path


def coordinator(
    warehouse_path: WarehouseOption = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many workers share each run. Kept as the setting `workers`.")
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The UI's port.")] = 3000,
    host: Annotated[str, typer.Option(help="The UI's address. It has no login.")] = "127.0.0.1",
) -> None:
    """Start Dagster's UI, schedule and sensor, and hand their runs' steps to workers on other machines.

    HASHGRAPH_POSTGRES_URL and HASHGRAPH_REDIS_URL name the two servers.
    """
    from hashgraph_dagster import settings
    from hashgraph_dagster.cli.processes.server import require_free_port
    from hashgraph_dagster.instance.config import create_cluster_config
    from hashgraph_dagster.instance.connections import require_servers

    root = resolve_warehouse_path(warehouse_path)
    changes = {} if workers is None else {"workers": workers}
    if "workers" not in settings.merge_settings(root / SETTINGS_FILE, changes).model_fields_set:
        raise UsageError("Say how many workers share each run, as in --workers 8.")
    require_servers()
    require_free_port(host, port)
    warehouse = Warehouse.open_or_create(root)
    warehouse.update_settings(changes)
    create_cluster_config(warehouse)
    serve_ui(warehouse, host, port)
