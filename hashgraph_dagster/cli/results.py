"""Printing the results of queries."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hashgraph_dagster.cli.output import RowFormat, format_json, print_line, print_rows, print_warning
from hashgraph_dagster.outputs.plurals import format_count

if TYPE_CHECKING:
    from hashgraph_dagster.outputs.queries import LazyResult


def print_result(result: "LazyResult", row_format: RowFormat, empty_message: str = "") -> bool:
    """Print `result`, or `empty_message` as a warning if it has no rows. Return whether it has any."""
    columns, row_iterator = result.stream_rows()
    rows = list(row_iterator)
    if rows or row_format is not RowFormat.TABLE:
        print_rows(columns, rows, row_format)
    if not rows and empty_message:
        print_warning(empty_message)
    return bool(rows)


def print_results(parts: Mapping[str, "LazyResult"], csv_part: str, row_format: RowFormat) -> None:
    """Print all `parts` as JSON, or else only the one named `csv_part`."""
    if row_format is RowFormat.JSON:
        print_line(format_json({name: part.fetch_records() for name, part in parts.items()}))
    else:
        print_result(parts[csv_part], row_format)


def describe_no_hijack(tested_count: int) -> str:
    if tested_count:
        return f"none of {format_count(tested_count, 'hashtag')} tested"
    return "none tested, as no hashtag has about 15 posts within a week and enough earlier posts to compare them with"
