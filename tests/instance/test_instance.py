"""The warehouse's instance: dead runs, and who may use its UI."""

import asyncio
import shutil
from pathlib import Path

import dagster as dg
import pytest
import yaml
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster_webserver.webserver import DagsterWebserver
from filelock import FileLock, Timeout

from hashgraph_dagster.instance import liveness
from hashgraph_dagster.instance.config import TEMPLATE_PATH, migrate_config
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.instance.liveness import Status, fail_dead_runs, has_active_run, hold_liveness_lock

FORMAT_1_CLUSTER_CONFIG = """instance_class:
  module: hashgraph_dagster.cluster.launcher
  class: ClusterInstance

run_launcher:
  module: hashgraph_dagster.cluster.launcher
  class: SharingLauncher
  config:
    broker:
      env: HASHGRAPH_REDIS_URL
    backend: null
    default_queue: hashgraph-0123456789ab

# My comment.
nux:
  enabled: true
"""


@pytest.fixture
def windows_lock_files(monkeypatch):
    """As on Windows, a lock file cannot be deleted while it is held."""
    real_unlink = Path.unlink

    def unlink_unless_held(path, missing_ok=False):
        if path.suffix == ".lock" and path.exists():
            try:
                FileLock(path).acquire(blocking=False).lock.release()
            except Timeout:
                raise PermissionError(path) from None
        real_unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink_unless_held)


def leave_killed_run(warehouse, run_id):
    """Restore the files that exist while a run is active."""
    temp_directory = warehouse.root / "scratch"
    with hold_liveness_lock(warehouse, "run", run_id):
        shutil.copytree(
            temp_directory, "scratch-copy", ignore=lambda _, names: [name for name in names if run_id not in name]
        )
    shutil.copytree("scratch-copy", temp_directory, dirs_exist_ok=True)


def add_run(instance, status):
    run = instance.add_run(dg.DagsterRun("job", status=status))
    instance.report_engine_event("last words", run)
    return run.run_id


def test_a_dead_run_is_failed_with_or_without_its_lock_and_no_other(warehouse, monkeypatch, windows_lock_files):
    with open_instance(warehouse) as instance, dg.DagsterInstance.ephemeral() as other_project:
        alive, killed, early = (add_run(instance, s) for s in (Status.STARTED, Status.STARTED, Status.STARTING))
        foreign = add_run(other_project, Status.STARTED)

        def get_failed_ids():
            fail_dead_runs(warehouse, instance)
            return {run.run_id for run in instance.get_runs() if run.status == Status.FAILURE}

        with hold_liveness_lock(warehouse, "run", alive):
            leave_killed_run(warehouse, killed)
            assert get_failed_ids() == {killed}
            monkeypatch.setattr(liveness, "INACTIVITY_TIMEOUT_SECONDS", 0)
            assert (get_failed_ids(), has_active_run(warehouse, instance)) == ({killed, early}, True)
        assert not has_active_run(warehouse, instance)
        assert list(warehouse.root.glob("scratch/run-*")) == []
        fail_dead_runs(warehouse, other_project)
        assert other_project.get_run_by_id(foreign).status == Status.STARTED


def test_a_run_that_raises_is_not_taken_for_killed(warehouse, windows_lock_files):
    with pytest.raises(ZeroDivisionError), hold_liveness_lock(warehouse, "run", "id"):
        raise ZeroDivisionError
    assert list(warehouse.root.glob("scratch/run-*")) == []


def test_a_format_1_cluster_configuration_is_migrated_and_keeps_the_users_edits(tmp_path):
    path = tmp_path / "dagster.yaml"
    path.write_text(FORMAT_1_CLUSTER_CONFIG)
    migrate_config(path)
    migrated, template = yaml.safe_load(path.read_text()), yaml.safe_load(TEMPLATE_PATH.read_text())
    assert migrated == {key: template[key] for key in ("instance_class", "run_retries")} | {"nux": {"enabled": True}}
    assert "# My comment." in path.read_text()


def is_answered(app, kind, headers, method="GET", address="127.0.0.1"):
    """Calls the application in this process."""
    headers = [(name.encode(), value.encode()) for name, value in ({"host": "127.0.0.1:3000"} | headers).items()]
    scope = {"type": kind, "path": "/graphql", "query_string": b"query={version}", "server": (address, 3000)}
    scope |= {"headers": headers, **({"method": method} if kind == "http" else {})}
    incoming, sent = [{"type": "websocket.connect"}, {"type": "websocket.disconnect", "code": 1000}], []

    async def receive():
        return incoming.pop(0) if kind == "websocket" else await asyncio.Future()

    async def send(message):
        sent.append(message)

    asyncio.run(app(scope, receive, send))
    return sent[0].get("status") == 200 or sent[0]["type"] == "websocket.accept"


def test_the_ui_answers_only_its_own_pages(warehouse, monkeypatch):
    monkeypatch.setattr(DagsterWebserver, "build_middleware", DagsterWebserver.build_middleware)
    with open_instance(warehouse) as instance, WorkspaceProcessContext(instance, None) as context:
        instance.optimize_for_webserver(0, 0, 0)
        app = DagsterWebserver(context).create_asgi_app()
        link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
        for headers in ({}, {"host": "localhost:8000"}, {"sec-fetch-site": "same-origin"}, link):
            assert is_answered(app, "http", headers), headers
        for headers in ({"host": "other.test:3000"}, {"sec-fetch-site": "same-site"}, {"origin": "null"}):
            assert not is_answered(app, "http", headers), headers
        assert not is_answered(app, "http", link, method="POST")
        assert is_answered(app, "http", {"host": "coordinator.test:3000"}, address="192.0.2.1")
        assert is_answered(app, "websocket", {"origin": "http://127.0.0.1:3000"})
        assert not is_answered(app, "websocket", {"origin": "http://other.test"})
