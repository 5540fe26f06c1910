"""No process of the UI outlives `hashgraph ui`."""

import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from support.cluster_servers import get_process_tree
from support.helpers import HASHGRAPH
from support.serving import find_free_port, post_graphql, wait_until

from hashgraph_dagster.cli.processes.supervisor import start_supervised


def is_running(proc_directory):
    with suppress(OSError):
        return "State:\tZ" not in (proc_directory / "status").read_text()
    return False


def test_a_child_that_ignores_the_interrupt_is_stopped():
    script = "sh -c 'trap \"\" INT; echo ready; exec sleep 120' & wait"
    with start_supervised(["sh", "-c", script], stdout=subprocess.PIPE) as supervisor:
        assert supervisor.stdout.readline() == b"ready\n"
        processes = get_process_tree(supervisor)
    assert len(processes) == 3
    wait_until(lambda: not any(map(is_running, processes)), 30)


def test_the_supervisor_exits_with_the_status_of_its_command():
    with start_supervised([sys.executable, "-c", "raise SystemExit(7)"]) as supervisor:
        assert supervisor.wait(60) == 7


@pytest.mark.slow
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL], ids=lambda value: value.name)
def test_no_process_outlives_the_ui(warehouse, stop_signal):
    """SIGKILL stands for `TerminateProcess` on Windows, which no handler can catch either."""
    port = find_free_port()
    with subprocess.Popen([HASHGRAPH, "ui", "--port", str(port)]) as ui:
        try:
            wait_until(lambda: post_graphql(f"http://127.0.0.1:{port}", "{ assetNodes { id } }")["assetNodes"])
            processes = get_process_tree(ui)
        finally:
            ui.send_signal(stop_signal)
    assert len(processes) > 3
    wait_until(lambda: not any(map(is_running, processes)), 60)
