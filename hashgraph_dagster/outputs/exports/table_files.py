"""Writing rows as CSV, Parquet or a workbook. Each writer returns the row count."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import copy_to_parquet, iter_rows, quote_identifier, quote_literal
from hashgraph_dagster.errors import UsageError

MAX_SHEET_ROWS, MAX_CELL_CHARACTERS = 1_048_575, 32_767  # Excel's limits, less the header
TIME_FORMATS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss"}


def write_csv(con: DuckDBPyConnection, select: str, path: Path) -> int:
    guarded = _convert_columns(con, select, {"varchar": "csv_text({})"})
    return con.execute(f"copy ({guarded}) to {quote_literal(path)} (format csv, header)").fetchall()[0][0]


def write_parquet(con: DuckDBPyConnection, select: str, path: Path) -> int:
    return con.execute(copy_to_parquet(select, path)).fetchall()[0][0]


def write_workbook(con: DuckDBPyConnection, select: str, path: Path) -> int:
    """Text is written as text, so a spreadsheet neither rounds an id nor runs a formula."""
    import xlsxwriter

    [(row_count,)] = con.sql(f"select count(*) from ({select})").fetchall()
    if row_count > MAX_SHEET_ROWS:
        raise UsageError(
            f"These are {row_count:,} rows, and a sheet holds {MAX_SHEET_ROWS:,}. "
            "Choose fewer days with --from and --to, or export .csv or .parquet."
        )
    rows = con.execute(
        _convert_columns(con, select, {"timestamp with time zone": "{}::timestamp"})
    )  # A cell has no zone.
    names, kinds, *_ = zip(*rows.description, strict=True)
    options = {"constant_memory": True, "tmpdir": str(path.parent), "nan_inf_to_errors": True, "use_zip64": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, row_count, len(names) - 1)
        sheet.write_row(0, 0, names, book.add_format({"bold": True}))
        writers = [_create_cell_writer(book, sheet, column, kind.id) for column, kind in enumerate(kinds)]
        for number, row in enumerate(iter_rows(rows), 1):
            for column, value in enumerate(row):
                if value is not None:
                    writers[column](number, column, value)
    return row_count


def _create_cell_writer(book: Any, sheet: Any, column: int, kind: str) -> Callable[[int, int, Any], None]:
    style = book.add_format({"num_format": TIME_FORMATS.get(kind, "@" if kind == "varchar" else "General")})
    sheet.set_column(column, column, 22 if kind in ("varchar", "timestamp") else 14, style)

    def write_text(row: int, column: int, text: str) -> None:
        if len(text) > MAX_CELL_CHARACTERS:
            raise UsageError(
                f"Row {row:,} has over {MAX_CELL_CHARACTERS:,} characters in a cell. Export .csv or .parquet."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)

    others = dict.fromkeys(TIME_FORMATS, sheet.write_datetime) | {"varchar": write_text, "boolean": sheet.write_boolean}
    return others.get(kind, sheet.write_number)


def _convert_columns(con: DuckDBPyConnection, select: str, templates: dict[str, str]) -> str:
    """Convert nested values to JSON, and wrap each column in the entry of `templates` for its type."""
    rows, columns = con.sql(select), []
    for name, kind in zip(map(quote_identifier, rows.columns), rows.types, strict=True):
        value, value_type = (
            (f"to_json({name})::varchar", "varchar") if kind.id in ("list", "struct") else (name, kind.id)
        )
        columns.append(f"{templates.get(value_type, '{}').format(value)} as {name}")
    return f"select {', '.join(columns)} from ({select})"


WRITERS = {".csv": write_csv, ".parquet": write_parquet, ".xlsx": write_workbook}
