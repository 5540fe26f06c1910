"""`hashgraph related`."""

from typing import Annotated, Literal

import typer

from hashgraph_dagster.cli.options import (
    DayOption,
    FormatOption,
    FromOption,
    TagArgument,
    ToOption,
    WarehouseOption,
    open_query_service,
)
from hashgraph_dagster.cli.output import RowFormat
from hashgraph_dagster.cli.results import print_result
from hashgraph_dagster.outputs.dates import parse_day_range


def related(
    tag: TagArgument,
    warehouse_path: WarehouseOption = None,
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    by: Annotated[
        Literal["direct", "indirect"] | None, typer.Option(help="Rank by shared posts, or by shared neighbours.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=10**5, help="How many. Else the setting `neighbours`.")
    ] = None,
    row_format: FormatOption = RowFormat.TABLE,
) -> None:
    """A hashtag's affinity set: its nearest hashtags, and whether each tie lasts."""
    with open_query_service(warehouse_path) as service:
        result = service.query_related(tag, *parse_day_range(day, first, last), by, limit)
        print_result(result, row_format, "It shares no post with another hashtag on these days.")
