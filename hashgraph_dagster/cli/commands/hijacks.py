"""`hashgraph hijacks`."""

from typing import Annotated

import typer

from hashgraph_dagster.cli.options import FormatOption, WarehouseOption, open_query_service
from hashgraph_dagster.cli.output import RowFormat, print_warning
from hashgraph_dagster.cli.results import describe_no_hijack, print_result


def hijacks(
    warehouse_path: WarehouseOption = None,
    row_format: FormatOption = RowFormat.TABLE,
    include_all: Annotated[
        bool, typer.Option("--all", help="Add the suspects under the threshold, and every popular hashtag.")
    ] = False,
) -> None:
    """The takeovers and floods, with the reason for each."""
    with open_query_service(warehouse_path) as service:
        if not print_result(service.query_hijacks(include_all), row_format):
            print_warning(f"Hijacked: {describe_no_hijack(service.count_tested_hashtags())}.")
            rows = service.query_hijacks(include_all=True).fetch_records()
            if suspects := list(dict.fromkeys(f"#{row['hashtag']}" for row in rows if row["episode_id"]))[:3]:
                print_warning(
                    f"Most suspect: {', '.join(suspects)}. --all ranks them all, and `explain` shows who posted what."
                )
