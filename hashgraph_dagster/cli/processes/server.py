"""Running Dagster's UI and daemon, and reloading their definitions when the data changes."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress

import dagster as dg

from hashgraph_dagster.cli.processes.collectors import CollectorPool
from hashgraph_dagster.cli.processes.supervisor import start_supervised, stop_supervised
from hashgraph_dagster.engine.expectations import get_user_suite_path
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.instance.liveness import Status, fail_dead_runs
from hashgraph_dagster.outputs.report import ADDRESS_VARIABLE
from hashgraph_dagster.outputs.report.publishing import get_report_path
from hashgraph_dagster.outputs.report.serving import serve_report
from hashgraph_dagster.pipeline.pending import find_stale_assets
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.warehouse import LOCATION_VARIABLE, Warehouse
from hashgraph_dagster.tables import TABLES

LOOPBACK = "127.0.0.1"  # Dagster's UI has no login.
POLL_SECONDS = 1
FINISHED = [Status.SUCCESS, Status.FAILURE, Status.CANCELED]
# Captures the logger's name. The time may be coloured.
LOG_ENTRY_PATTERN = re.compile(rb"\S*\d{4}-\d\d-\d\d [\d:]+ \S+ - (\S+) - ")


def serve_dagster(warehouse: Warehouse, host: str, port: int, on_ready: Callable[[], None]) -> None:
    """Serve on `host` and `port` until SIGINT or SIGTERM. Call `on_ready` once the UI answers."""
    require_free_port(host, port)
    catalog.ensure_current(warehouse)
    with open_instance(warehouse) as instance:
        fail_dead_runs(warehouse, instance)
        _run_server(warehouse, instance, host, port, on_ready)


def _run_server(
    warehouse: Warehouse, instance: dg.DagsterInstance, host: str, port: int, on_ready: Callable[[], None]
) -> None:
    watcher = DefinitionsWatcher(warehouse, instance)
    loaded_key = watcher.compute_key()
    command = [sys.executable, "-W", "ignore", "-m", "dagster", "dev", "--host", host, "--port", str(port)]
    command += ["--log-level", "warning", "--module-name", "hashgraph_dagster.definitions"]
    environment = os.environ | {LOCATION_VARIABLE: str(warehouse.root)}
    if host == LOOPBACK:  # From another machine, a second port would be out of reach.
        environment[ADDRESS_VARIABLE] = serve_report(get_report_path(warehouse), host)
    # Also SIGINT: a shell starts background jobs with it ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # Started in the instance's directory, where it finds no other dagster.yaml, .env or Python module.
    home = instance.root_directory
    dagster = start_supervised(command, cwd=home, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    threading.Thread(target=_forward_server_log, args=[dagster.stdout], daemon=True).start()
    collectors = CollectorPool(warehouse)
    try:
        while dagster.poll() is None and not _post_graphql(host, port, "{ version }"):
            time.sleep(POLL_SECONDS / 4)
        if dagster.poll() is None:
            on_ready()
        while dagster.poll() is None:
            time.sleep(POLL_SECONDS)
            with suppress(HashgraphError):  # The sensor reports a mistake in the settings.
                collectors.sync_processes({} if warehouse.is_demo else warehouse.load_settings().collectors)
                # Dagster reads partitions, stale marks and previews only when it loads the definitions.
                if (current_key := watcher.compute_key()) != loaded_key and _post_graphql(
                    host, port, "mutation { reloadWorkspace { __typename } }"
                ):
                    loaded_key = current_key
        raise HashgraphError(f"Dagster stopped with status {dagster.returncode}.")
    except KeyboardInterrupt:
        pass
    finally:
        collectors.sync_processes({})
        stop_supervised(dagster)


def _forward_server_log(output: Iterable[bytes]) -> None:
    """Drop the runs' own log entries, with their tracebacks. They are in the UI, and ignore the server's log level."""
    is_run_entry = False
    for line in output:
        if entry := LOG_ENTRY_PATTERN.match(line):
            is_run_entry = entry[1] == b"dagster"
        if not is_run_entry:
            sys.stderr.buffer.write(line)
            sys.stderr.flush()


class DefinitionsWatcher:
    """Tells when the definitions would differ from those that were loaded, since each reload starts a process."""

    def __init__(self, warehouse: Warehouse, instance: dg.DagsterInstance) -> None:
        self._warehouse, self._instance = warehouse, instance
        self._last_run_ids: list[str] | None = None
        self._table_state = ""

    def compute_key(self) -> tuple[object, ...]:
        snapshot = WarehouseSnapshot(self._warehouse)
        records = self._instance.get_run_records(dg.RunsFilter(statuses=FINISHED), 1, "update_timestamp")
        # Tables change only in runs, and their state takes longer to compute than a poll may.
        if (run_ids := [record.dagster_run.run_id for record in records]) != self._last_run_ids:
            fingerprints = [snapshot.get_manifest(name).fingerprint for name in TABLES]
            self._table_state, self._last_run_ids = (
                compute_digest([fingerprints, find_stale_assets(self._warehouse)]),
                run_ids,
            )
        suites = [name for name, table in TABLES.items() if get_user_suite_path(self._warehouse, table).exists()]
        return snapshot.settings, list(snapshot.raw.days), suites, self._table_state


def _post_graphql(host: str, port: int, graphql: str) -> bool:
    with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection(host, port, 120)) as server:
        server.request("POST", "/graphql", json.dumps({"query": graphql}), {"Content-Type": "application/json"})
        return server.getresponse().status == 200
    return False


def require_free_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise UsageError(
            f"Port {port} cannot be used on {host} ({error.strerror}). Choose another with --port."
        ) from None
