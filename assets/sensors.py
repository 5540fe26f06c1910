"""The sensor that launches a run when there is work."""

import json
import time
from dataclasses import astuple

import dagster as dg

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.ingestion.scanner import MIN_FILE_AGE_SECONDS
from hashgraph_dagster.instance.liveness import fail_dead_runs, has_active_run
from hashgraph_dagster.pipeline.pending import find_pending_work
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.warehouse import Warehouse

from .config import create_refresh_config
from .incremental import (
    INCREMENTAL_KEYS,
    INCREMENTAL_TAGS,
    can_defer_full_run,
    delete_expired_runs,
    has_incremental_work,
)
from .jobs import JOB_NAME

RETRY_INTERVAL_SECONDS = 15 * 60


def create_inbox_sensor(warehouse: Warehouse) -> dg.SensorDefinition:
    @dg.sensor(
        job_name=JOB_NAME,
        minimum_interval_seconds=5,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Launches a run when a setting changes"
        + ("." if warehouse.is_demo else f", or a file in {warehouse.inbox} or a watched path is new and has settled."),
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        fail_dead_runs(warehouse, context.instance)
        if has_active_run(warehouse, context.instance):
            return dg.SkipReason("A run is in progress.")
        work = find_pending_work(warehouse, min_file_age_seconds=MIN_FILE_AGE_SECONDS)
        if not work:
            context.update_cursor("")
            return dg.SkipReason(_describe_idle_state(warehouse))
        is_incremental = can_defer_full_run(warehouse, work)
        if is_incremental and not has_incremental_work(work):
            return dg.SkipReason("The collected posts are scored. The tables across days follow within the hour.")
        # Not a run key: Dagster takes each once for ever, also if its run failed or `forget` undid its work.
        work_hash = compute_digest([astuple(work), is_incremental])
        last_hash, last_time = json.loads(context.cursor) if context.cursor else (None, 0)
        if work_hash == last_hash and time.time() < last_time + RETRY_INTERVAL_SECONDS:
            return dg.SkipReason("The last run left this work undone. It is tried again every 15 minutes.")
        context.update_cursor(json.dumps([work_hash, time.time()]))
        tags = {"hashgraph/files": str(len(work.files))}
        if not is_incremental:
            return dg.RunRequest(run_config=create_refresh_config(), tags=tags)
        delete_expired_runs(context.instance)
        return dg.RunRequest(
            run_config=create_refresh_config(), tags=tags | INCREMENTAL_TAGS, asset_selection=INCREMENTAL_KEYS
        )

    return inbox


def _describe_idle_state(warehouse: Warehouse) -> str:
    if warehouse.is_demo:
        return "Everything is up to date. The demo takes no files."
    if any(
        "usable" in record.check_messages
        for record in WarehouseSnapshot(warehouse).get_manifest("source_files").published.values()
    ):
        return "There is nothing to build, but an input file could not be used: see the check `usable` of source_files."
    return f"Everything is up to date. Put new files in {warehouse.inbox}."
