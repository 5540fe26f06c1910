"""`hashgraph trending`."""

from typing import Annotated

import typer

from hashgraph_dagster.cli.options import FormatOption, WarehouseOption, open_query_service
from hashgraph_dagster.cli.output import RowFormat
from hashgraph_dagster.cli.results import print_result

AllOption = Annotated[bool, typer.Option("--all", help="List every popular hashtag.")]


def trending(
    warehouse_path: WarehouseOption = None, row_format: FormatOption = RowFormat.TABLE, include_all: AllOption = False
) -> None:
    """The trending hashtags, with the reason for each."""
    with open_query_service(warehouse_path) as service:
        print_result(service.query_trending(include_all), row_format, "No hashtag is trending. --all says why.")
