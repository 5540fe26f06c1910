"""Runs a command until standard input closes, and then stops the command's whole process tree.

The system closes that pipe however the parent ends, including SIGKILL and Windows' `TerminateProcess`.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

SHUTDOWN_TIMEOUT_SECONDS = 30

if sys.platform == "win32":
    NEW_PROCESS_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def _interrupt_tree(pid: int) -> None:
        os.kill(pid, signal.CTRL_BREAK_EVENT)

    def _kill_tree(pid: int) -> None:
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)

else:
    NEW_PROCESS_GROUP: dict[str, Any] = {"start_new_session": True}

    def _interrupt_tree(pid: int) -> None:
        os.killpg(pid, signal.SIGINT)

    def _kill_tree(pid: int) -> None:
        os.killpg(pid, signal.SIGKILL)


def start_supervised(command: Sequence[str], **popen_options: Any) -> subprocess.Popen[bytes]:
    """Returns the supervisor, which exits with the status of `command`. See `stop_supervised`."""
    arguments = [sys.executable, "-P", __file__, *command]  # By path, so that it does not import the commands.
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, **NEW_PROCESS_GROUP, **popen_options)


def stop_supervised(supervisor: subprocess.Popen[bytes]) -> None:
    assert supervisor.stdin is not None
    supervisor.stdin.close()
    supervisor.wait()


def _supervise_command(command: Sequence[str]) -> int:
    # A shell starts background jobs with SIGINT ignored, which the command would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **NEW_PROCESS_GROUP)
    must_stop = threading.Event()

    def wait_for_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        must_stop.set()

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()
    while process.poll() is None and not must_stop.wait(0.1):
        pass
    if process.returncode is None:
        with suppress(OSError, subprocess.TimeoutExpired):
            _interrupt_tree(process.pid)
            process.wait(SHUTDOWN_TIMEOUT_SECONDS)
    with suppress(OSError):  # The whole tree may have ended.
        _kill_tree(process.pid)
    return process.wait()


if __name__ == "__main__":
    sys.exit(_supervise_command(sys.argv[1:]))
