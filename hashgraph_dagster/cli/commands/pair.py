"""`hashgraph pair`."""

from datetime import timedelta
from math import ceil
from typing import Annotated, Any, Literal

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
from hashgraph_dagster.cli.output import RowFormat, format_sparkline, print_line
from hashgraph_dagster.cli.results import print_result, print_results
from hashgraph_dagster.outputs.dates import parse_day_range
from hashgraph_dagster.outputs.plurals import format_count

CHART_WIDTH = 96
RESTS_ON = {"few_accounts": "a handful of accounts", "copied_text": "one copied text"}


def pair(
    a: TagArgument,
    b: TagArgument,
    warehouse_path: WarehouseOption = None,
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    by: Annotated[Literal["day", "hour"], typer.Option(help="Score each day's graph, or each hour's.")] = "day",
    window: Annotated[
        int, typer.Option(metavar="N", min=1, max=366, help="Score sliding windows of so many days.")
    ] = 1,
    row_format: FormatOption = RowFormat.TABLE,
) -> None:
    """Two hashtags' similarity over time, and the common neighbours that carry it."""
    with open_query_service(warehouse_path) as service:
        parts = service.query_pair((a, b), *parse_day_range(day, first, last), by, window)
        if row_format is not RowFormat.TABLE:
            print_results(parts, "series", row_format)
            return
        [summary] = parts["summary"].fetch_records()
        names = f"#{summary['hashtag_a']} + #{summary['hashtag_b']}"
        if not summary["posts"]:
            print_line(f"{names}: no post joins them.")
            return
        label = "too few days for a label" if summary["label"] == "unknown" else summary["label"]
        posts, accounts = format_count(summary["posts"], "post"), format_count(summary["accounts"], "account")
        scope = ", in all the data" if day or first or last else ""
        print_line(f"{names}: {label}. {posts} by {accounts} on {format_count(summary['active_days'], 'day')}{scope}.")
        if summary["rests_on"]:
            print_line(f"It rests on {RESTS_ON[summary['rests_on']]}.")
        _print_chart(parts["series"].fetch_records(), by)
        print_line("\nThe common neighbours that carry its indirect similarity")
        print_result(parts["neighbours"], row_format, "There are none.")


def _print_chart(series: list[dict[str, Any]], by: str) -> None:
    step = timedelta(hours=1) if by == "hour" else timedelta(1)
    start, end = series[0][by], series[-1][by]
    periods = (end - start) // step + 1
    periods_per_bar = ceil(periods / CHART_WIDTH)
    bars: list[list[dict[str, Any]]] = [[] for _ in range(ceil(periods / periods_per_bar))]
    for row in series:
        bars[(row[by] - start) // step // periods_per_bar].append(row)
    print_line(
        f"\nFrom {start} to {end}. A bar is the peak of {periods_per_bar} {by}s."
        if periods_per_bar > 1
        else f"\nFrom {start} to {end}."
    )
    for name, label in (("posts", "posts"), ("direct_sim", "direct"), ("indirect_sim", "indirect")):
        values = [max((row[name] for row in bar), default=None) for bar in bars]
        maximum = max(value or 0 for value in values)
        print_line(f"  {label:9}{format_sparkline(values, maximum)}  up to {round(maximum, 1):,}")
    if (peak := max(series, key=lambda row: row["posts"]))["posts"]:
        print_line(f"Its posts peak on {peak[by]}.")
