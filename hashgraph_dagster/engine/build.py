"""Building a table: compute into a temporary directory, check, and only then publish."""

import importlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import (
    MAX_COMPACT_ROWS,
    copy_to_parquet,
    execute_sql,
    fetch_dicts,
    load_sql,
    read_parquet,
    write_partitions,
)
from hashgraph_dagster.engine.batches import find_pending_tasks, iter_batches
from hashgraph_dagster.engine.checks import CheckResults, run_checks
from hashgraph_dagster.engine.code_version import get_source_path
from hashgraph_dagster.engine.progress import Progress, ignore_progress
from hashgraph_dagster.engine.raw_inputs import open_raw_inputs
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import PartitionTask, WarehouseSnapshot
from hashgraph_dagster.engine.virtual_rows import get_cache_name, select_cached
from hashgraph_dagster.storage import views
from hashgraph_dagster.storage.locks import WHOLE_TABLE, Shard, lock_table
from hashgraph_dagster.storage.partition_manifest import PartitionRecord, Records
from hashgraph_dagster.storage.raw import format_day_filter
from hashgraph_dagster.storage.table_files import (
    choose_file_key,
    format_file_key,
    publish_partitions,
    retain_partitions,
)
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import RAW_ROWS, TABLES, Partitioning, Table


@dataclass(frozen=True)
class PartitionResult:
    table: Table
    key: str
    fingerprint: str
    reason: str  # why it was built
    checks: CheckResults
    metrics: dict[str, float]  # the values of `table.plotted_columns`

    @property
    def is_published(self) -> bool:
        return not any(failure.check.blocking for failure in self.checks.failures)


def build_table(
    warehouse: Warehouse,
    con: DuckDBPyConnection,
    table: Table,
    request: BuildRequest,
    progress: Progress = ignore_progress,
    shard: Shard = WHOLE_TABLE,
) -> Iterator[list[PartitionResult]]:
    """Build the partitions in `shard` of `table` that `request` needs, and yield the results of each batch.

    A batch is recorded only after the caller has taken its results, so Dagster's history never misses one.
    """
    with lock_table(warehouse, table.name, shard) as temp_directory:
        snapshot = WarehouseSnapshot(warehouse)
        manifest = snapshot.get_manifest(table.name)
        if shard == WHOLE_TABLE and snapshot.get_obsolete_keys(table):
            retain_partitions(con, manifest, snapshot.get_expected_keys(table))
        pending, done_count = find_pending_tasks(snapshot, table, request, shard), 0
        if pending and table.model:
            fetch_model(snapshot, progress)
        for batch in iter_batches(snapshot, table, pending):
            progress(table.name, done_count, len(pending))
            done_count += len(batch)
            file_keys = {task.key: choose_file_key(table, task.key, snapshot.raw) for task in batch}
            results, paths = _stage_batch(snapshot, con, table, batch, file_keys, temp_directory / "staged")
            passed: Records = {}
            failed: Records = {}
            for task, result in zip(batch, results, strict=True):
                messages = {failure.check.name: failure.message for failure in result.checks.failures}
                (passed if result.is_published else failed)[task.key] = PartitionRecord(
                    task.provenance, result.checks.row_count, file_keys[task.key], messages, request.requested_at
                )
            with publish_partitions(con, manifest, passed, failed, paths):
                yield results


def fetch_model(snapshot: WarehouseSnapshot, progress: Progress = ignore_progress) -> None:
    """Download and verify the pretrained model, or raise `ModelUnavailableError`."""
    from hashgraph_dagster.tables.transforms.embedding_model import download_embedding_model, load_embedding_model

    if not snapshot.settings.embedding_model_directory:
        download_embedding_model(progress)
    load_embedding_model(snapshot.settings.embedding_model_directory)


def open_inputs(
    snapshot: WarehouseSnapshot, con: DuckDBPyConnection, table: Table, batch: list[PartitionTask]
) -> dict[str, Any]:
    """Create views of exactly the partitions that `batch` reads. Return the settings that `table` declares."""
    views = con.execute("select view_name from duckdb_views() where temporary and view_name in ?", [list(TABLES)])
    for (name,) in views.fetchall():
        con.execute(f"drop view {name}")
    for name in batch[0].inputs:
        keys = sorted({key for task in batch for key in task.inputs[name]})
        select = select_cached(snapshot, con, name, keys)
        if name == "days":  # A day that failed a check in another input must not be counted as a day of zeros.
            select += f" where {format_day_filter(sorted({day for task in batch for day in task.days}))}"
        if name == "trending_hashtags" and table.partitioning is Partitioning.SHARD:
            # Assign hashtags round-robin by `peak_posts` descending, so that the shards take about equally long.
            shards = snapshot.get_shard_keys()
            rank = "row_number() over (order by peak_posts desc, hashtag) - 1"
            select += f" qualify ({rank}) % {len(shards)} = {shards.index(batch[0].key)}"
        con.execute(f"create temp view {name} as {select}")
    if table.is_recursive:
        earlier_days = [day for day in batch[0].days if day < batch[0].key]
        con.execute(f"create temp view {table.name} as {snapshot.select_partitions(table.name, earlier_days)}")
    if table.is_daily:  # The views may also hold earlier days.
        con.execute(f"create or replace temp view built_days as select unnest({[t.key for t in batch]}::date[]) as day")
    open_raw_inputs(snapshot, con, table, [task.key for task in batch])
    return snapshot.settings.get_values(table.settings)


def _stage_batch(
    snapshot: WarehouseSnapshot,
    con: DuckDBPyConnection,
    table: Table,
    batch: list[PartitionTask],
    file_keys: dict[str, str],
    directory: Path,
) -> tuple[list[PartitionResult], dict[str, Path]]:
    """Compute and check `batch`. Return its results, and the path in `directory` of each of `file_keys`' values."""
    keys, days = list(file_keys), sorted({day for task in batch for day in task.days})
    parameters = open_inputs(snapshot, con, table, batch)
    select = table.storage.select_typed(_compute_rows(con, table.storage, parameters))
    if table.is_daily:
        select += f" where {format_day_filter(keys)}"
    post_count = max(map(snapshot.raw.count_posts, days), default=0)
    cache_name = get_cache_name(table.name, {task.key: task.provenance for task in batch})
    if views.is_virtual(table, snapshot.raw, snapshot.settings):
        execute_sql(con, f"create or replace temp table {cache_name} as {select}", parameters).fetchall()
        select, staged = f"from ({views.select_placeholders(table, days)})", f"from {cache_name}"
        paths = _write_files(con, table, select, parameters, file_keys, directory, post_count)
    else:
        paths = _write_files(con, table.storage, select, parameters, file_keys, directory, post_count)
        staged = f"from {read_parquet(paths.values())}"
        if RAW_ROWS in table.view_deps:
            staged = snapshot.apply_view(table, staged, keys)
    con.execute(f"create or replace temp view staged as {staged}")
    checks, metrics = run_checks(con, table, keys, parameters), _fetch_metrics(con, table)
    published = snapshot.get_manifest(table.name).published
    results = [
        PartitionResult(
            table,
            task.key,
            task.provenance.fingerprint,
            (snapshot.get_stale_reason(table, task) or "requested") if task.key in published else "first build",
            checks[task.key],
            metrics.get(task.key, {}),
        )
        for task in batch
    ]
    if not all(result.is_published for result in results):
        con.execute(f"drop table if exists {cache_name}")
    return results, paths


def _fetch_metrics(con: DuckDBPyConnection, table: Table) -> dict[str, dict[str, float]]:
    """Return the non-null values of `table.plotted_columns` for each staged day."""
    rows = fetch_dicts(con.execute("from staged")) if table.plotted_columns else []
    return {
        str(row["day"]): {name: row[name] for name in table.plotted_columns if row[name] is not None} for row in rows
    }


def _write_files(
    con: DuckDBPyConnection,
    table: Table,
    select: str,
    parameters: dict[str, Any],
    file_keys: dict[str, str],
    directory: Path,
    post_count: int,
) -> dict[str, Path]:
    """Write the rows of `select`, and return the paths by file key. `post_count` is that of the largest day."""
    shutil.rmtree(directory, ignore_errors=True)
    # Sorted rows compress better, but sorting a large day would take longer than writing it.
    if table.is_daily and table.key and post_count <= MAX_COMPACT_ROWS:
        select += f" order by {', '.join(table.key)}"
    values, expression = set(file_keys.values()), format_file_key(file_keys) if table.is_daily else ""
    paths = write_partitions(con, select, directory, expression, values, post_count, parameters)
    for file_key in values - paths.keys():
        paths[file_key] = directory / f"{file_key}.parquet"
        con.execute(copy_to_parquet(table.select_empty(), paths[file_key]))
    return paths


def _compute_rows(con: DuckDBPyConnection, table: Table, parameters: dict[str, Any]) -> str:
    """Run the code of `table`, and return its rows as a subquery."""
    if get_source_path(table).suffix == ".sql":
        return f"({load_sql(f'{table.stage}/{table.name}')})"
    transform = importlib.import_module(f"hashgraph_dagster.tables.transforms.{table.name}")
    frame = transform.compute_rows(con, **{name: parameters[name] for name in table.settings})
    if frame.is_empty():
        return f"({table.select_empty()})"
    con.register("computed", frame.to_arrow())
    # A transform may leave out a column that is null throughout.
    return f"(from computed union all by name ({table.select_empty()}))"
