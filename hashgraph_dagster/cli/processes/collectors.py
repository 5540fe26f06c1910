"""The child processes around collectors: saved collectors under the UI, and runs under a collector."""

import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from hashgraph_dagster.cli.processes.supervisor import start_supervised, stop_supervised
from hashgraph_dagster.settings import CollectorSettings
from hashgraph_dagster.storage.warehouse import Warehouse

RESTART_INTERVAL_SECONDS = 60
IDLE_CHECK_SECONDS = 15 * 60  # for a deferred full run, when no file arrives
POLL_SECONDS = 0.25


def _start_command(warehouse: Warehouse, *arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "hashgraph_dagster", *arguments, "--warehouse", str(warehouse.root)]
    return start_supervised(command)


@dataclass(frozen=True)
class _Child:
    settings: CollectorSettings
    process: subprocess.Popen[bytes]
    restart_time: float


class CollectorPool:
    """Keeps a process running for each saved collector."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._children: dict[str, _Child] = {}

    def sync_processes(self, collectors: Mapping[str, CollectorSettings]) -> None:
        """Start, stop and restart processes to match `collectors`."""
        for name, child in list(self._children.items()):
            needs_restart = child.process.poll() is not None and time.monotonic() >= child.restart_time
            if needs_restart or child.settings != collectors.get(name):
                stop_supervised(self._children.pop(name).process)
        for name in collectors.keys() - self._children.keys():
            process = _start_command(self._warehouse, "collect", "saved", name, "--no-build")
            self._children[name] = _Child(collectors[name], process, time.monotonic() + RESTART_INTERVAL_SECONDS)


@contextmanager
def build_in_background(warehouse: Warehouse) -> Iterator[Callable[[], None]]:
    """Yield a function that requests a run. The requests made during one run share the next."""
    request_event, stop_event = threading.Event(), threading.Event()

    def serve_requests() -> None:
        next_check_time = math.inf
        while not stop_event.wait(POLL_SECONDS):
            if request_event.is_set() or time.monotonic() >= next_check_time:
                request_event.clear()
                next_check_time = time.monotonic() + IDLE_CHECK_SECONDS
                process = _start_command(warehouse, "collect", "build")
                while process.poll() is None and not stop_event.wait(POLL_SECONDS):
                    pass
                stop_supervised(process)

    thread = threading.Thread(target=serve_requests)
    thread.start()
    try:
        yield request_event.set
    finally:
        stop_event.set()
        thread.join()
