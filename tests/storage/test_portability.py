"""Behaviour that differs on Windows, simulated here."""

import io
import json
import os
import subprocess
import time
from types import SimpleNamespace

import pytest
from support.helpers import HASHGRAPH, ROOT, write_csv

from hashgraph_dagster.cli.output import format_json
from hashgraph_dagster.ingestion.scanner import InputScanner
from hashgraph_dagster.storage import atomic_io

TEXT = "#café #東京 😀"


@pytest.mark.parametrize("style", ["json", "csv", "table"])
def test_redirected_output_is_utf8_under_a_windows_code_page(warehouse, style):
    command = [HASHGRAPH, "sql", f"select '{TEXT}' as text", "--format", style]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode()
    assert (json.loads(output)[0]["text"] if style == "json" else output.splitlines()[-1]) == TEXT


def test_json_is_valid_on_a_terminal_that_is_not_utf8(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert json.loads(format_json(TEXT).encode("cp1252", "backslashreplace").decode("cp1252")) == TEXT


def simulate_open_file(monkeypatch, function_name, failure_count):
    """Make the first `failure_count` calls of `os.<function_name>` fail as they do on Windows."""
    real_function, failures = getattr(os, function_name), iter(range(failure_count))

    def call_or_fail(*arguments, **options):
        if next(failures, None) is not None:
            raise PermissionError("The file is being used by another process")
        return real_function(*arguments, **options)

    monkeypatch.setattr(os, function_name, call_or_fail)
    monkeypatch.setattr(atomic_io, "RETRY_DELAYS_SECONDS", [0] * 3)


def test_a_rename_over_an_open_file_is_retried(tmp_path, monkeypatch):
    simulate_open_file(monkeypatch, "replace", failure_count=3)
    atomic_io.write_text(tmp_path / "file", "new")
    assert (tmp_path / "file").read_text() == "new"


def test_a_file_that_stays_open_is_left_intact(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("old")
    simulate_open_file(monkeypatch, "replace", failure_count=4)
    with pytest.raises(PermissionError):
        atomic_io.write_text(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("mtime_age", "is_ready"), [(0, False), (3600, True), (-3600, True)])
def test_a_growing_file_waits_where_ctime_is_the_creation_time(warehouse, monkeypatch, mtime_age, is_ready):
    path, real_stat = str(write_csv(warehouse.inbox / "a.csv", [])), os.stat
    now_ns = time.time_ns()
    times = {"st_ctime_ns": now_ns - 7200 * 10**9, "st_mtime_ns": now_ns - mtime_age * 10**9}

    def get_windows_stat(target, **options):
        result = real_stat(target, **options)
        return SimpleNamespace(st_mode=result.st_mode, st_size=result.st_size, **times) if target == path else result

    monkeypatch.setattr(os, "stat", get_windows_stat)
    assert (
        path in InputScanner(warehouse, warehouse.load_settings(), min_file_age_seconds=600).find_changed_files()
    ) == is_ready


def test_the_makefile_uses_the_scripts_directory_on_windows():
    command = ["make", "--dry-run", "--always-make", "OS=Windows_NT", "demo", "test", "lint", "docs"]
    provenances = subprocess.check_output(command, cwd=ROOT, text=True)
    assert (".venv/Scripts/hashgraph demo" in provenances, ".venv/bin" in provenances) == (True, False)
