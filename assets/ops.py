"""The steps of a run: ingestion, each table, the alerts, the report, and the verification at the end."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import dagster as dg
import duckdb

from hashgraph_dagster.engine.build import PartitionResult, build_table
from hashgraph_dagster.engine.progress import Progress
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import InputFileError, ModelUnavailableError
from hashgraph_dagster.instance.event_log import batch_materializations
from hashgraph_dagster.outputs.alerts import WebhookError, get_webhook_url, send_new_alerts
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.outputs.report.publishing import (
    get_report_path,
    get_report_stale_reason,
    has_posts,
    publish_report,
)
from hashgraph_dagster.pipeline.stages import finalize_run, ingest_inputs
from hashgraph_dagster.storage.locks import WHOLE_TABLE, Shard
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, Table

from .config import BuildConfig, create_request
from .events import (
    UP_TO_DATE,
    create_check_evaluations,
    create_closing_events,
    create_partition_events,
    get_provenance_tags,
)
from .formatting import create_table_metadata, format_keys, format_list
from .specs import ALERTS, REPORT, find_ancestors, is_partitioned

ASSET_OUTPUT = "asset"
ASSET_OUT = dg.Out(dg.Nothing, is_required=False)
FILE_FIELDS, MAX_LISTED_FILES = ("path", "status", "post_count", "rejected_count"), 100
MAX_IO_RETRIES, MAX_WEBHOOK_RETRIES = 1, 3
RETRY_DELAY_SECONDS = 1.0  # doubled for each further retry
MAX_RETRY_AFTER_SECONDS = 300  # A webhook that asks for a longer delay is left to a later run.

Context = dg.OpExecutionContext
Events = Iterator[Any]


@dataclass(frozen=True)
class OpFactory:
    warehouse: Warehouse
    progress: Progress

    def create_ingest_op(self) -> dg.OpDefinition:
        @dg.op(out=dg.Out(dg.Nothing), required_resource_keys={"connection"})
        def ingest(context: Context, config: BuildConfig) -> Events:
            """Reads new and changed input files, if `source_files` is selected."""
            request, progress = create_request(context, config), self._create_progress_callback(context)
            with _retry_io_errors():
                records = ingest_inputs(self.warehouse, context.resources.connection, request, progress)
            post_count = sum(record.post_count for record in records)
            context.log.info(f"Read {format_count(post_count, 'post')} from {format_count(len(records), 'file')}.")
            files = [{name: getattr(record, name) for name in FILE_FIELDS} for record in records[:MAX_LISTED_FILES]]
            yield dg.Output(None, metadata={"files": create_table_metadata(files)} if files else None)

        return ingest

    def create_shard_op(self, table: Table, shard: Shard) -> dg.OpDefinition:
        @_define_op(f"{table.name}_{shard.number}_of_{shard.total}", dg.Out(dg.Nothing))
        def build_shard(context: Context, config: BuildConfig) -> Events:
            """Builds one worker's share of a table's partitions."""
            yield from self._build_partitions(context, table, create_request(context, config), shard)
            yield dg.Output(None)

        return build_shard

    def create_table_op(self, table: Table, check_names: Sequence[str]) -> dg.OpDefinition:
        @_define_op(table.name, dict.fromkeys((ASSET_OUTPUT, *check_names), ASSET_OUT))
        def build_asset(context: Context, config: BuildConfig) -> Events:
            """Builds, checks and publishes the partitions of a table that are stale or selected."""
            request = create_request(context, config)
            yield from self._build_partitions(context, table, request, WHOLE_TABLE)
            snapshot = WarehouseSnapshot(self.warehouse)
            with batch_materializations(context.instance):
                yield from create_closing_events(context, snapshot, table, request)
            yield from create_check_evaluations(snapshot, table, check_names)
            yield from (dg.Output(None, name) for name in check_names if name in context.selected_output_names)
            # A failed step would block the other days downstream, so failures are raised by the last steps.
            selected_tables = [name for name in request.tables if name in TABLES]
            if REPORT not in request.tables and not any(table.name in TABLES[name].deps for name in selected_tables):
                upstream_names = find_ancestors(table.name) | {table.name}
                self._verify_run(replace(request, tables=list(upstream_names.intersection(selected_tables))))

        return build_asset

    def create_alerts_op(self) -> dg.OpDefinition:
        @_define_op(ALERTS, ASSET_OUT)
        def send_alerts(context: Context, config: BuildConfig) -> Events:
            """Posts new hijack alerts to the webhook."""
            try:
                sent_count = send_new_alerts(self.warehouse)
            except WebhookError as error:
                if error.retry_after is None or error.retry_after > MAX_RETRY_AFTER_SECONDS:
                    raise
                delay = max(error.retry_after, RETRY_DELAY_SECONDS * 2**context.retry_number)
                raise dg.RetryRequested(MAX_WEBHOOK_RETRIES, delay) from error
            has_webhook = get_webhook_url(self.warehouse)
            context.log.info(f"Sent {format_count(sent_count, 'alert')}." if has_webhook else "No webhook is set.")
            tags = get_provenance_tags(context, ALERTS, self.warehouse.load_settings())
            yield dg.AssetMaterialization(ALERTS, tags=tags, metadata={"sent_count": sent_count})

        return send_alerts

    def create_report_op(self) -> dg.OpDefinition:
        @_define_op(REPORT, dg.Out(dg.Nothing))
        def write_report(context: Context, config: BuildConfig) -> Events:
            """Writes the HTML report from the published tables."""
            snapshot, path = WarehouseSnapshot(self.warehouse), get_report_path(self.warehouse)
            if has_posts(snapshot):
                reason = get_report_stale_reason(snapshot) or (UP_TO_DATE if config.refresh else "requested")
                with _retry_io_errors(), nullcontext() if reason == UP_TO_DATE else publish_report(self.warehouse):
                    metadata: dict[str, Any] = {"reason": reason, "bytes": path.stat().st_size}
                    tags = get_provenance_tags(context, REPORT, snapshot.settings)
                    yield dg.AssetMaterialization(REPORT, tags=tags, metadata=metadata)
            yield dg.Output(None)

        return write_report

    def create_verify_op(self) -> dg.OpDefinition:
        @_define_op("verify", ASSET_OUT)
        def verify(context: Context, config: BuildConfig) -> Events:
            """Fails the run if a partition failed its checks, or if an input file could not be used."""
            self._verify_run(create_request(context, config))
            yield from ()

        return verify

    def _build_partitions(self, context: Context, table: Table, request: BuildRequest, shard: Shard) -> Events:
        con, progress = context.resources.connection, self._create_progress_callback(context)
        try:
            with _retry_io_errors():
                for results in build_table(self.warehouse, con, table, request, progress, shard):
                    _log_results(context, results)
                    if is_partitioned(table):
                        with batch_materializations(context.instance):
                            yield from create_partition_events(context, results, self.warehouse.load_settings())
        except ModelUnavailableError as error:
            context.log.error(str(error))

    def _verify_run(self, request: BuildRequest) -> None:
        finalize_run(self.warehouse, request)
        records = WarehouseSnapshot(self.warehouse).raw.manifest.records
        if failed := [
            record for record in records if record.status == "failed" and record.read_at == request.requested_at
        ]:
            lines = [f"{record.path} could not be used: {record.error_message}" for record in failed]
            raise InputFileError(format_list(lines, separator="\n"))

    def _create_progress_callback(self, context: Context) -> Progress:
        logged_labels = set()

        def report_progress(label: str, done_count: int, total_count: int) -> None:
            if label not in logged_labels:
                logged_labels.add(label)
                if total_count > 1:
                    context.log.info(f"Starting on {label} ({total_count:,}).")
            # No signal reaches a cluster's worker when its run is canceled.
            run = context.instance.get_run_by_id(context.run.run_id)
            if not run or run.status != dg.DagsterRunStatus.STARTED:
                raise dg.DagsterExecutionInterruptedError
            self.progress(label, done_count, total_count)

        return report_progress


def _define_op(name: str, out: dg.Out | dict[str, dg.Out]) -> Callable[[Callable[..., Events]], dg.OpDefinition]:
    return dg.op(name=name, ins={"upstream": dg.In(dg.Nothing)}, out=out, required_resource_keys={"connection"})


@contextmanager
def _retry_io_errors() -> Iterator[None]:
    """A step keeps the batches that it has recorded, so a retry repeats at most one."""
    try:
        yield
    except (OSError, duckdb.IOException) as error:
        raise dg.RetryRequested(MAX_IO_RETRIES, RETRY_DELAY_SECONDS) from error


def _log_results(context: Context, results: Sequence[PartitionResult]) -> None:
    keys_by_reason = defaultdict(list)
    for result in results:
        if result.is_published:
            keys_by_reason[result.reason].append(result.key)
    for reason, keys in keys_by_reason.items():
        context.log.info(f"Built {format_keys(keys)}: {reason}.")
    if failed_keys := [result.key for result in results if not result.is_published]:
        context.log.error(f"Did not publish {format_keys(failed_keys)}: a blocking check failed.")
