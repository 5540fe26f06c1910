"""The header of a table in CSV or a workbook. Titles and notes may precede it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hashgraph_dagster.ingestion.readers.format_detection import ColumnOverrides, detect_header_format, match_columns
from hashgraph_dagster.ingestion.readers.formats import Flat
from hashgraph_dagster.ingestion.readers.formats.flat import FLAT


@dataclass(frozen=True)
class Header:
    format: Flat
    names: list[str]
    field_indexes: dict[str, int]  # of each field
    line_count: int  # up to and including it

    @classmethod
    def from_cells(cls, cells: list[str], line: int, overrides: ColumnOverrides) -> "Header | None":
        for candidate in FLAT:
            if candidate.first_row and candidate.first_row.match("\t".join(cells)):
                cells, line = candidate.signature_columns.split(), line - 1
        if format := detect_header_format(tuple(cells), overrides):
            matches = match_columns(format, tuple(cells), overrides)
            indexes = {field: cells.index(names[0]) for field, names in matches.items()}
            if "id" in indexes:  # minet puts the columns of its query file, which may have an `id`, before the post's.
                repeats = [index for index in range(indexes["text"]) if cells[index] == cells[indexes["id"]]]
                indexes["id"] = max(repeats, default=indexes["id"])
            return cls(format, cells, indexes, line)
        return None

    def is_entry(self, row: Sequence[Any]) -> bool:
        """Return False for an empty row, or a repeated header of joined files, which may have a byte-order mark."""
        return row[1:] != self.names[1:] and any(str(cell).strip() for cell in row)

    def extract_fields(self, rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
        return {field: [row[index] for row in rows] for field, index in self.field_indexes.items()}
