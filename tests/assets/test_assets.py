"""The Dagster definitions, on a real instance."""

import json
import os
import re
import shutil
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from support.collecting import write_collected_posts
from support.helpers import (
    build_tables,
    dump_tables,
    fetch_rows,
    make_random_posts,
    make_spam,
    make_warehouse,
    to_date,
    write_csv,
)

from hashgraph_dagster.assets import incremental, ops, sensors
from hashgraph_dagster.assets.config import create_refresh_config
from hashgraph_dagster.assets.formatting import format_code_block
from hashgraph_dagster.assets.partitions import create_daily_partitions
from hashgraph_dagster.assets.specs import is_partitioned
from hashgraph_dagster.cli.processes.launch import QUIET_CONFIG, launch_refresh
from hashgraph_dagster.definitions import create_definitions
from hashgraph_dagster.engine import build as building
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.storage import table_files
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

DAYS = ["2021-03-01", "2021-03-02", "2021-03-04"]
ENABLED_TABLES = {name for name, table in TABLES.items() if not table.enabled_by_setting}
REFRESH = create_refresh_config(settle_seconds=0).to_config_dict()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    warehouse = make_warehouse(directory / "warehouse")
    launch_refresh(warehouse, [str(write_csv(directory / "a.csv", make_random_posts(1, [1, 2, 4])))])
    return warehouse


@pytest.fixture
def built(template, tmp_path):
    return Warehouse.open(shutil.copytree(template.root, tmp_path / "moved"))


@pytest.fixture
def instance(built):
    # Not entered: sensor and schedule contexts enter it themselves, and Dagster cannot nest that.
    opened = open_instance(built)
    yield opened
    opened.dispose()


def execute_job(warehouse, instance, config=None, days=(), assets=None, tags=None):
    range_tags = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")
    return (
        create_definitions(warehouse)
        .resolve_job_def("build_tables")
        .execute_in_process(
            {**(config or {}), **QUIET_CONFIG},
            instance=instance,
            tags={**dict(zip(range_tags, days, strict=False)), **(tags or {})},
            asset_selection=assets and [dg.AssetKey(name) for name in assets],
            raise_on_error=False,
        )
    )


def get_materializations(result, name):
    materializations = (event.materialization for event in result.get_asset_materialization_events())
    return [each for each in materializations if each.asset_key == dg.AssetKey(name)]


def get_built_partitions(result, name):
    return [each.partition for each in get_materializations(result, name) if not each.description]


def get_evaluation(result, asset_name, check_name):
    key = dg.AssetCheckKey(dg.AssetKey(asset_name), check_name)
    [evaluation] = [each for each in result.get_asset_check_evaluations() if each.asset_check_key == key]
    return evaluation


def get_step_errors(result):
    return {event.step_key: str(event.step_failure_data.error) for event in result.get_step_failure_events()}


def get_log_messages(instance, run_id, step_name):
    entries = instance.all_logs(run_id)
    return [
        entry.user_message for entry in entries if entry.step_key == f"tables.{step_name}" and not entry.dagster_event
    ]


def evaluate_sensor(warehouse, instance, cursor=None):
    definitions = create_definitions(warehouse)
    with dg.build_sensor_context(instance=instance, cursor=cursor, definitions=definitions) as context:
        return definitions.resolve_sensor_def("inbox").evaluate_tick(context)


def test_every_table_is_a_described_asset_whose_column_lineage_is_real(template):
    specs = {spec.key.to_user_string(): spec for spec in create_definitions(template).resolve_all_asset_specs()}
    assert specs.keys() == {*ENABLED_TABLES, "alerts", "report"}
    assert {"pair_variance", "hijack_verdicts"} < {dep.asset_key.to_user_string() for dep in specs["report"].deps}
    assert all(spec.description for spec in specs.values())
    for name in ENABLED_TABLES:
        spec, column_names = specs[name], [column.name for column in TABLES[name].columns]
        assert [column.name for column in spec.metadata["dagster/column_schema"].columns] == column_names
        if not TABLES[name].from_raw_store:
            lineage = spec.metadata["dagster/column_lineage"].deps_by_column
            assert "python" in spec.kinds or lineage.keys() == set(column_names), name
            for source in (source for sources in lineage.values() for source in sources):
                assert source.asset_key.to_user_string() in TABLES[name].deps
                assert source.column_name in [c.name for c in TABLES[source.asset_key.to_user_string()].columns]


def test_a_preview_is_cut_between_words_and_stays_in_its_code_block():
    rows = [{"text": "```\n\n# ![a](b) " + "seventeen " * 9, "score": 1 / 3}, {"text": "x" * 99, "score": None}]
    assert [line.split() for line in format_code_block(rows).splitlines() if line.startswith("    ")] == [
        ["text", "score"],
        ["```", "#", "![a](b)", *["seventeen"] * 4, "…", "0.3333"],
        ["x" * 56, "…"],
    ]


def test_partitions_are_the_days_with_posts():
    today = datetime.now(UTC).date().isoformat()
    for days in (DAYS, ["2009-01-01", "2021-03-14", "2021-03-15", today]):
        assert create_daily_partitions(days, "America/New_York").get_partition_keys() == days
    assert len(create_daily_partitions([], "UTC").get_partition_keys()) == 1


@pytest.mark.parametrize(
    ("zone", "days"),
    [
        ("America/Sao_Paulo", ["2018-11-03", "2018-11-04", "2018-11-05"]),  # the 4th has no midnight
        ("America/Havana", ["2020-10-31", "2020-11-01", "2020-11-02"]),  # the 1st has two
    ],
)
def test_a_change_of_the_clocks_at_midnight_loses_no_day_or_gap(zone, days):
    for present in (days, days[1:], days[:2], days[::2]):
        assert create_daily_partitions(present, zone).get_partition_keys() == present


def test_a_command_line_run_has_a_step_and_a_materialization_for_each_asset(instance):
    [run] = instance.get_runs()
    step_names = {stats.step_key.removeprefix("tables.") for stats in instance.get_run_step_stats(run.run_id)}
    assert step_names == {"ingest", *ENABLED_TABLES, "alerts", "report", "verify"}
    for name in ENABLED_TABLES:
        assert instance.get_latest_materialization_event(dg.AssetKey(name))
        expected_days = set(DAYS) if is_partitioned(TABLES[name]) else set()
        assert instance.get_materialized_partitions(dg.AssetKey(name)) == expected_days
    latest = instance.get_latest_materialization_event(dg.AssetKey("graph_stats")).asset_materialization
    assert {"nodes", "edges", "avg_clustering", "dagster/partition_row_count"} <= latest.metadata.keys()
    assert "Built 2021-03-01 to 2021-03-02, 2021-03-04: first build." in get_log_messages(instance, run.run_id, "posts")
    assert not any("did not yield" in entry.message for entry in instance.all_logs(run.run_id))


def test_the_history_holds_no_post_account_or_hashtag(template):
    history = b"".join(path.read_bytes() for path in (template.root / "dagster").rglob("*") if path.is_file())
    assert b"pair_variance" in history
    assert re.findall(rb"word\d|user\d|tag\d", history) == []


def test_a_backfill_runs_only_the_selected_steps_and_days(built, instance):
    before = dump_tables(built)
    result = execute_job(built, instance, days=DAYS[:2], assets=["daily_health", "term_weights"])
    steps = {event.step_key for event in result.get_step_success_events()}
    assert steps == {"tables.ingest", "tables.daily_health", "tables.term_weights"}
    assert get_built_partitions(result, "daily_health") == DAYS[:2]
    assert len(result.get_asset_materialization_events()) == 3
    gap = get_evaluation(result, "daily_health", "gap")  # on a day that was not selected
    assert (gap.passed, gap.description) == (False, "2021-03-04: No posts on 2021-03-03.")
    assert dump_tables(built) == before


def test_a_failed_day_blocks_no_other_and_fails_the_last_step(built, instance, monkeypatch):
    before, load_query = dump_tables(built), building.load_sql
    broken = (
        f"select * replace (if(day = '{to_date(2)}', 0, posts) as posts) from ({load_query('graph/hashtag_counts')})"
    )
    with monkeypatch.context() as patch:
        patch.setattr(building, "load_sql", lambda name: broken if name == "graph/hashtag_counts" else load_query(name))
        result = execute_job(built, instance, days=(DAYS[0], DAYS[2]))
        subset_result = execute_job(built, instance, days=DAYS[:2], assets=["hashtag_counts", "pair_counts"])
    for failed_run, last_step in ((result, "tables.verify"), (subset_result, "tables.pair_counts")):
        [(step_key, error)] = get_step_errors(failed_run).items()
        assert (step_key, "hashtag_counts (2021-03-02) was not published: posts is 0" in error) == (last_step, True)
    assert get_built_partitions(result, "hashtag_counts") == [DAYS[0], DAYS[2]]
    assert get_built_partitions(result, "report") == [None]
    failed = get_evaluation(result, "hashtag_counts", "sound")
    assert (failed.passed, failed.severity) == (False, dg.AssetCheckSeverity.ERROR)
    repaired = execute_job(built, instance, days=(DAYS[1], DAYS[1]), assets=["hashtag_counts"])
    assert repaired.success and get_evaluation(repaired, "hashtag_counts", "sound").passed
    assert dump_tables(built) == before


def test_a_step_is_retried_after_an_io_error(built, instance, monkeypatch):
    publish, errors = table_files.publish_path, [OSError("Stale file handle")]

    def publish_after_error(*paths):
        if errors:
            raise errors.pop()
        publish(*paths)

    monkeypatch.setattr(table_files, "publish_path", publish_after_error)
    monkeypatch.setattr(ops, "RETRY_DELAY_SECONDS", 0)
    result = execute_job(built, instance, assets=["days"])
    assert (result.success, result.retry_attempts_for_node("tables.days")) == (True, 1)


def test_a_selection_without_its_inputs_says_what_to_build_first(built, instance):
    build_tables(built, write_csv("b.csv", make_random_posts(1, [5])), tables=["source_files"])
    result = execute_job(built, instance, days=(DAYS[0], "2021-03-05"), assets=["posts"])
    assert "build raw_posts and omitted_post_counts first" in get_step_errors(result)["tables.posts"]


def test_an_unusable_file_fails_its_run_and_warns_until_it_is_replaced(built, instance):
    def ingest_inbox():
        result = execute_job(built, instance, REFRESH, assets=["source_files"])
        return result, get_evaluation(result, "source_files", "usable")

    write_csv(built.inbox / "bad.csv", [("1", "a", "soon", "text")])
    result, usable = ingest_inbox()
    assert "bad.csv could not be used" in get_step_errors(result)["tables.source_files"]
    assert "bad.csv could not be used" in usable.metadata["faults"].records[0].data["fault"]
    write_csv(built.inbox / "good.csv", make_random_posts(1, [5]))
    result, usable = ingest_inbox()
    assert (result.success, usable.passed) == (True, False)
    write_csv(built.inbox / "bad.csv", make_random_posts(1, [6]))
    assert ingest_inbox()[1].passed


def test_the_sensor_waits_for_a_file_to_settle_then_builds_its_days(built, instance, monkeypatch):
    write_csv(built.inbox / "new.csv", make_random_posts(1, [0]))
    assert evaluate_sensor(built, instance).run_requests == []
    monkeypatch.setattr(sensors, "MIN_FILE_AGE_SECONDS", 0)
    first = evaluate_sensor(built, instance)
    assert "left this work undone" in evaluate_sensor(built, instance, first.cursor).skip_message
    config = first.run_requests[0].run_config
    assert get_built_partitions(execute_job(built, instance, config, assets=["source_files"]), "source_files") == []

    config["ops"]["tables"]["config"]["settle_seconds"] = 0
    assert get_built_partitions(execute_job(built, instance, config), "posts") == ["2021-02-28"]
    assert "up to date" in evaluate_sensor(built, instance, first.cursor).skip_message
    report = (built.root / "report.html").rename("report.html")
    assert "28\u00a0February" in report.read_text(encoding="utf-8")
    assert len(evaluate_sensor(built, instance).run_requests) == 1
    report.rename(built.root / "report.html")
    built.update_settings({"top_pairs": 2})
    assert len(evaluate_sensor(built, instance).run_requests) == 1


def test_the_sensor_defers_the_full_run_only_for_collected_files(built, instance, monkeypatch):
    def get_run_kinds():
        requests = evaluate_sensor(built, instance).run_requests
        return ["incremental" if request.asset_selection else "full" for request in requests]

    monkeypatch.setattr(sensors, "MIN_FILE_AGE_SECONDS", 0)
    (built.root / "report.html").touch()
    write_collected_posts(built, make_random_posts(2, [4]))
    assert get_run_kinds() == ["incremental"]
    built_keys = build_tables(built, tables=incremental.INCREMENTAL_TABLES)
    assert set().union(*built_keys.values()) == {"2021-03-04", "all"} and "hijack_alerts" in built_keys
    assert get_run_kinds() == []

    user_file = write_csv(built.inbox / "new.csv", make_random_posts(3, [4]))
    assert get_run_kinds() == ["full"]
    user_file.unlink()
    for top_pairs, expected in ((2, ["full"]), (1000, [])):
        built.update_settings({"top_pairs": top_pairs})
        assert get_run_kinds() == expected
    os.utime(built.root / "report.html", (0, 0))
    assert get_run_kinds() == ["full"]


def test_only_old_incremental_runs_are_deleted(instance, monkeypatch):
    instance.add_run(dg.DagsterRun("job", tags=incremental.INCREMENTAL_TAGS, status=dg.DagsterRunStatus.SUCCESS))
    for retention, expected_count in ((incremental.RUN_RETENTION, 2), (timedelta(minutes=-1), 1)):
        monkeypatch.setattr(incremental, "RUN_RETENTION", retention)
        incremental.delete_expired_runs(instance)
        assert instance.get_runs_count() == expected_count


@pytest.mark.parametrize(("today", "partition", "expected"), [(8, "2021-03-07", [5, 7]), (7, None, [5])])
def test_the_schedule_builds_yesterday_and_catches_up(built, instance, today, partition, expected):
    build_tables(built, write_csv("b.csv", make_random_posts(1, [5, 7, 8])), tables=["source_files"])
    definitions = create_definitions(built)
    time = datetime(2021, 3, today, 0, 30, tzinfo=UTC)
    with dg.build_schedule_context(instance, time, repository_def=definitions.get_repository_def()) as context:
        [request] = definitions.resolve_schedule_def("daily").evaluate_tick(context).run_requests
    assert request.partition_key == partition
    result = execute_job(
        built, instance, request.run_config, assets=["raw_posts", "omitted_post_counts", "posts"], tags=request.tags
    )
    assert result.success
    assert get_built_partitions(result, "posts") == [to_date(number).isoformat() for number in expected]
    assert fetch_rows(built, "select max(day) from posts") == [(to_date(expected[-1]),)]


def test_a_selected_day_that_is_up_to_date_is_recorded_without_a_rebuild(built, instance):
    result = execute_job(built, instance, REFRESH, assets=["posts"], tags={"dagster/partition": DAYS[1]})
    recorded = [(each.partition, each.description) for each in get_materializations(result, "posts")]
    assert recorded == [(DAYS[1], "up to date; not rebuilt")]


def test_automation_is_on_and_described_and_keeps_the_time_zone(built):
    built.update_settings({"timezone": "asia/tokyo"})
    definitions = create_definitions(built)
    schedule, sensor = definitions.resolve_schedule_def("daily"), definitions.resolve_sensor_def("inbox")
    assert (schedule.execution_timezone, schedule.default_status) == ("Asia/Tokyo", dg.DefaultScheduleStatus.RUNNING)
    assert sensor.default_status == dg.DefaultSensorStatus.RUNNING
    assert "yesterday" in schedule.description and str(built.inbox) in sensor.description


def test_data_docs_name_the_day_that_failed(built, instance, monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.engine.expectations.MAX_ROW_COUNT", len(DAYS))
    assert (
        create_definitions(built)
        .resolve_job_def("data_docs")
        .execute_in_process(QUIET_CONFIG, instance=instance)
        .success
    )
    [page] = (built.root / "data-docs" / "validations" / "daily_health").rglob("*.html")
    assert "2021-03-04" in page.read_text(encoding="utf-8")
    assert not re.findall(r'<img[^>]*src="http[^"]*', page.read_text(encoding="utf-8"))
    assert not (built.root / "data-docs" / "validations" / "posts").exists()


def test_a_users_suite_is_an_asset_check_on_the_real_rows(built, instance):
    def evaluate_suite(text):
        (built.root / "expectations" / "hashtags.json").write_text(text)
        return get_evaluation(execute_job(built, instance, assets=["hashtags"]), "hashtags", "expectations")

    def create_suite(regex):
        expectation = {"type": "expect_column_values_to_match_regex", "kwargs": {"column": "hashtag", "regex": regex}}
        return json.dumps({"name": "mine", "expectations": [expectation]})

    (built.root / "expectations").mkdir()
    assert evaluate_suite(create_suite("^tag")).passed
    [(failing_count, row_count)] = fetch_rows(built, "select count_if(hashtag not like '%1'), count(*) from hashtags")
    failed = evaluate_suite(create_suite("1$"))
    assert not failed.passed and failed.description.endswith(f"failed for {failing_count} of {row_count} rows.")
    assert "hashtags.json is not an expectation suite" in evaluate_suite("{").description


def test_evaluate_is_a_job(tmp_path):
    warehouse = make_warehouse(tmp_path / "w", popular_min_posts=5)
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, range(1, 15), per_day=60)))
    config = {"trials": 1, "donors": str(write_csv("donors.csv", make_spam(1)))}
    job = create_definitions(warehouse).resolve_job_def("evaluate")
    result = job.execute_in_process({"ops": {"plant_and_score": {"config": config}}, **QUIET_CONFIG})
    [output] = [event.step_output_data for event in result.all_events if event.is_successful_output]
    assert output.metadata["methods"].records[0].data["method"] == "cohort"
