"""Measuring the time and memory of commands and calls."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

# The benchmarks use the tests' helpers.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

HASHGRAPH = Path(sys.executable).with_name("hashgraph")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


# A process starts out with the peak memory of its parent, so a small process starts the command.
MEASURE_SCRIPT = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)
sys.exit(status)
"""


def measure_command(*command):
    result = subprocess.run([sys.executable, "-c", MEASURE_SCRIPT, *map(str, command)], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{command} failed:\n{result.stderr[-3000:]}")
    return Cost(*map(float, result.stdout.split()))


def time_command(*command):
    return measure_command(*command).seconds


def compare_with_import(module, commands):
    """Format the median time of `commands` in imports of `module`. The two alternate, since machine speed drifts."""
    samples = [(time_command(*command), time_command(sys.executable, "-c", f"import {module}")) for command in commands]
    command_seconds, import_seconds = map(statistics.median, zip(*samples, strict=True))
    return f"{command_seconds:5.2f} s, {command_seconds / import_seconds:4.1f} imports of {module}"


def time_call(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started
