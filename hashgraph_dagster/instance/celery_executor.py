"""Dagster's Celery executor, configured for a warehouse, with detection of dead workers."""

import os
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg
from celery import Celery
from celery.exceptions import WorkerLostError
from dagster_celery import celery_executor

from hashgraph_dagster.instance.connections import REDIS_VARIABLE
from hashgraph_dagster.instance.liveness import hold_liveness_lock, reap_killed
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.warehouse import Warehouse

POLL_INTERVAL_SECONDS = 2
PING_TIMEOUT_SECONDS = 1

# Dagster declares its task anew for each step that it dispatches.
warnings.filterwarnings("ignore", "Task name .* is already registered")


def get_queue_name(warehouse: Warehouse) -> str:
    """Warehouses may share a Redis server. Each has the same path on all its machines."""
    return f"hashgraph-{compute_digest(str(warehouse.root))}"


def has_workers(warehouse: Warehouse) -> bool:
    with _connect_to_broker() as app:
        queues_by_worker = app.control.inspect(timeout=PING_TIMEOUT_SECONDS).active_queues() or {}
    return any(queue["name"] == get_queue_name(warehouse) for queues in queues_by_worker.values() for queue in queues)


def create_executor(warehouse: Warehouse) -> dg.ExecutorDefinition:
    monitored = dg.ExecutorDefinition(
        celery_executor.name,
        celery_executor.config_schema.as_field(),
        dg.multiple_process_executor_requirements(),
        lambda context: MonitoredExecutor(celery_executor.executor_creation_fn(context), warehouse),  # type: ignore[misc]
    )
    celery_settings = {"task_default_queue": get_queue_name(warehouse)}
    return monitored.configured(
        {"broker": {"env": REDIS_VARIABLE}, "backend": {"env": REDIS_VARIABLE}, "config_source": celery_settings}
    )


class MonitoredExecutor(dg.Executor):
    """Holds the run's liveness lock, and fails the tasks of killed workers, which `executor` would await for ever."""

    def __init__(self, executor: Any, warehouse: Warehouse) -> None:
        self._executor, self._warehouse = executor, warehouse

    @property
    def retries(self) -> Any:
        return self._executor.retries

    def app_args(self) -> Any:
        return self._executor.app_args()

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        finished = threading.Event()
        threading.Thread(target=self._fail_killed_tasks, args=[finished], daemon=True).start()
        try:
            with hold_liveness_lock(self._warehouse, "run", plan_context.run_id):
                yield from self._executor.execute(plan_context, execution_plan)
        finally:
            finished.set()

    def _fail_killed_tasks(self, finished: threading.Event) -> None:
        with _connect_to_broker() as app:
            while not finished.wait(POLL_INTERVAL_SECONDS):
                for task_id in reap_killed(self._warehouse, "task"):
                    app.backend.mark_as_failure(task_id, WorkerLostError(f"The worker of task {task_id} was killed."))


def _connect_to_broker() -> Celery:
    return Celery(broker=os.environ[REDIS_VARIABLE], backend=os.environ[REDIS_VARIABLE], set_as_current=False)
