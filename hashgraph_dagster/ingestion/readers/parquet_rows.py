"""Parquet. A row's number serves as its line number."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hashgraph_dagster.ingestion.readers.entries import ENTRY_BYTES, Chunk, Entries
from hashgraph_dagster.ingestion.readers.format_detection import (
    ColumnOverrides,
    create_format_error,
    detect_format,
    detect_header_format,
    list_paths,
    match_columns,
)
from hashgraph_dagster.ingestion.readers.formats import Flat, Format, Nested

ROWS_PER_CHUNK = 1 << 17


def read_entries(stream: Any, overrides: ColumnOverrides) -> Entries:
    file = pq.ParquetFile(stream)
    names = tuple(column.name for column in file.schema_arrow if not pa.types.is_nested(column.type))
    header_format, columns = detect_header_format(names, overrides), list(names)
    if len(names) < len(file.schema_arrow):  # A data frame of JSON keeps its structure.
        for record in next((batch.to_pylist() for batch in file.iter_batches(1)), []):
            format, columns = detect_format(record, overrides), list_paths(record)
            has_named_path = any(name in columns and name not in names for _, name in overrides)
            if format and (isinstance(format, Nested) or has_named_path or not header_format):
                return Entries(format, _iter_nested_chunks(file, format))
    if header_format:
        return Entries(header_format, _iter_flat_chunks(file, header_format, names, overrides))
    raise create_format_error([columns], overrides)


def _iter_flat_chunks(
    file: pq.ParquetFile, format: Flat, names: tuple[str, ...], overrides: ColumnOverrides
) -> Iterator[Chunk]:
    source = {field: found[0] for field, found in match_columns(format, names, overrides).items()}
    # Spark and Hive store instants this way. Arrow hands them over without their zone.
    in_utc = {column.path for column in file.schema if column.physical_type == "INT96"}
    first_row = 1
    for batch in file.iter_batches(ROWS_PER_CHUNK, columns=sorted(set(source.values()))):
        batch.validate(full=True)
        names = tuple(batch.schema.names)
        fields = {
            field: _normalise_column(batch.column(names.index(name)), name in in_utc) for field, name in source.items()
        }
        fields["text"] = pc.fill_null(fields["text"].cast(pa.large_string()), "")  # as data frames store an empty cell
        rows = np.arange(first_row, first_row + len(batch))
        yield Chunk(
            pa.table({"line": rows, "problem": pa.nulls(len(batch), pa.string()), **fields}),
            batch.nbytes + ENTRY_BYTES * len(rows),
        )
        first_row += len(batch)


def _normalise_column(column: pa.Array, in_utc: bool) -> pa.Array:
    """Cast `column` to a type that DuckDB accepts whatever the values are."""
    if pa.types.is_timestamp(column.type):
        target_type = pa.timestamp("us", "UTC" if in_utc else column.type.tz)
        return pc.cast(column, options=pc.CastOptions(target_type, allow_time_truncate=True))
    as_text = (pa.types.is_float16, pa.types.is_decimal, pa.types.is_binary)
    return column.cast(pa.string()) if any(is_type(column.type) for is_type in as_text) else column


def _iter_nested_chunks(file: pq.ParquetFile, format: Format) -> Iterator[Chunk]:
    columns = [name for name in file.schema_arrow.names if not isinstance(format, Nested) or name in format.shape]
    first_row = 1
    for batch in file.iter_batches(1 << 12, columns=columns):
        texts = [json.dumps(record, default=str) for record in batch.to_pylist()]
        rows = list(range(first_row, first_row + len(batch)))
        yield Chunk({"line": rows, "problem": [None] * len(batch), "json": texts}, sum(map(len, texts)))
        first_row += len(batch)
