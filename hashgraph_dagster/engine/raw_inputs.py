"""The views of the raw store that a few tables read in addition to their `deps`."""

from collections.abc import Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.storage.raw_manifest import RowKind
from hashgraph_dagster.storage.suppression import define_deletion_filter
from hashgraph_dagster.storage.views import select_indexed_rows
from hashgraph_dagster.tables import RAW_ROWS, Table

RECORD_COLUMNS = (
    *("path", "content_hash", "format", "status", "error_message", "read_at", "record_count", "post_count"),
    *("notice_count", "rejected_count", "deletion_count", "forgotten_count", "superseded_count", "encoding", "warning"),
)


def open_raw_inputs(snapshot: WarehouseSnapshot, con: DuckDBPyConnection, table: Table, keys: Sequence[str]) -> None:
    views = {}
    if table.from_raw_store and table.is_daily:
        views[RAW_ROWS] = snapshot.raw.select_rows(RowKind.POSTS, keys)
    elif table.from_raw_store:
        columns = {name: [getattr(record, name) for record in snapshot.raw.records] for name in RECORD_COLUMNS}
        segments = pa.array([record.segments for record in snapshot.raw.records], pa.list_(pa.string()))
        con.register("ingestion_records", pa.table(columns | {"segments": segments}))
        views["raw_rejects"] = snapshot.raw.select_rows(RowKind.REJECTS)
    elif RAW_ROWS in table.view_deps:
        views["raw_index"] = snapshot.select_stored_rows("raw_posts", keys)
        views["indexed_rows"] = select_indexed_rows("from raw_index", snapshot.select_raw_rows(keys))
    elif table.reads_outages:
        schema = pa.schema({"started_at": pa.string(), "ended_at": pa.string()})
        con.register("outages", pa.Table.from_pylist(snapshot.outages, schema))
    elif "source_files" in table.deps:  # which changes with each new deletion notice
        define_deletion_filter(snapshot.warehouse, con)
    for name, select in views.items():
        con.execute(f"create or replace temp view {name} as {select}")
