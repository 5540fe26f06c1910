"""`hashgraph demo`."""

from pathlib import Path
from typing import Annotated

import typer

from hashgraph_dagster.cli.output import print_line
from hashgraph_dagster.cli.refresh import refresh_warehouse
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.storage.warehouse import Warehouse, resolve_warehouse_path


def demo(
    warehouse_path: Annotated[
        Path | None, typer.Option("--warehouse", metavar="DIR", help="Else HASHGRAPH_WAREHOUSE, else ./demo-warehouse.")
    ] = None,
) -> None:
    """Build a warehouse from six weeks of synthetic posts, with hijacks planted in them."""
    from hashgraph_dagster.evaluation.demo import PLANTED, write_posts

    warehouse = Warehouse.open_or_create(resolve_warehouse_path(warehouse_path, "demo-warehouse"), is_demo=True)
    if not warehouse.is_demo:
        raise UsageError(f"{warehouse.root} is a warehouse for real data. Name a new directory with --warehouse.")
    print_line(f"These posts are synthetic: an invented town, with these things planted.\n{PLANTED}\n")
    refresh_warehouse(warehouse, [str(write_posts(warehouse))])
