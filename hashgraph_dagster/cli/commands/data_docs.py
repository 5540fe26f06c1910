"""`hashgraph data-docs`."""

from hashgraph_dagster.cli.options import WarehouseOption
from hashgraph_dagster.cli.output import print_line
from hashgraph_dagster.storage.warehouse import Warehouse, resolve_warehouse_path


def data_docs(warehouse_path: WarehouseOption = None) -> None:
    """Write Great Expectations' Data Docs for the tables of up to a million rows."""
    from hashgraph_dagster.engine.data_docs import write_data_docs

    print_line(str(write_data_docs(Warehouse.open(resolve_warehouse_path(warehouse_path)))))
