"""The stages of a run. Dagster executes each as a step, and `execute_build` executes them all without it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.collectors.compaction import merge_fragments, remove_merged_fragments
from hashgraph_dagster.database import configure_connection
from hashgraph_dagster.engine.batches import find_pending_tasks
from hashgraph_dagster.engine.build import PartitionResult, build_table, fetch_model
from hashgraph_dagster.engine.progress import Progress, ignore_progress
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
from hashgraph_dagster.errors import HashgraphError, ModelUnavailableError
from hashgraph_dagster.ingestion.ingest import read_inputs
from hashgraph_dagster.privacy import erasure
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.garbage import collect_garbage, find_garbage
from hashgraph_dagster.storage.integrity import describe_lost_rows, remove_damaged_files
from hashgraph_dagster.storage.raw import lock_store
from hashgraph_dagster.storage.raw_manifest import IngestionRecord
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, Table

MAX_LISTED_FAILURES = 5


def execute_build(
    warehouse: Warehouse,
    con: DuckDBPyConnection,
    temp_directory: Path,
    request: BuildRequest,
    progress: Progress = ignore_progress,
) -> Iterator[PartitionResult]:
    """Ingest, and build `request.tables` in order. A failed partition blocks no other, and raises at the end."""
    configure_connection(con, warehouse.load_settings().memory_limit, temp_directory)
    ingest_inputs(warehouse, con, request, progress)
    for table in (table for table in TABLES.values() if table.name in request.tables):
        with suppress(ModelUnavailableError):
            for results in build_table(warehouse, con, table, request, progress):
                yield from results
    finalize_run(warehouse, request)


def ingest_inputs(
    warehouse: Warehouse, con: DuckDBPyConnection, request: BuildRequest, progress: Progress = ignore_progress
) -> list[IngestionRecord]:
    """Prepare the warehouse for building and, if `request.tables` has `source_files`, read the new input files."""
    remove_damaged_files(warehouse)
    erasure.resume_pending_erasure(warehouse, con)
    catalog.ensure_current(warehouse)
    if "source_files" not in request.tables:
        return []
    merge_fragments(warehouse)
    records = read_inputs(warehouse, con, request.paths, request.min_file_age_seconds, progress, request.requested_at)
    remove_merged_fragments(warehouse, con)
    erasure.honour_deletions(warehouse, con)
    erasure.resume_pending_erasure(warehouse, con)
    return records


def finalize_run(warehouse: Warehouse, request: BuildRequest) -> None:
    """Delete data that has been replaced. Raise `HashgraphError` for what is lost, or `request` could not publish."""
    if catalog.has_retired_data(warehouse) and not find_stale_partitions(warehouse):
        catalog.write_catalog(warehouse, keep_retired=False)
    if find_garbage(warehouse):
        with lock_store(warehouse):
            collect_garbage(warehouse)
    snapshot, failures = WarehouseSnapshot(warehouse), describe_lost_rows(warehouse)
    for table in (table for table in TABLES.values() if table.name in request.tables):
        failures += _describe_failed_partitions(snapshot, table, request) + _describe_missing_model(
            snapshot, table, request
        )
        if request.force and not failures:
            failures += _describe_missing_inputs(snapshot, table, request)
    if len(failures) > MAX_LISTED_FAILURES:
        failures[MAX_LISTED_FAILURES:] = [f"and {len(failures) - MAX_LISTED_FAILURES} more"]
    if failures:
        raise HashgraphError("\n".join(failures))


def _describe_failed_partitions(snapshot: WarehouseSnapshot, table: Table, request: BuildRequest) -> list[str]:
    blocking_names = {check.name for check in table.get_all_checks() if check.blocking}
    return [
        f"{table.name} ({key}) was not published: {message}"
        for key, record in sorted(snapshot.get_manifest(table.name).failed.items())
        for name, message in record.check_messages.items()
        if name in blocking_names and request.includes_partition(table, key)
    ]


def _describe_missing_model(snapshot: WarehouseSnapshot, table: Table, request: BuildRequest) -> list[str]:
    if table.model and find_pending_tasks(snapshot, table, request):
        try:
            fetch_model(snapshot)
        except ModelUnavailableError as error:
            return [f"{table.name} and the tables that read it were not built. {error}"]
    return []


def _describe_missing_inputs(snapshot: WarehouseSnapshot, table: Table, request: BuildRequest) -> list[str]:
    requested_keys = {key for key in snapshot.get_expected_keys(table) if request.includes_partition(table, key)}
    if missing_keys := sorted(requested_keys - {task.key for task in snapshot.get_tasks(table)}):
        advice = f"build {' and '.join(table.deps)} first, or select them too"
        return [f"{table.name} lacks its input for {len(missing_keys)} partitions from {missing_keys[0]}: {advice}"]
    return []
