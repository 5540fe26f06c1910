import os
import sys
from dataclasses import dataclass

import duckdb
import pytest
from hypothesis import settings
from support.helpers import make_warehouse
from support.reports import hostile, html  # noqa: F401

from hashgraph_dagster import cli
from hashgraph_dagster.database import CONNECTION_CONFIG, prepare_connection

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# Before any fixture, so that no test posts to the webhook of the developer.
os.environ.pop("HASHGRAPH_WEBHOOK_URL", None)


def pytest_collection_modifyitems(items):
    """Start the longest files first, so that neither worker waits for one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_cluster.py", "test_ui.py"))


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HASHGRAPH_WAREHOUSE", raising=False)
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))


@pytest.fixture
def con():
    with duckdb.connect(config=CONNECTION_CONFIG) as connection:
        yield prepare_connection(connection)


@pytest.fixture
def warehouse(tmp_path):
    return make_warehouse(tmp_path / "warehouse")


@dataclass
class CliResult:
    status: int
    out: str
    err: str


@pytest.fixture
def hashgraph(monkeypatch, capsys):
    """The command line, in this process."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["hashgraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            cli.main()
        return CliResult(exit_info.value.code, *capsys.readouterr())

    return run_command
