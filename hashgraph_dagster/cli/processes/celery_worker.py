"""A Celery worker that executes the steps of one warehouse's runs."""

import gc
import logging
import os
import socket
from contextlib import ExitStack
from typing import Any

from celery import signals
from dagster._core.definitions.reconstruct import ReconstructableJob
from dagster_celery.app import app

from hashgraph_dagster.instance.celery_executor import get_queue_name
from hashgraph_dagster.instance.connections import REDIS_VARIABLE
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.instance.liveness import hold_liveness_lock
from hashgraph_dagster.storage.warehouse import LOCATION_VARIABLE, Warehouse

RESULT_EXPIRY_SECONDS = 600  # A result holds the step's events, and the executor reads it within seconds.


class TaskHooks:
    """Called in the worker's child process, before and after each task."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, self._locks, self._run_id = warehouse, ExitStack(), None

    def start_task(self, task_id: str, kwargs: dict[str, Any], **_: Any) -> None:
        self._locks.enter_context(hold_liveness_lock(self._warehouse, "task", task_id))
        run_id = kwargs["execute_step_args_packed"]["pipeline_run_id"]
        if run_id != self._run_id:
            # Dagster caches the definitions for the life of a process, but ours follow the days and the settings.
            ReconstructableJob.get_repository_definition.cache_clear()
            ReconstructableJob.get_definition.cache_clear()
            self._run_id = run_id

    def finish_task(self, **_: Any) -> None:
        self._locks.close()
        gc.collect()  # Dagster opens an instance for each task, and never closes its database connections.


def serve_tasks(warehouse: Warehouse) -> None:
    """Execute tasks until SIGINT or SIGTERM, and then finish the current one."""
    os.environ[LOCATION_VARIABLE] = str(warehouse.root)
    open_instance(warehouse).dispose()
    logging.getLogger("celery.app.trace").setLevel(logging.WARNING)  # It would print each task's result.
    app.conf.update(
        broker_url=os.environ[REDIS_VARIABLE],
        result_backend=os.environ[REDIS_VARIABLE],
        result_expires=RESULT_EXPIRY_SECONDS,
        broker_connection_max_retries=None,
        worker_disable_prefetch=True,  # A busy worker must not reserve a task that an idle one could take.
        worker_redirect_stdouts_level="DEBUG",  # A run's log is in the history.
    )
    hooks = TaskHooks(warehouse)
    signals.task_prerun.connect(hooks.start_task)
    signals.task_postrun.connect(hooks.finish_task)
    # Ctrl-C then reaches only the parent, which lets the child finish.
    signals.worker_process_init.connect(lambda **_: os.setpgrp(), weak=False)
    gc.freeze()
    app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        queues=[get_queue_name(warehouse)],
        concurrency=1,  # DuckDB and the kernels use every core from one process.
        loglevel="INFO",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
