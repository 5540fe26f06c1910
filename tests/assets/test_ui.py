"""Dagster's UI in real Chromium. The tests share one served warehouse, and run in order.

Set SCREENSHOTS to a directory to keep the pictures.
"""

import gzip
import os
import re
import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import pytest
from dagster._core import remote_origin
from dagster._core.scheduler import instigation
from playwright.sync_api import expect, sync_playwright
from support.helpers import HASHGRAPH, fetch_rows, make_warehouse, write_csv
from support.serving import LOCATION, launch_run, post_graphql, serve_ui, stop_sensor, wait_until
from support.text_search import find_text_in_files
from support.webhook_server import serve_webhook

from hashgraph_dagster.cli.processes.launch import launch_refresh
from hashgraph_dagster.evaluation.demo import make_posts
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.pipeline.pending import find_stale_assets
from hashgraph_dagster.storage.locks import lock_table

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

GAP_DAY, LATE_DAY = "2024-03-10", "2024-04-12"
Status = dg.DagsterRunStatus


def backdate_schedule(instance):
    """As after a day of downtime, so that the daemon makes up for the tick that it missed."""
    repository = remote_origin.RemoteRepositoryOrigin(
        remote_origin.RegisteredCodeLocationOrigin(LOCATION), "__repository__"
    )
    instance.add_instigator_state(
        instigation.InstigatorState(
            remote_origin.RemoteInstigatorOrigin(repository, "daily"),
            instigation.InstigatorType.SCHEDULE,
            instigation.InstigatorStatus.RUNNING,
            instigation.ScheduleInstigatorData("30 0 * * *", start_timestamp=time.time() - 25 * 3600),
        )
    )


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    directory = tmp_path_factory.mktemp("ui")
    warehouse = make_warehouse(directory / "warehouse")
    posts = [post for post in make_posts() if not post[2].startswith(GAP_DAY)]
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("DAGSTER_HOME", str(directory))
        launch_refresh(warehouse, [str(write_csv(directory / "posts.csv", posts))])
        instance = stack.enter_context(open_instance(warehouse))
        backdate_schedule(instance)
        log = stack.enter_context((directory / "log").open("w"))
        address = stack.enter_context(serve_ui(HASHGRAPH, "ui", "--warehouse", warehouse.root, stderr=log))
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = stack.enter_context(chromium.launch(executable_path=shutil.which("chromium"), args=[offline]))
        yield SimpleNamespace(warehouse=warehouse, instance=instance, address=address, browser=browser, log=log)


@pytest.fixture
def page(ui):
    with ui.browser.new_page(base_url=ui.address, viewport={"width": 1500, "height": 900}) as opened:
        opened.set_default_timeout(90_000)
        yield opened


def save_screenshot(page, name):
    if directory := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(2000)
        page.screenshot(path=Path(directory) / f"{name}.png")


def wait_for_run(ui, run_count):
    """Return the latest run once there are `run_count` and it has finished."""
    wait_until(lambda: len(runs := ui.instance.get_runs()) >= run_count and runs[0].is_finished)
    return ui.instance.get_runs()[0]


def find_unsynced_assets(ui):
    nodes = post_graphql(ui.address, "{ assetNodes { assetKey { path } isPartitioned staleStatus } }")["assetNodes"]
    assert nodes
    query = "query($k: [AssetKeyInput!]) { assetNodes(assetKeys: $k) { assetKey { path } staleStatusByPartition } }"
    daily_nodes = post_graphql(ui.address, query, k=[node["assetKey"] for node in nodes if node["isPartitioned"]])
    stale_nodes = [node for node in nodes if node["staleStatus"] == "STALE"]
    stale_nodes += [node for node in daily_nodes["assetNodes"] if "STALE" in node["staleStatusByPartition"]]
    return {node["assetKey"]["path"][0] for node in stale_nodes}


def get_skip_reason(ui):
    [state] = [state for state in ui.instance.all_instigator_state() if state.instigator_name == "inbox"]
    return ui.instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=1)[0].skip_reason or ""


def test_the_run_page_has_a_step_for_each_table(ui, page):
    assert page.request.get("/server_info", headers={"Origin": "null"}).status == 403
    page.goto(f"/runs/{ui.instance.get_runs()[-1].run_id}?logs=Built 2024")
    page.get_by_role("button", name="gantt_waterfall").click()
    for step_name in ("ingest", "source_files", "raw_posts"):
        expect(page.get_by_text(f"tables.{step_name}", exact=True).first).to_be_visible()
    expect(page.get_by_text("2024-03-09, 2024-03-11 to 2024-04-14: first build.").last).to_be_visible()
    if os.environ.get("SCREENSHOTS"):
        page.mouse.move(900, 344)  # the divider above the log
        page.mouse.down()
        page.mouse.move(900, 640, steps=3)
        page.mouse.up()
        page.get_by_text("Succeeded (").click()
        page.get_by_text("Hide navigation").click()
        save_screenshot(page, "run")


def test_the_schedule_ticks_and_is_described(ui, page):
    run = wait_for_run(ui, 2)
    assert (run.tags["dagster/schedule_name"], run.status) == ("daily", Status.SUCCESS)
    page.goto(f"/locations/{LOCATION}/schedules/daily")
    expect(page.get_by_text("builds yesterday").first).to_be_visible()
    expect(page.get_by_text("1 run requested").first).to_be_visible()
    save_screenshot(page, "schedule")


def test_a_gap_warns_on_the_overview_and_names_its_day(page):
    page.goto("/assets/daily_health")
    expect(page.get_by_role("img", name="warning_outline").first).to_be_visible()
    save_screenshot(page, "gap-overview")
    page.goto("/assets/daily_health?view=checks&checkDetail=gap")
    expect(page.get_by_text(f"No posts on {GAP_DAY}.").first).to_be_visible()
    save_screenshot(page, "gap-check")


def test_old_days_are_plotted_and_rankings_previewed(ui, page):
    page.goto("/assets/graph_stats")
    plot = page.get_by_alt_text(re.compile("nodes, edges.* by day"))
    expect(plot).to_have_js_property("naturalWidth", 760)
    save_screenshot(page, "plots")
    page.goto("/assets/pair_variance")
    expect(page.locator("pre").filter(has_text=re.compile(r"label\s+\S+ +\S+ +\d+ +\S+ +lasting"))).to_be_visible()
    save_screenshot(page, "pair-variance")


def test_a_late_file_leaves_nothing_unsynced_and_a_truncated_one_fails_only_the_last_step(ui, page):
    late_file = write_csv("late.csv", [(f"late{n}", "ann", f"{LATE_DAY}T12:00Z", "#late #news") for n in range(3)])
    (ui.warehouse.inbox / "truncated.csv.gz").write_bytes(gzip.compress(late_file.read_bytes())[:-20])
    shutil.move(late_file, ui.warehouse.inbox)
    run = wait_for_run(ui, 3)
    assert fetch_rows(ui.warehouse, "select posts from hashtags where hashtag = 'late'") == [(3,)]
    page.goto(f"/runs/{run.run_id}?logs=type:STEP_FAILURE")
    expect(page.get_by_text("Errored (1)")).to_be_visible()
    expect(page.get_by_text("truncated.csv.gz could not be used").first).to_be_visible()
    save_screenshot(page, "truncated")
    page.goto(f"/runs/{run.run_id}?logs=step:tables.ingest")
    expect(page.get_by_text("late.csv").first).to_be_visible()
    wait_until(lambda: "an input file could not be used" in get_skip_reason(ui))
    assert find_stale_assets(ui.warehouse) == []
    wait_until(lambda: not find_unsynced_assets(ui))


def test_a_webhook_error_fails_only_the_alerts_and_is_reexecuted_from_that_step(ui, page):
    with serve_webhook() as webhook:
        webhook.statuses = [404]
        ui.warehouse.update_settings({"webhook_url": webhook.url})
        failed_run = wait_for_run(ui, 4)
        page.goto("/assets?asset-selection=group:outputs or group:pairs")
        expect(page.get_by_text("pair_variance").first).to_be_visible()
        expect(page.get_by_text("Failed")).to_have_count(1)
        save_screenshot(page, "webhook")
        page.goto(f"/runs/{failed_run.run_id}")
        page.get_by_role("button", name="Re-execute").locator("xpath=following::button[1]").click()
        page.get_by_text("From failure", exact=True).click()
        retry = wait_for_run(ui, 5)
    assert (retry.status, retry.step_keys_to_execute, len(webhook.received)) == (Status.SUCCESS, ["tables.alerts"], 2)


def test_canceling_prints_no_traceback(ui):
    with lock_table(ui.warehouse, "days"):
        run_id = launch_run(ui.address, ["days"])
        wait_until(lambda: len(ui.instance.all_logs(run_id, dg.DagsterEventType.STEP_START)) == 2)
        post_graphql(ui.address, "mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=run_id)
        assert wait_for_run(ui, 6).status == Status.CANCELED
    assert not re.search("Traceback|Stack Trace", Path(ui.log.name).read_text())


def test_stale_marks_agree_with_status_before_and_after_a_backfill(ui, page):
    stop_sensor(ui.address, ui.instance)
    run_count = len(ui.instance.get_runs())
    launch_run(ui.address, ["days"])
    assert wait_for_run(ui, run_count + 1).status == Status.SUCCESS
    assert find_unsynced_assets(ui) == set()

    ui.warehouse.update_settings({"max_hashtags_per_post": 3})
    expected = {name for name, _, _ in find_stale_assets(ui.warehouse)}
    assert {"graph_stats", "pair_variance"} < expected and "posts" not in expected
    wait_until(lambda: find_unsynced_assets(ui) == expected)
    page.goto("/assets/pair_variance")
    expect(page.get_by_text("Unsynced").first).to_be_visible()
    expect(page.get_by_text("Out of date:").first).to_be_visible()
    save_screenshot(page, "stale")

    page.goto("/assets/daily_totals")
    page.get_by_role("button", name="Materialize").first.click()
    page.get_by_role("button", name="All", exact=True).click()
    page.get_by_role("button", name=re.compile("Launch (backfill|1 run)")).click()
    assert wait_for_run(ui, run_count + 2).status == Status.SUCCESS
    still_stale = {name for name, _, _ in find_stale_assets(ui.warehouse)}
    assert expected - still_stale == {"daily_totals"}
    wait_until(lambda: find_unsynced_assets(ui) == still_stale)


def test_the_previews_left_nothing_in_the_history(ui):
    assert {word for _, word in find_text_in_files(ui.warehouse.root / "dagster", "resident", "hijack_days")} == {
        "hijack_days"
    }
