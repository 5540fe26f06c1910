"""`hashgraph sql`."""

from typing import Annotated

import typer

from hashgraph_dagster.cli.options import FormatOption, WarehouseOption, open_query_service
from hashgraph_dagster.cli.output import RowFormat, print_rows


def sql(
    query: Annotated[str, typer.Argument(help='A DuckDB select. "show tables" lists the tables.')],
    warehouse_path: WarehouseOption = None,
    row_format: FormatOption = RowFormat.TABLE,
) -> None:
    """Run a read-only query over the tables."""
    with open_query_service(warehouse_path) as service, service.query_sql(query) as result:
        print_rows(*result.stream_rows(), row_format)
