"""Merging the chunks of many files into Arrow tables of about `BATCH_BYTES`, so that small files share a query."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from hashgraph_dagster.database import connect_in_memory
from hashgraph_dagster.ingestion.readers import json_records, selects
from hashgraph_dagster.ingestion.readers.entries import Chunk, InputPart
from hashgraph_dagster.ingestion.readers.format_detection import ColumnOverrides
from hashgraph_dagster.ingestion.readers.formats import Flat, Format, Nested

BATCH_BYTES = 1 << 22
_TYPES = {"file": pa.int32(), "line": pa.int64()}


class Batch(NamedTuple):
    format: Format
    entries: str  # the select that gets the format's fields out of the table
    table: pa.Table
    size: int


class _ChunkBuffer:
    def __init__(self) -> None:
        self.size = 0
        self._lists: defaultdict[str, list[Any]] = defaultdict(list)
        self._tables: list[pa.Table] = []

    def add_chunk(self, file: int, chunk: Chunk) -> None:
        self.size += chunk.size
        if isinstance(chunk.columns, dict):
            self._lists["file"] += [file] * len(chunk.columns["line"])
            for name, values in chunk.columns.items():
                self._lists[name] += values
        else:
            self._tables.append(chunk.columns.add_column(0, "file", [np.full(len(chunk.columns), file, np.int32)]))

    def create_batch(self, format: Format, overrides: ColumnOverrides) -> Batch:
        if self._tables:
            table = pa.concat_tables(self._tables)
        elif "block" in self._lists:
            table = json_records.split_blocks(**self._lists)
        else:
            table = pa.table(
                {name: pa.array(cells, _TYPES.get(name, pa.string())) for name, cells in self._lists.items()}
            )
        return Batch(format, _select_entries(format, table, overrides), table, self.size)


def _select_entries(format: Format, table: pa.Table, overrides: ColumnOverrides) -> str:
    if isinstance(format, Nested):
        return selects.select_nested_entries(format)
    assert isinstance(format, Flat)
    if "json" in table.column_names:
        return selects.select_flat_json_entries(format, _fetch_json_keys(table), overrides)
    return selects.select_table_entries(format, table.column_names)


def iter_batches(chunks: Iterable[tuple[InputPart, Chunk]]) -> Iterator[Batch]:
    buffers: defaultdict[tuple[Format, ColumnOverrides, Any], _ChunkBuffer] = defaultdict(_ChunkBuffer)
    for part, chunk in chunks:
        assert part.format
        key = (
            part.format,
            part.overrides,
            tuple(chunk.columns) if isinstance(chunk.columns, dict) else chunk.columns.schema,
        )
        buffers[key].add_chunk(part.number, chunk)
        if buffers[key].size >= BATCH_BYTES:
            yield buffers.pop(key).create_batch(part.format, part.overrides)
    yield from (buffer.create_batch(format, overrides) for (format, overrides, _), buffer in buffers.items())


@cache
def _get_connection() -> duckdb.DuckDBPyConnection:
    """Batches are created while the run's own connection is busy with earlier ones."""
    return connect_in_memory(threads="1")


def _fetch_json_keys(table: pa.Table) -> list[str]:
    with _get_connection().cursor() as con:
        rows = con.register("chunk", table.__arrow_c_stream__()).execute(selects.JSON_KEYS).fetchall()
    return [key for (key,) in rows]
