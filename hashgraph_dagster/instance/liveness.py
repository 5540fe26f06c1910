"""Which runs and tasks are still alive. Dagster cannot tell for its own processes, so each holds a lock."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

import dagster as dg

from hashgraph_dagster.storage.atomic_io import retry_while_in_use
from hashgraph_dagster.storage.locks import try_lock
from hashgraph_dagster.storage.warehouse import Warehouse

Status = dg.DagsterRunStatus
Kind = Literal["run", "task"]

IN_PROGRESS = [Status.STARTING, Status.STARTED, Status.CANCELING]
MARKER_SUFFIX = ".active"
# A run with no marker is starting or ending. With no event for this long, it is dead.
INACTIVITY_TIMEOUT_SECONDS = 180
KILLED_MESSAGE = "The run's process was killed. The next run finishes its work."


@contextmanager
def hold_liveness_lock(warehouse: Warehouse, kind: Kind, identifier: str) -> Iterator[Path]:
    """Yield a temporary directory. The marker exists only under the lock, so one with a free lock means a kill."""
    marker = _get_marker_path(warehouse, kind, identifier)
    try:
        with warehouse.lock_temp_directory(marker.stem) as temp_directory:
            try:
                marker.touch()
                yield temp_directory
            finally:
                retry_while_in_use(partial(marker.unlink, missing_ok=True))
    finally:
        _delete_lock_file(marker)


def reap_killed(warehouse: Warehouse, kind: Kind) -> Iterator[str]:
    """Yield the id of each `kind` whose process was killed, and then delete its files."""
    for marker in (warehouse.root / "scratch").glob(f"{kind}-*{MARKER_SUFFIX}"):
        with try_lock(marker.with_suffix(".lock")) as is_free:
            if is_free and marker.exists():  # Without the marker, it has just ended normally.
                yield marker.stem.removeprefix(f"{kind}-")
                shutil.rmtree(marker.with_suffix(""), ignore_errors=True)
                marker.unlink()
        if is_free:
            _delete_lock_file(marker)


def has_active_run(warehouse: Warehouse, instance: dg.DagsterInstance) -> bool:
    runs = instance.get_runs(dg.RunsFilter(statuses=[Status.QUEUED, *IN_PROGRESS]))
    return any(run.status == Status.QUEUED or not _has_timed_out(warehouse, instance, run) for run in runs)


def fail_dead_runs(warehouse: Warehouse, instance: dg.DagsterInstance) -> None:
    """A killed run cannot report its own end. It would show as running, and keep its slot in the queue, for ever."""
    for run_id in reap_killed(warehouse, "run"):
        if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
            instance.report_run_failed(run, KILLED_MESSAGE)
    # Under `dagster dev`, the instance may also hold the runs of other projects, which take no lock.
    if Path(instance.root_directory).parent == warehouse.root:
        for run in instance.get_runs(dg.RunsFilter(statuses=IN_PROGRESS)):
            if _has_timed_out(warehouse, instance, run):
                instance.report_run_failed(run, KILLED_MESSAGE)


def _has_timed_out(warehouse: Warehouse, instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    if _get_marker_path(warehouse, "run", run.run_id).exists():
        return False
    latest = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return all(record.timestamp + INACTIVITY_TIMEOUT_SECONDS < time.time() for record in latest)


def _get_marker_path(warehouse: Warehouse, kind: Kind, identifier: str) -> Path:
    return warehouse.root / "scratch" / f"{kind}-{identifier}{MARKER_SUFFIX}"


def _delete_lock_file(marker: Path) -> None:
    """Windows cannot delete a lock file that any process has open. One that stays behind is harmless."""
    with suppress(FileNotFoundError, PermissionError):
        marker.with_suffix(".lock").unlink()
