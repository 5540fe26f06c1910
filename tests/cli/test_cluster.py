"""A coordinator and two workers on real servers. The tests share the warehouse, and run in order."""

import os
import shutil
import subprocess
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import pytest
from support.cluster_servers import (
    POSTGRES_PROGRAMS,
    get_command_lines,
    get_listening_addresses,
    run_process,
    serve_postgres,
    serve_redis,
)
from support.helpers import (
    HASHGRAPH,
    build_tables,
    dump_tables,
    fetch_rows,
    make_random_posts,
    make_spam,
    make_warehouse,
    to_date,
    write_csv,
)
from support.serving import find_free_port, launch_run, post_graphql, stop_sensor, wait_until

from hashgraph_dagster.assets.specs import find_ancestors
from hashgraph_dagster.cli.processes.launch import launch_refresh
from hashgraph_dagster.engine.snapshot import find_stale_partitions
from hashgraph_dagster.instance.celery_executor import has_workers
from hashgraph_dagster.instance.connections import POSTGRES_VARIABLE, REDIS_VARIABLE
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.instance.paths import is_cluster
from hashgraph_dagster.storage.locks import lock_table

pytestmark = pytest.mark.slow

PASSWORD = "s3cret-of-the-test"
DAYS = [to_date(number).isoformat() for number in range(1, 13)]
LOOPBACK = "0100007F"
POSTS = dg.AssetKey("posts")
Status = dg.DagsterRunStatus


class Cluster:
    def __init__(self, directory, stack):
        self.directory, self.stack, self.workers = directory, stack, {}
        self.database = stack.enter_context(serve_postgres(PASSWORD))
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        environment.setenv(POSTGRES_VARIABLE, self.database)
        environment.setenv(REDIS_VARIABLE, stack.enter_context(serve_redis(PASSWORD)))
        environment.setenv("DAGSTER_HOME", str(directory))
        self.log = stack.enter_context((directory / "log").open("a"))
        self.warehouse, self.alone = (make_warehouse(directory / name, popular_min_posts=5) for name in ("w", "alone"))
        posts_file = write_csv(directory / "posts.csv", make_random_posts(1, range(1, 13), per_day=100) + make_spam(9))

        port = find_free_port()
        self.address = f"http://127.0.0.1:{port}"
        self.coordinator = self.start_process("coordinator", "--workers", "2", "--port", str(port))
        wait_until(lambda: is_cluster(self.warehouse))
        self.add_worker()
        self.add_worker()
        build_tables(self.alone, posts_file)
        self.instance = stack.enter_context(open_instance(self.warehouse))
        stop_sensor(self.address, self.instance)
        wait_until(lambda: has_workers(self.warehouse))
        launch_refresh(self.warehouse, [str(posts_file)])
        [self.first_run] = self.instance.get_runs()

    def start_process(self, *arguments):
        command = [HASHGRAPH, *arguments, "--warehouse", self.warehouse.root]
        return self.stack.enter_context(run_process(*command, stdout=self.log, stderr=self.log))

    def add_worker(self):
        worker = self.start_process("worker")
        self.workers[str(worker.pid)] = worker

    def wait_for_run(self, run_id):
        wait_until(lambda: self.instance.get_run_by_id(run_id).is_finished, 400)
        return self.instance.get_run_by_id(run_id)

    def get_workers_by_step(self, run_id):
        events = (entry.dagster_event for entry in self.instance.all_logs(run_id, dg.DagsterEventType.ENGINE_EVENT))
        return {
            event.step_key.removeprefix("tables."): worker.value.partition("@")[0]
            for event in events
            if (worker := event.engine_event_data.metadata.get("Celery worker"))
        }

    def launch_backfill(self, asset_names, days):
        """Launch the run that the UI does for a range of days, and return its id."""
        keys = '{ assetNodeOrError(assetKey: {path: ["posts"]}) { ... on AssetNode { partitionKeys } } }'
        wait_until(lambda: days[-1] in post_graphql(self.address, keys)["assetNodeOrError"].get("partitionKeys", []))
        return launch_run(self.address, asset_names, days)

    def dump_history(self):
        dump = [POSTGRES_PROGRAMS / "pg_dump", "--data-only", self.database.replace(f":{PASSWORD}", "")]
        return subprocess.check_output(dump, env=os.environ | {"PGPASSWORD": PASSWORD}, text=True)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not (shutil.which("redis-server") and POSTGRES_PROGRAMS) and not os.environ.get("CI"):
        pytest.skip("Redis and PostgreSQL are not installed")
    directory = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        stack.callback(lambda: print(Path(directory, "log").read_text()))
        yield Cluster(directory, stack)


def test_a_command_line_run_spreads_over_both_workers_and_equals_one_machine(cluster):
    assert cluster.first_run.status == Status.SUCCESS
    workers_by_step = cluster.get_workers_by_step(cluster.first_run.run_id)
    assert {"posts_1_of_2", "posts_2_of_2", "posts", "topic_scores_2_of_2"} <= workers_by_step.keys()
    assert {pid for step, pid in workers_by_step.items() if step.endswith("_of_2")} == cluster.workers.keys()
    tables = dump_tables(cluster.warehouse)
    assert all(tables[name] for name in ("pair_similarity", "hijack_alerts"))
    assert any(score for _, _, score, *_ in tables["topic_scores"])
    assert tables == dump_tables(cluster.alone)


def test_each_day_is_recorded_once_by_its_shards_step(cluster):
    entries = [record.event_log_entry for record in cluster.instance.fetch_materializations(POSTS, 99).records]
    assert sorted(entry.asset_materialization.partition for entry in entries) == DAYS
    assert Counter(entry.step_key for entry in entries) == {"tables.posts_1_of_2": 6, "tables.posts_2_of_2": 6}


def test_a_backfill_of_a_new_day_outlives_a_killed_worker(cluster):
    """The workers have also loaded the definitions before the day existed."""
    warehouse, days = cluster.warehouse, [*DAYS, str(to_date(13))]
    new_file = write_csv(cluster.directory / "new.csv", make_random_posts(1, [13], per_day=100))
    build_tables(warehouse, new_file, tables=list(find_ancestors("posts")))
    with lock_table(warehouse, "posts"):
        run_id = cluster.launch_backfill(["posts"], days)
        pid = wait_until(lambda: cluster.get_workers_by_step(run_id).get("posts_1_of_2"))
        cluster.workers.pop(pid).kill()
    assert cluster.wait_for_run(run_id).status == Status.FAILURE
    [retry] = wait_until(lambda: cluster.instance.get_runs(dg.RunsFilter(tags={"dagster/parent_run_id": run_id})))
    assert cluster.wait_for_run(retry.run_id).status == Status.SUCCESS
    assert cluster.instance.get_materialized_partitions(POSTS) == set(days)
    build_tables(cluster.alone, new_file)
    assert fetch_rows(warehouse, "from posts order by all") == fetch_rows(cluster.alone, "from posts order by all")
    cluster.add_worker()


def test_a_run_is_canceled_from_the_ui_on_its_workers(cluster):
    with lock_table(cluster.warehouse, "posts"):
        run_id = cluster.launch_backfill(["posts", "post_hashtags"], DAYS)
        wait_until(lambda: "posts_1_of_2" in cluster.get_workers_by_step(run_id))
        post_graphql(cluster.address, "mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=run_id)
    assert cluster.wait_for_run(run_id).status == Status.CANCELED
    assert cluster.instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION) == []


def test_no_password_leaks_and_nothing_listens_beyond_loopback(cluster):
    processes = [cluster.coordinator, *cluster.workers.values()]
    lines = [line for process in processes for line in get_command_lines(process)]
    assert any("dagster._daemon" in line or "dagster-daemon" in line for line in lines)
    files = [path.read_text(errors="replace") for path in cluster.warehouse.root.rglob("*") if path.is_file()]
    for text in (*lines, *files, cluster.dump_history(), (cluster.directory / "log").read_text()):
        assert PASSWORD not in text
    assert [get_listening_addresses(process) for process in processes] == [{LOOPBACK}, set(), set()]


@pytest.mark.parametrize(
    ("variable", "old", "new", "status", "output"),
    [
        (POSTGRES_VARIABLE, PASSWORD, f"{PASSWORD}x", 1, "password authentication failed"),
        (REDIS_VARIABLE, PASSWORD, f"{PASSWORD}x", 1, "Redis at HASHGRAPH_REDIS_URL cannot be used"),
        (POSTGRES_VARIABLE, PASSWORD, f"a@{PASSWORD}", 2, "%40"),
        (POSTGRES_VARIABLE, PASSWORD, f"{PASSWORD}%zz", 2, "not an address"),
        (REDIS_VARIABLE, PASSWORD, f"{PASSWORD}/a", 2, "%2F"),
        (REDIS_VARIABLE, "redis://", "", 2, "needs HASHGRAPH_REDIS_URL"),
    ],
)
def test_a_wrong_address_is_refused_without_its_password(
    cluster, hashgraph, monkeypatch, variable, old, new, status, output
):
    monkeypatch.setenv(variable, os.environ[variable].replace(old, new))
    result = hashgraph("worker", "--warehouse", cluster.warehouse.root)
    assert (result.status, output in result.err, PASSWORD in result.out + result.err) == (status, True, False), (
        result.err
    )


def test_without_workers_forget_rebuilds_by_itself_and_clears_the_history_in_postgresql(cluster, hashgraph):
    for worker in cluster.workers.values():
        worker.terminate()
    assert [worker.wait(60) for worker in cluster.workers.values()] == [0, 0]
    leaked = write_csv(cluster.directory / "leaked.csv", make_random_posts(2, [13]))
    launch_refresh(cluster.warehouse, [str(leaked)])
    assert "leaked" in cluster.dump_history()
    assert hashgraph("forget", "--source", leaked, "--yes", "--warehouse", cluster.warehouse.root).status == 0
    assert "leaked" not in cluster.dump_history()
    assert dump_tables(cluster.warehouse) == dump_tables(cluster.alone)
    assert find_stale_partitions(cluster.warehouse) == []


def test_invalid_calls_leave_a_single_machines_warehouse_as_it_is(warehouse, hashgraph, monkeypatch):
    monkeypatch.delenv(POSTGRES_VARIABLE, raising=False)
    for call, output in (
        (["worker"], "Start `hashgraph coordinator`"),
        (["coordinator"], "--workers 8"),
        (["coordinator", "--workers", "0"], "workers cannot be 0"),
        (["coordinator", "--workers", "2"], f"needs {POSTGRES_VARIABLE}"),
    ):
        result = hashgraph(*call)
        assert (result.status, output in result.err) == (2, True), result.err
    assert (is_cluster(warehouse), warehouse.load_settings().workers) == (False, 1)
