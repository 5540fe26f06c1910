"""The common form into which every kind of file is read, before its format's select."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers.format_detection import ColumnOverrides
from hashgraph_dagster.ingestion.readers.formats import Format

ENTRY_BYTES = 300  # the memory overhead of an entry


class Chunk(NamedTuple):
    """Consecutive entries. Small chunks stay lists, so that a small file costs no Arrow table of its own.

    The columns are `line`, `problem`, and either `json` or those of the format's fields that the file has. JSON Lines
    come unsplit, as the first `line`, the `block` and its lines' `ends`.
    """

    columns: dict[str, list[Any]] | pa.Table
    size: int  # in bytes, roughly, with `ENTRY_BYTES` for each entry


class Entries(NamedTuple):
    format: Format
    chunks: Iterable[Chunk]


@dataclass
class InputPart:
    """A file, a member of an archive or a sheet of a workbook, and the result of opening it."""

    member: str  # its path within the file: empty, or `/directory/name`
    overrides: ColumnOverrides = ()
    format: Format | None = None
    error: InputFileError | None = None
    owner: tuple[str, str] | None = None  # the id and handle of a personal archive's account
    is_restricted: bool = False  # all its posts had a limited audience
    is_supplement: bool = False  # its records are no posts, but complete those of another part
    encoding: str | None = None
    number: int = field(default_factory=count().__next__)  # the `file` of its records
