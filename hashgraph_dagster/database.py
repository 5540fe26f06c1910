"""Loading the SQL files, opening DuckDB connections, and reading and writing Parquet."""

import glob
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection, NotImplementedException
from duckdb.func import PythonUDFType

from hashgraph_dagster.hashtags import HASHTAG_CHARACTERS, LINK

SQL_DIRECTORY = Path(str(resources.files("hashgraph_dagster.sql")))

SHARED_SELECT_PATTERN = re.compile(r"(?<=from |join )shared\.(\w+)")

BYTES_PER_THREAD = 1_250_000_000  # More makes a day of nine million posts no faster.
# A dictionary halves the time to search a small day's hashtags. Larger ones, and Bloom filters, cost more to write
# than they ever save.
FAST_PARQUET = "compression_level 1, parquet_version v2, dictionary_size_limit 10000, write_bloom_filter false"
COMPACT_PARQUET = "compression_level 9, parquet_version v1, dictionary_size_limit 100, write_bloom_filter false"
MAX_COMPACT_ROWS = 100_000

CONNECTION_CONFIG = {
    "autoinstall_known_extensions": "false",
    # Tables are replaced under the same file name, and row order means nothing in any of them.
    "enable_external_file_cache": "false",
    "preserve_insertion_order": "false",
    # A checkpoint compresses the temporary tables, which takes half as long as filling them did.
    "checkpoint_threshold": "1000TB",
}


@cache
def load_sql(name: str) -> str:
    """Return the text of `sql/<name>.sql`, with each `shared.x` replaced by the select in `sql/shared/x.sql`."""
    text = (SQL_DIRECTORY / f"{name}.sql").read_text(encoding="utf-8")
    return SHARED_SELECT_PATTERN.sub(lambda match: f"(\n{load_sql(f'shared/{match[1]}')})", text)


def connect_in_memory(**config: str) -> DuckDBPyConnection:
    """Open a private in-memory database. `config` overrides `CONNECTION_CONFIG`."""
    return duckdb.connect(config={**CONNECTION_CONFIG, **config}).execute("set enable_progress_bar = false")


def configure_connection(con: DuckDBPyConnection, memory_limit: str, temp_directory: Path) -> DuckDBPyConnection:
    """Make `con` ready to build tables, within `memory_limit` and spilling into `temp_directory`."""
    limit_memory(prepare_connection(con), memory_limit, temp_directory / "spill")
    return con


def prepare_connection(con: DuckDBPyConnection) -> DuckDBPyConnection:
    from hashgraph_dagster import udfs  # Imported late, so that queries need not load Polars and Arrow.

    con.execute("set timezone = 'UTC'; set enable_progress_bar = false")
    con.create_function("fold_unicode", udfs.fold_unicode, ["VARCHAR"], "VARCHAR", type=PythonUDFType.ARROW)
    con.create_function("extract_hashtags", udfs.extract_hashtags, ["VARCHAR"], "VARCHAR[]", type=PythonUDFType.ARROW)
    return define_patterns(con).execute(load_sql("macros"))


def define_patterns(con: DuckDBPyConnection) -> DuckDBPyConnection:
    con.execute(f"create macro hashtag_characters() as {quote_literal(HASHTAG_CHARACTERS)}")
    return con.execute(f"create macro link_pattern() as {quote_literal(LINK)}")


def limit_memory(con: DuckDBPyConnection, memory_limit: str, spill_directory: Path) -> None:
    """Apply `memory_limit`. Beyond it, DuckDB spills to `spill_directory`, which it creates on demand."""
    if memory_limit == "auto":
        # Its own default is 80% of the memory of the machine or container.
        select = "select parse_formatted_bytes(current_setting('memory_limit')), current_setting('threads')"
        [(default_bytes, threads)] = con.execute(f"reset memory_limit; {select}").fetchall()
        memory_limit = f"{min(default_bytes * 5 // 8, max(2, threads) * BYTES_PER_THREAD)} bytes"
    con.execute(f"set memory_limit = {quote_literal(memory_limit)}")
    with suppress(NotImplementedException):  # Another connection to the same database is spilling there already.
        con.execute(f"set temp_directory = {quote_literal(spill_directory)}")


def quote_literal(value: object) -> str:
    """Return `value` as a string literal, for the clauses in which DuckDB takes no parameter."""
    return "'" + str(value).replace("'", "''") + "'"


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_parquet(paths: Iterable[Path], row_count: int | None = None, with_row_numbers: bool = False) -> str:
    # DuckDB takes every path for a glob, and a directory named `a=b` for a column.
    files = ", ".join(quote_literal(glob.escape(str(path))) for path in paths)
    # DuckDB otherwise estimates the size from the first file, and a small first day gives a bad join order.
    size = f", explicit_cardinality = {row_count}" if row_count else ""
    return f"read_parquet([{files}], hive_partitioning = false{size}{', file_row_number = true' * with_row_numbers})"


def filter_parameters(sql: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of `parameters` that `sql` names, since DuckDB refuses unused ones."""
    return {name: value for name, value in parameters.items() if re.search(rf"\${name}\b", sql)}


def execute_sql(con: DuckDBPyConnection, sql: str, parameters: Mapping[str, Any]) -> DuckDBPyConnection:
    return con.execute(sql, filter_parameters(sql, parameters))


def get_column_names(result: DuckDBPyConnection) -> list[str]:
    return [column[0] for column in result.description]


def iter_rows(result: DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of `result` without holding all of them in memory."""
    while rows := result.fetchmany(10_000):
        yield from rows


def fetch_dicts(result: DuckDBPyConnection) -> list[dict[str, Any]]:
    names = get_column_names(result)
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def copy_to_parquet(select: str, target: Path, partition_by: str | None = None, row_count: int = 0) -> str:
    """The statement that writes one file or, for each value of a column, a directory `column=value` of files.

    `row_count` is the size of the largest file or of what it is computed from, and chooses the compression.
    """
    split = f", partition_by {partition_by}" if partition_by else ""
    options = FAST_PARQUET if row_count > MAX_COMPACT_ROWS else COMPACT_PARQUET
    return f"copy ({select}) to {quote_literal(target)} (format parquet, compression zstd, {options}{split})"


def write_partitions(
    con: DuckDBPyConnection,
    select: str,
    directory: Path,
    expression: str,
    values: Collection[str],
    row_count: int = 0,
    parameters: Mapping[str, Any] | None = None,
) -> dict[str, Path]:
    """Write one file for each of `values`, which include all of `expression`. Those without rows may be left out."""
    directory.mkdir()
    paths = {value: directory / f"{value}.parquet" for value in values}
    if len(paths) == 1:  # Splitting rows holds them all in memory first, which takes as long as writing them.
        execute_sql(con, copy_to_parquet(select, next(iter(paths.values())), None, row_count), parameters or {})
        return paths
    rows = f"select *, {expression} as file_key from ({select})"
    execute_sql(con, copy_to_parquet(rows, directory / "split", "file_key", row_count), parameters or {})
    for value in values:
        parts = list((directory / "split" / f"file_key={value}").glob("*.parquet"))
        if len(parts) > 1:
            con.execute(copy_to_parquet(f"from {read_parquet(parts)}", paths[value], None, row_count))
        elif parts:
            paths[value] = parts[0]
        else:
            del paths[value]
    return paths
