"""Printing text and rows, with control characters escaped."""

import codecs
import csv
import json
import math
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from enum import StrEnum
from itertools import islice
from typing import Any

from hashgraph_dagster.engine.progress import Progress
from hashgraph_dagster.outputs.escaping import escape_control_characters, escape_csv_cell

MAX_TABLE_ROWS = 1000
GUTTER, MIN_WRAP_WIDTH = "  ", 24


class RowFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_line(text: str = "") -> None:
    print(escape_control_characters(text))


def print_warning(text: str) -> None:
    print(escape_control_characters(text), file=sys.stderr)


def format_list(items: Sequence[str], max_items: int = 5) -> str:
    return ", ".join(items[:max_items]) + (f" and {len(items) - max_items:,} more" if len(items) > max_items else "")


def format_sparkline(values: Sequence[float | None], maximum: float) -> str:
    """Return a bar for each of `values`, scaled to `maximum`, and a space for None."""
    return "".join(" " if v is None else "▁▂▃▄▅▆▇█"[min(7, round(7 * v / maximum)) if maximum else 0] for v in values)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], row_format: RowFormat) -> None:
    if row_format is RowFormat.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_format_csv_cell, columns))
        writer.writerows(map(_format_csv_cell, row) for row in rows)
    elif row_format is RowFormat.JSON:
        sys.stdout.write("[")
        for number, row in enumerate(rows):
            sys.stdout.write(("," if number else "") + "\n" + format_json(dict(zip(columns, row, strict=True))))
        sys.stdout.write("\n]\n")
    else:
        _print_table(columns, list(islice(rows, MAX_TABLE_ROWS + 1)))


def format_json(value: Any) -> str:
    is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
    # The escapes that `escape_control_characters` writes are JSON's own, so the text arrives unchanged.
    return escape_control_characters(json.dumps(_to_json_value(value), ensure_ascii=not is_utf8))


def _to_json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def _format_csv_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return format_json(value) if isinstance(value, list | dict) else value
    return escape_csv_cell(value)


def _print_table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    # Rich's own tables take longer to import and lay out than most queries take.
    from rich.cells import cell_len

    lines = [
        [" ".join(_format_table_cell(value).split()) for value in row] for row in [columns, *rows[:MAX_TABLE_ROWS]]
    ]
    widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    numeric = [any(type(row[index]) in (int, float, Decimal) for row in rows) for index in range(len(columns))]
    indent = sum(widths[:-1]) + len(GUTTER) * (len(widths) - 1)
    screen_width = max(shutil.get_terminal_size().columns, MIN_WRAP_WIDTH)
    free_width = screen_width - indent
    if sys.stdout.isatty() and max(free_width, MIN_WRAP_WIDTH) < widths[-1]:  # Long text is in the last column.
        wraps_below = free_width < MIN_WRAP_WIDTH
        margin = "\n" + " " * (len(GUTTER) if wraps_below else indent)
        for line in lines:
            line[-1] = margin * wraps_below + margin.join(textwrap.wrap(line[-1], screen_width - len(margin) + 1))
        widths[-1] = 0 if wraps_below else free_width
    lines.insert(1, ["─" * width for width in widths])
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (
            gap + cell if is_numeric else cell + gap for cell, gap, is_numeric in zip(line, gaps, numeric, strict=True)
        )
        print(GUTTER.join(cells).rstrip())
    if len(rows) > MAX_TABLE_ROWS:
        print_warning(f"These are the first {MAX_TABLE_ROWS:,} rows. --format csv or json prints all.")


def _format_table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    return "" if value is None else escape_control_characters(str(value))


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Yield a callback that draws a bar on a terminal, and otherwise prints a line for each stage."""
    from rich import progress as rich
    from rich.console import Console

    columns = rich.SpinnerColumn(), "{task.description:18}", rich.BarColumn(), rich.MofNCompleteColumn()
    console = Console(stderr=True)
    with rich.Progress(
        *columns, rich.TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None)

        def update_progress(label: str, completed: int, total: int) -> None:
            if bar.disable and not completed:
                print_warning(f"{label} ({total:,})")
            bar.update(task, description=label, completed=completed, total=total)

        yield update_progress
