"""Excel and OpenDocument workbooks. Each sheet is a table of its own."""

import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from hashgraph_dagster.errors import InputFileError, UnrecognizedFormatError
from hashgraph_dagster.ingestion.readers import limits
from hashgraph_dagster.ingestion.readers.archives import iter_zip_members
from hashgraph_dagster.ingestion.readers.compression import (
    HEAD_BYTES,
    DecompressionLimit,
    LimitExceededError,
    open_counted,
)
from hashgraph_dagster.ingestion.readers.entries import ENTRY_BYTES, Chunk, Entries
from hashgraph_dagster.ingestion.readers.format_detection import ColumnOverrides, create_format_error
from hashgraph_dagster.ingestion.readers.headers import Header

OLE_MAGIC = b"\xd0\xcf\x11\xe0"
ROWS_PER_CHUNK = 1 << 14


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    if "mimetype" in names:
        with archive.open("mimetype") as declared:
            return b"opendocument.spreadsheet" in declared.read(100)
    return not names.isdisjoint(("xl/workbook.xml", "xl/workbook.bin"))


def check_size(archive: zipfile.ZipFile, limit: DecompressionLimit) -> None:
    """Decompress `archive` once against `limit`, since Calamine's own decompression cannot be limited."""
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
        raise LimitExceededError(
            f"it unpacks to more than the limit of {limits.MAX_WORKBOOK_BYTES >> 30} GB: save it as CSV"
        )
    for _, opener in iter_zip_members(archive):
        with open_counted(opener, limit) as member:
            while member.read(HEAD_BYTES):
                pass


def open_sheets(file: Any, overrides: ColumnOverrides) -> dict[str, Callable[[], Entries]]:
    file.seek(0)
    is_zip = file.read(4) != OLE_MAGIC
    file.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise InputFileError("it needs a password: save it without one") from None
    except CalamineError as error:
        raise (InputFileError if is_zip else UnrecognizedFormatError)(
            f"it cannot be opened as a workbook ({error})"
        ) from None
    return {name: partial(_read_entries, workbook, name, overrides) for name in workbook.sheet_names}


def _read_entries(workbook: CalamineWorkbook, name: str, overrides: ColumnOverrides) -> Entries:
    rows, candidates = enumerate(_iter_rows(workbook, name), 1), []
    for number, row in islice(rows, limits.MAX_TITLE_LINES):
        cells = list(map(_format_cell, row))
        if header := Header.from_cells(cells, number, overrides):
            body = chain([(number, row)], rows) if header.line_count < number else rows
            return Entries(header.format, _iter_chunks(header, body))
        if any(cells):
            candidates.append([cell for cell in cells if cell])
    raise create_format_error(candidates, overrides)


def _iter_rows(workbook: CalamineWorkbook, name: str) -> Iterator[list[Any]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        yield from sheet.iter_rows() if sheet.height else []
    except CalamineError as error:
        raise InputFileError(f"the sheet cannot be read ({error})") from None
    except BaseException as error:
        # A huge number in a cell that is formatted as a time. A panic in Rust has no class that can be imported.
        if type(error).__name__ not in ("OverflowError", "PanicException"):
            raise
        raise InputFileError(f"a cell cannot be read ({error}): save the sheet as CSV") from None


def _iter_chunks(header: Header, rows: Iterator[tuple[int, list[Any]]]) -> Iterator[Chunk]:
    numbered = ((number, row) for number, row in rows if header.is_entry(row))
    while chunk_rows := dict(islice(numbered, ROWS_PER_CHUNK)):
        fields = {
            field: list(map(_format_cell, cells))
            for field, cells in header.extract_fields(list(chunk_rows.values())).items()
        }
        yield Chunk(
            {"line": list(chunk_rows), "problem": [None] * len(chunk_rows), **fields}, 2 * ENTRY_BYTES * len(chunk_rows)
        )


def _format_cell(cell: Any) -> str:
    """Return `cell` as the sheet shows it. A number of over 15 digits is rounded, and gets an exponent."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
