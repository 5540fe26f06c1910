"""Counts, partition keys and rows, as Dagster shows them."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from hashgraph_dagster.outputs.dates import format_day_ranges
from hashgraph_dagster.outputs.escaping import escape_control_characters
from hashgraph_dagster.tables import UNPARTITIONED_KEY

MAX_LISTED_ITEMS, MAX_CELL_LENGTH = 5, 56


def format_list(items: Sequence[str], separator: str = ", ") -> str:
    hidden_count = len(items) - MAX_LISTED_ITEMS
    return separator.join([*items[:MAX_LISTED_ITEMS], *([f"and {hidden_count:,} more"] if hidden_count > 0 else [])])


def format_keys(keys: Sequence[str]) -> str:
    """Format the sorted partition keys of one table."""
    if list(keys) == [UNPARTITIONED_KEY]:
        return "the table"
    return format_list(format_day_ranges(keys) if all(len(key) == len("2021-03-01") for key in keys) else keys)


def create_table_metadata(rows: Sequence[dict[str, Any]]) -> dg.MetadataValue[Any]:
    """A table rather than Markdown, so that a user's text is never taken for mark-up."""
    records = [dg.TableRecord({name: _format_value(value) for name, value in row.items()}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in rows[0]]))


def format_code_block(rows: Sequence[dict[str, Any]]) -> str:
    """Align `rows` in an indented Markdown code block, which no text in a cell can end."""
    lines = [list(rows[0]), *([_shorten_cell(_format_value(value)) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("    " + "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines)


def _format_value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)


def _shorten_cell(text: str) -> str:
    """Put `text` on one line, and cut it between words if it has any."""
    text = escape_control_characters(" ".join(text.split()))
    head = text[:MAX_CELL_LENGTH]
    return text if text == head else f"{head.rpartition(' ')[0] or head} …"
