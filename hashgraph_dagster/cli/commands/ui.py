"""`hashgraph ui`."""

import sys
from typing import Annotated

import typer

from hashgraph_dagster.cli.options import WarehouseOption
from hashgraph_dagster.cli.output import print_line, print_warning
from hashgraph_dagster.storage.warehouse import Warehouse, resolve_warehouse_path


def ui(
    warehouse_path: WarehouseOption = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Start Dagster's UI, with the daily schedule and the inbox sensor, on this warehouse and its run history."""
    from hashgraph_dagster.cli.processes.server import LOOPBACK

    serve_ui(Warehouse.open_or_create(resolve_warehouse_path(warehouse_path)), LOOPBACK, port)


def serve_ui(warehouse: Warehouse, host: str, port: int) -> None:
    from hashgraph_dagster.cli.processes.server import LOOPBACK, serve_dagster

    def print_address() -> None:
        print_line(f"Dagster is at http://{host}:{port}. Stop it with Ctrl-C.")
        if host != LOOPBACK:
            print_warning("The UI has no login: whoever reaches that address can read posts and launch runs.")
        print_line("The demo takes no files." if warehouse.is_demo else f"Files put in {warehouse.inbox} are built.")
        sys.stdout.flush()

    serve_dagster(warehouse, host, port, print_address)
