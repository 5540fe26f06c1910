"""What we need of Dagster beyond its public API. Whatever is used must be listed here, with the test that pins it."""

import ast
import queue
import re

import dagster as dg
import pytest
from support.helpers import ROOT

from hashgraph_dagster.instance.event_log import PooledSqliteEventLog, batch_materializations
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.instance.overrides import ClusterInstance, WarehouseInstance

PINNED_BY = {
    "ConsolidatedSqliteEventLogStorage": "test_events_go_through_the_pool_and_reach_a_watcher",
    "DagsterWebserver": "test_the_ui_answers_only_its_own_pages",
    "InstanceRef": "test_events_go_through_the_pool_and_reach_a_watcher",
    "NoOpComputeLogManager": "test_the_instance_has_no_telemetry_and_a_limit_of_two_runs",
    "ReconstructableJob": "test_a_backfill_of_a_new_day_outlives_a_killed_worker",
    "SqlEventLogStorageTable": "test_batched_events_read_back_as_they_were_logged",
    "SqlPollingEventWatcher": "test_events_go_through_the_pool_and_reach_a_watcher",
}
PUBLIC = {"dagster", "dagster_duckdb", "dagster_celery", "dagster_celery.app"}


def read_sources(pattern, directories=("hashgraph_dagster", "assets")):
    return [path.read_text(encoding="utf-8") for directory in directories for path in (ROOT / directory).rglob(pattern)]


def find_private_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and re.match("dagster", node.module or "") and node.module not in PUBLIC:
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.startswith("dagster") and a.name not in PUBLIC)
    yield from re.findall(r"\bdg\.(_\w+)", source)


def test_every_private_name_has_its_test():
    used = {name for source in read_sources("*.py") if "dagster" in source for name in find_private_names(source)}
    used |= set(re.findall(r"module: dagster\._.*\s+class: (\w+)", "".join(read_sources("*.yaml"))))
    assert used == PINNED_BY.keys()
    assert set(PINNED_BY.values()) <= set(re.findall(r"def (test_\w+)", "".join(read_sources("*.py", ["tests"]))))


@pytest.mark.parametrize(
    ("ours", "own"),
    [
        # Dagster looks for these two by name.
        (WarehouseInstance, {"config_schema", "config_defaults"}),
        (
            PooledSqliteEventLog,
            {"_buffer", "_engine", "_inspector", "_store_materializations", "_watcher", "buffer_materializations"},
        ),
        (ClusterInstance, set()),
    ],
)
def test_what_we_override_is_still_there(ours, own):
    assert {name for name in vars(ours) if not hasattr(ours.__base__, name)} - {"_abc_impl"} == own


@pytest.fixture
def instance(warehouse):
    with open_instance(warehouse) as opened:
        yield opened


def test_the_instance_has_no_telemetry_and_a_limit_of_two_runs(instance):
    assert not instance.telemetry_enabled
    assert type(instance.compute_log_manager).__name__ == "NoOpComputeLogManager"
    assert instance.get_concurrency_config().run_queue_config.max_concurrent_runs == 2


def test_events_go_through_the_pool_and_reach_a_watcher(instance):
    log = instance.event_log_storage
    assert isinstance(log, PooledSqliteEventLog)
    run, seen = instance.add_run(dg.DagsterRun("job")), queue.Queue()
    instance.watch_event_logs(run.run_id, None, lambda event, cursor: seen.put(event.message))
    instance.report_engine_event("hello", run)
    assert seen.get(timeout=30) == "hello"
    assert log._engine.pool.checkedin() + log._engine.pool.checkedout() > 0


def test_batched_events_read_back_as_they_were_logged(instance):
    days, key = ["2021-03-01", "2021-03-02", "2021-03-03"], dg.AssetKey("posts")

    @dg.op
    def log_days(context):
        with batch_materializations(context.instance):
            for day in days:
                yield dg.AssetMaterialization(key, partition=day, tags={"dagster/data_version": day})
            assert context.instance.get_materialized_partitions(key) == set()
        yield dg.Output(None)

    result = dg.GraphDefinition("graph", node_defs=[log_days]).execute_in_process(instance=instance)
    stored = [entry.dagster_event for entry in instance.all_logs(result.run_id) if entry.step_key == "log_days"]
    logged = [event._replace(logging_tags={}) for event in result.all_node_events if event.step_key == "log_days"]
    assert [event for event in stored if event and event.node_handle] == [e for e in logged if e.node_handle]
    assert instance.get_latest_materialization_event(key).asset_materialization.partition == days[-1]
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        key, dg.DagsterEventType.ASSET_MATERIALIZATION, ["dagster/data_version"]
    )
    assert tags == {day: {"dagster/data_version": day} for day in days}
