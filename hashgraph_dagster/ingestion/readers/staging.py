"""Loading records into DuckDB. Its threads pull batches on demand, so opening files and parsing overlap."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Self

import pyarrow as pa
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import execute_sql, load_sql
from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers import json_records, limits, selects
from hashgraph_dagster.ingestion.readers.batches import Batch, iter_batches
from hashgraph_dagster.ingestion.readers.entries import Chunk, InputPart
from hashgraph_dagster.ingestion.readers.json_documents import NOT_AN_OBJECT
from hashgraph_dagster.ingestion.readers.text import UNDECODABLE

QUERY_BYTES = 1 << 28  # of input; bad records are counted between queries
PARAMETERS = {"max_text_bytes": limits.MAX_TEXT_BYTES, "undecodable": UNDECODABLE}


class Staging:
    def __init__(self, con: DuckDBPyConnection) -> None:
        self._con = con
        self._parts: dict[int, InputPart] = {}
        self._is_empty, self._bytes = True, 0
        con.execute(load_sql("ingestion/macros"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if not failure:
            self._con.execute("drop table if exists records")

    def stage_chunks(self, chunks: Iterable[tuple[InputPart, Chunk]]) -> bool:
        """Create the table `records`, also with those of parts that failed later. Return False if there are none."""
        for _, batches in groupby(iter_batches(self._register_parts(chunks)), self._get_query_key):
            self._insert_batches(batches)
            if self._fail_parts_over_limit():
                for _, reparsed in groupby(iter_batches(self._reparse_records()), self._get_query_key):
                    self._insert_batches(reparsed)
                self._con.execute("update records set unparsed_json = null where unparsed_json is not null").fetchall()
        if files := [part.number for part in self._parts.values() if part.is_supplement]:
            self._con.execute(load_sql("ingestion/complete_texts"), {"supplement_files": files}).fetchall()
        return not self._is_empty

    def _register_parts(self, chunks: Iterable[tuple[InputPart, Chunk]]) -> Iterator[tuple[InputPart, Chunk]]:
        for part, chunk in chunks:
            self._parts[part.number] = part
            yield part, chunk

    def _get_query_key(self, batch: Batch) -> object:
        self._bytes += batch.size
        return batch.format, batch.entries, batch.table.schema, self._bytes // QUERY_BYTES

    def _insert_batches(self, batches: Iterator[Batch]) -> None:
        first = next(batches)
        pieces = (piece for batch in chain([first], batches) for piece in batch.table.to_batches())
        # As a bare stream, because Arrow's own scanner would read ahead without bound.
        self._con.register("chunk", pa.RecordBatchReader.from_batches(first.table.schema, pieces).__arrow_c_stream__())
        action = "create or replace temp table records as" if self._is_empty else "insert into records"
        statement = f"{action} {selects.select_records(first.format, first.entries)}"
        execute_sql(self._con, statement, {**PARAMETERS, **first.format.parameters}).fetchall()
        self._con.unregister("chunk")
        self._is_empty = False

    def _fail_parts_over_limit(self) -> bool:
        """Stop reading each part with over `MAX_BAD_RECORDS`. Return whether there are any bad records."""
        bad = "count_if(problem is not null and not notice)"
        found = self._con.execute(f"select file, {bad} as bad, count(*) from records group by file having bad > 0")
        rows = found.fetchall()
        for file, bad_count, record_count in rows:
            if bad_count > max(limits.MAX_BAD_RECORDS, record_count / 2):
                problem = f"most of its records cannot be used, and they pass the limit of {limits.MAX_BAD_RECORDS:,}"
                self._parts[file].error = InputFileError(problem)
                self._con.execute("delete from records where file = ?", [file]).fetchall()
        return bool(rows)

    def _reparse_records(self) -> list[tuple[InputPart, Chunk]]:
        """Parse in Python the JSON that its file's format could not, and delete the rows that this replaces."""
        unparsed = self._con.execute(
            "select rowid, file, line, problem, unparsed_json from records where unparsed_json != ''"
        )
        reparsed, replaced = [], []
        for row, file, line, problem, text in unparsed.fetchall():
            part = self._parts[file]
            found = json_records.reparse_line(text, part.overrides)
            if found and (problem == NOT_AN_OBJECT or found[0][0] is not part.format):
                replaced.append(row)
                for format, record in found:
                    chunk = Chunk({"line": [line], "problem": [None], "json": [record]}, len(record))
                    reparsed.append((replace(part, format=format), chunk))
        self._con.register("replaced", pa.table({"row": pa.array(replaced, pa.int64())}))
        self._con.execute("delete from records where rowid in (from replaced)").fetchall()
        self._con.unregister("replaced")
        return reparsed
