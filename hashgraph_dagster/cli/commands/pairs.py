"""`hashgraph pairs`."""

from typing import Annotated, Literal

import typer

from hashgraph_dagster.cli.options import FormatOption, WarehouseOption, open_query_service
from hashgraph_dagster.cli.output import RowFormat
from hashgraph_dagster.cli.results import print_result


def pairs(
    label: Annotated[
        Literal["lasting", "recurring", "event", "unknown"] | None,
        typer.Argument(metavar="LABEL", help="Else lasting ones and events.", case_sensitive=False),
    ] = None,
    warehouse_path: WarehouseOption = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many of each label.")] = 20,
    row_format: FormatOption = RowFormat.TABLE,
) -> None:
    """The steadiest lasting pairs and the largest events, among the most frequent pairs."""
    with open_query_service(warehouse_path) as service:
        empty_message = (
            "No pair has that label. Labels need 8 complete days; until then, see `hashgraph pairs unknown`."
        )
        print_result(service.query_pairs(label, limit), row_format, empty_message)
