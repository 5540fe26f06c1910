"""`hashgraph.duckdb`: views of the Parquet files and nothing else, so that no reader can ever block a run."""

import glob
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from hashgraph_dagster.database import (
    connect_in_memory,
    copy_to_parquet,
    define_patterns,
    limit_memory,
    quote_identifier,
    quote_literal,
    read_parquet,
)
from hashgraph_dagster.storage.atomic_io import compute_digest, get_file_size, publish_path, read_cache, write_json
from hashgraph_dagster.storage.raw import decode_rows, select_no_rows
from hashgraph_dagster.storage.raw_manifest import RowKind
from hashgraph_dagster.storage.views import apply_view, get_view_sources
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import RAW_ROWS, TABLES

# Each table has this partition, without rows, so that its view works before the first build.
SCHEMA_KEY = "_schema"
# While this file exists, the catalog also shows the tables and columns that only an earlier release declares.
RETIRED_MARKER = "has-retired-data"
STAMP_FILE = "catalog.json"


def ensure_current(warehouse: Warehouse) -> None:
    """Write the catalog if it is missing or damaged, the warehouse has moved, or a release changed the tables."""
    if not _is_current(warehouse):
        write_catalog(warehouse)


def write_catalog(warehouse: Warehouse, keep_retired: bool = True) -> None:
    """Without `keep_retired`, also delete what only an earlier release declares. No stale partition may be left."""
    with warehouse.lock_temp_directory("catalog") as temp_directory:
        marker = warehouse.root / RETIRED_MARKER
        # The oldest stable storage format, which any DuckDB client opens.
        with duckdb.connect(
            temp_directory / "hashgraph.duckdb", config={"storage_compatibility_version": "v1.0.0"}
        ) as con:
            declared = {
                warehouse.get_partition_path(table, SCHEMA_KEY): table.storage.select_empty()
                for table in TABLES.values()
            }
            for path, columns in declared.items():
                stored, expected = (
                    _fetch_column_types(con, f"from {read_parquet([path])}"),
                    _fetch_column_types(con, columns),
                )
                has_retired = keep_retired and bool(stored.keys() - expected.keys())
                if has_retired:
                    marker.touch()
                    columns = f"({columns}) union all by name from {read_parquet([path])}"
                if stored != expected:
                    _write_schema(con, columns, path, temp_directory)
            _write_schema(con, select_no_rows(RowKind.POSTS), _get_raw_schema_path(warehouse), temp_directory)
            if keep_retired and _list_retired_tables(warehouse):
                marker.touch()
            _create_views(con, warehouse, with_retired=keep_retired and marker.exists())
        publish_path(temp_directory / "hashgraph.duckdb", warehouse.catalog)
        write_json(warehouse.root / STAMP_FILE, _compute_stamp(warehouse))
        if not keep_retired:
            for directory in _list_retired_tables(warehouse):
                shutil.rmtree(directory)
            marker.unlink(missing_ok=True)


def drop_retired_data(warehouse: Warehouse) -> None:
    """Delete the tables and columns of earlier releases. An outdated catalog has not yet detected them."""
    if has_retired_data(warehouse) or not _is_current(warehouse):
        write_catalog(warehouse, keep_retired=False)


def has_retired_data(warehouse: Warehouse) -> bool:
    return (warehouse.root / RETIRED_MARKER).exists()


def open_connection(warehouse: Warehouse) -> duckdb.DuckDBPyConnection:
    if is_writable := warehouse.is_writable():
        ensure_current(warehouse)
    con = connect_in_memory(preserve_insertion_order="true", enable_external_file_cache="true")
    if is_writable or _is_current(warehouse):
        # Attached, since connections to one file share a database and its settings with all others in the process.
        con.execute(f"attach {quote_literal(warehouse.catalog)} as hashgraph (read_only); use hashgraph")
    else:  # The catalog of a read-only copy still points at the original.
        con.execute("attach ':memory:' as hashgraph; use hashgraph")
        _create_views(con, warehouse, with_retired=True)
    settings = warehouse.load_settings()
    spill_directory = warehouse.root / "scratch" / "queries" if is_writable else Path(_get_temp_directory().name)
    limit_memory(con, settings.memory_limit, spill_directory)
    return con.execute(f"set timezone = {quote_literal(settings.timezone)}")


@cache
def _get_temp_directory() -> TemporaryDirectory[str]:
    """Private to the user, since spilled rows hold posts. It is deleted when the process exits."""
    return TemporaryDirectory(prefix="hashgraph-")


def _fetch_column_types(con: duckdb.DuckDBPyConnection, select: str) -> dict[str, str]:
    """Return the type of each column, or nothing for a missing or damaged file."""
    try:
        return {name: column_type for name, column_type, *_ in con.execute(f"describe {select}").fetchall()}
    except duckdb.Error:
        return {}


def _write_schema(con: duckdb.DuckDBPyConnection, select: str, path: Path, temp_directory: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    con.execute(copy_to_parquet(select, temp_directory / path.name))
    publish_path(temp_directory / path.name, path)


def _get_raw_schema_path(warehouse: Warehouse) -> Path:
    return warehouse.raw / RowKind.POSTS / f"{SCHEMA_KEY}.parquet"


def _create_views(con: duckdb.DuckDBPyConnection, warehouse: Warehouse, with_retired: bool) -> None:
    """With `with_retired`, the files may be of an earlier release, and so have other tables and columns."""
    define_patterns(con).execute("create macro fold(spelling) as lower(spelling)")  # See `sampled_posts.sql`.
    settings = warehouse.load_settings()
    raw_rows = decode_rows(RowKind.POSTS, _read_partitions(warehouse.raw / RowKind.POSTS, "file_row_number"))
    for table in TABLES.values():
        partitions, storage = _read_partitions(warehouse.get_table_directory(table)), table.storage
        if not with_retired:
            stored_rows = f"select {', '.join(column.name for column in storage.columns)} from {partitions}"
        elif warehouse.get_partition_path(table, SCHEMA_KEY).exists():
            stored_rows = f"({storage.select_empty()}) union all by name from {partitions}"
        else:
            stored_rows = storage.select_empty()
        sources = {name: raw_rows if name == RAW_ROWS else f"from main.{name}" for name in get_view_sources(table)}
        con.execute(f"create view {table.name} as {apply_view(table, stored_rows, sources, settings)}")
        con.execute(f"comment on view {table.name} is {quote_literal(table.description)}")
    for directory in _list_retired_tables(warehouse) if with_retired else ():
        if any(directory.glob("*.parquet")):
            con.execute(f"create view {quote_identifier(directory.name)} as from {_read_partitions(directory)}")


def _list_retired_tables(warehouse: Warehouse) -> list[Path]:
    return [path for path in warehouse.root.glob("tables/*") if path.is_dir() and path.name not in TABLES]


def _read_partitions(directory: Path, option: str = "union_by_name") -> str:
    """Columns are matched by name, so that files from before a column was added still open."""
    files = quote_literal(glob.escape(str(directory)) + "/*.parquet")
    return f"read_parquet({files}, hive_partitioning = false, {option} = true)"


def _is_current(warehouse: Warehouse) -> bool:
    return bool(read_cache(warehouse.root / STAMP_FILE, None) == _compute_stamp(warehouse))


def _compute_stamp(warehouse: Warehouse) -> str:
    """Hash the warehouse's path, the views' definitions, and the sizes of the files that `write_catalog` writes."""
    settings = warehouse.load_settings()
    views = {table.name: apply_view(table, table.storage.select_empty(), {}, settings) for table in TABLES.values()}
    schemas = [
        _get_raw_schema_path(warehouse),
        *(warehouse.get_partition_path(table, SCHEMA_KEY) for table in TABLES.values()),
    ]
    return compute_digest([str(warehouse.root), views, list(map(get_file_size, [warehouse.catalog, *schemas]))])
