"""Launching the same job as the UI does, into the same history."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from hashgraph_dagster.assets.config import create_refresh_config
from hashgraph_dagster.assets.incremental import INCREMENTAL_KEYS, INCREMENTAL_TAGS, delete_expired_runs
from hashgraph_dagster.assets.jobs import JOB_NAME
from hashgraph_dagster.definitions import create_definitions, load_distributed_job
from hashgraph_dagster.engine.progress import Progress, ignore_progress
from hashgraph_dagster.errors import HashgraphError, InputFileError
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.instance.liveness import fail_dead_runs
from hashgraph_dagster.instance.paths import is_cluster
from hashgraph_dagster.storage.warehouse import Warehouse

QUIET_CONFIG = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
INTERRUPTED_MESSAGE = "The run was interrupted. The next one finishes its work."


def launch_refresh(
    warehouse: Warehouse, paths: Sequence[str] = (), progress: Progress = ignore_progress, is_incremental: bool = False
) -> None:
    """Read `paths`, and bring every table up to date. Unusable files fail the run, but the caller reports them."""
    run_config = create_refresh_config(paths=list(paths), settle_seconds=0).to_config_dict() | QUIET_CONFIG
    try:
        with open_instance(warehouse) as instance:
            fail_dead_runs(warehouse, instance)
            if is_incremental:
                delete_expired_runs(instance)
            result = _execute_job(warehouse, instance, run_config, progress, is_incremental)
    except OperationalError as error:
        raise HashgraphError(f"The run history cannot be written ({error.orig}). Is the disk full?") from None
    errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
    causes = [error.cause or error for error in errors if error and "Interrupt" not in (error.cls_name or "")]
    if messages := [_strip_class_name(cause.message) for cause in causes if cause.cls_name != InputFileError.__name__]:
        raise HashgraphError("\n".join(dict.fromkeys(messages)))
    if not result.success and not causes:
        raise HashgraphError(INTERRUPTED_MESSAGE)


def _execute_job(
    warehouse: Warehouse,
    instance: dg.DagsterInstance,
    run_config: dict[str, Any],
    progress: Progress,
    is_incremental: bool,
) -> dg.ExecuteInProcessResult | dg.JobExecutionResult:
    tags = {"dagster/max_retries": "0"}  # The daemon cannot launch a run of the command line again.
    tags |= INCREMENTAL_TAGS if is_incremental else {}
    asset_selection = INCREMENTAL_KEYS if is_incremental else None
    if is_cluster(warehouse):
        from hashgraph_dagster.instance.celery_executor import has_workers

        if has_workers(warehouse):
            progress("on the workers", 0, 1)
            loader = load_distributed_job
            job = dg.build_reconstructable_job(loader.__module__, loader.__name__, (str(warehouse.root),))
            return dg.execute_job(job, instance, run_config, tags, asset_selection=asset_selection)
    local_job = create_definitions(warehouse, progress).resolve_job_def(JOB_NAME)
    return local_job.execute_in_process(
        run_config, instance=instance, raise_on_error=False, tags=tags, asset_selection=asset_selection
    )


def _strip_class_name(message: str) -> str:
    return message.partition(": ")[2].strip() if message.startswith("hashgraph_dagster.") else message.strip()
