"""Collectors in the settings, and what runs them."""

import subprocess
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from support.collecting import get_checkpoint, write_collected_posts
from support.helpers import HASHGRAPH, fetch_rows, make_random_posts
from support.hijack_corpus import HOAX
from support.jetstream_server import serve_jetstream
from support.serving import post_graphql, serve_ui, wait_until
from support.webhook_server import serve_webhook

from hashgraph_dagster.assets.incremental import INCREMENTAL_TAGS, has_incremental_work
from hashgraph_dagster.cli.processes.collectors import CollectorPool
from hashgraph_dagster.collectors.writer import InboxWriter
from hashgraph_dagster.definitions import create_definitions
from hashgraph_dagster.evaluation.demo import FIRST_DAY, make_posts
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.pipeline.pending import find_pending_work
from hashgraph_dagster.storage.warehouse import Warehouse

OBSERVATIONS = """{ assetOrError(assetKey: {path: ["collectors", "bluesky"]}) { ... on Asset {
    assetObservations(limit: 1) { metadataEntries { label } } } } }"""


@pytest.fixture
def server():
    with serve_jetstream() as server:
        yield server


def test_saving_adds_a_collector_and_starts_nothing(warehouse, server, hashgraph):
    assert hashgraph("collect", "bluesky", "--url", server.url, "--hashtag", "#Tea,café", "--save").status == 0
    assert hashgraph("collect", "bluesky", "--url", server.url, "--name", "second", "--save").status == 0
    collectors = warehouse.load_settings().collectors
    assert {name: saved.hashtags for name, saved in collectors.items()} == {"bluesky": ["café", "tea"], "second": []}
    assert server.requests == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--url", "https://ann:s3cret@127.0.0.1"], "collectors.bluesky.url is invalid"),
        (["--url", "https://127.0.0.1/?access_token=s3cret"], "collectors.bluesky.url is invalid"),
        (["--name", "../up"], "lower-case letters"),
        (["--hashtag", "#"], "should be hashtags"),
        (["--language", "English"], "language codes"),
        (["--hashtag", "tea", "--keep-untagged"], "not have both"),
        (["--file-seconds", "0"], "greater than 0"),
    ],
)
def test_a_wrong_option_is_refused_by_name(tmp_path, server, hashgraph, options, message):
    result = hashgraph("collect", "bluesky", "--save", "--url", server.url, *options)
    assert result.status == 2 and message in result.err and "s3cret" not in result.err
    assert not (tmp_path / "warehouse").exists()


def test_a_token_in_the_settings_is_refused_without_being_quoted(warehouse, hashgraph):
    (warehouse.root / "hashgraph.toml").write_text('[collectors.a]\nsource = "mastodon"\ntoken = "s3cret"\n')
    result = hashgraph("status")
    assert result.status == 2 and "no setting 'collectors.a.token'" in result.err and "s3cret" not in result.err


def test_the_pool_follows_the_settings_and_restarts_a_failed_collector(warehouse, server, monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.cli.processes.collectors.RESTART_INTERVAL_SECONDS", 0)
    warehouse.update_settings({"collectors": {"tea": {"source": "bluesky", "url": server.url}}})
    server.refusals = [(403, {})]
    server.add_post("#tea")
    pool, collectors = CollectorPool(warehouse), warehouse.load_settings().collectors
    try:
        wait_until(lambda: pool.sync_processes(collectors) or get_checkpoint(warehouse, "tea").cursors, 60, 0.05)
    finally:
        pool.sync_processes({})
    assert get_checkpoint(warehouse, "tea").post_count == 1


def test_the_sensor_observes_the_lag_and_the_last_post(warehouse, server):
    warehouse.update_settings({"collectors": {"tea": {"source": "bluesky", "url": server.url}}})
    (warehouse.root / "collectors").mkdir()
    writer, posted_at = InboxWriter(warehouse, "tea", 1, lambda: None), datetime.now(UTC) - timedelta(hours=2)
    writer.append_post(b"{}", posted_at)
    writer.checkpoint.collected_until = posted_at + timedelta(hours=1)
    writer.commit()
    [observation] = (
        create_definitions(warehouse).resolve_sensor_def("collectors")(dg.build_sensor_context()).asset_events
    )
    metadata = {name: entry.value for name, entry in observation.metadata.items()}
    assert 3600 <= metadata.pop("lag in seconds") < 3700
    assert metadata == {"posts": 1, "malformed records": 0, "last post": posted_at.timestamp(), "error": "none"}


@pytest.mark.extended
def test_one_command_builds_a_new_warehouse_that_grows(tmp_path, server):
    root = tmp_path / "new"
    with subprocess.Popen(
        [HASHGRAPH, "collect", "bluesky", "--url", server.url, "--warehouse", root, "--file-seconds", "1"]
    ) as process:
        try:
            wait_until(lambda: server.requests)
            for expected in ([(1,)], [(2,)]):
                server.add_post("#tea #cake")
                select = "select posts from pair_counts"
                wait_until(lambda: fetch_rows(Warehouse.open(root), select) == expected, 600, 2)  # noqa: B023
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.extended
def test_without_the_ui_a_later_file_gets_an_incremental_run(warehouse, hashgraph):
    for seed, days in enumerate(([1, 2, 3], [3])):
        write_collected_posts(warehouse, make_random_posts(seed, days))
        assert hashgraph("collect", "build", "--warehouse", warehouse.root).status == 0
    assert fetch_rows(warehouse, "select sum(posts) from daily_totals") == [(120,)]
    stale_names = {name for name, _, _ in find_pending_work(warehouse).stale}
    assert "pair_similarity" in stale_names and not stale_names & {"cohort_windows", "hijack_alerts"}


@pytest.mark.extended
def test_a_takeover_on_jetstream_reaches_the_webhook_under_the_ui(warehouse, server):
    """Two weeks of ordinary days end at 10:00 today, and the takeover follows within the hour."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    offset = today - FIRST_DAY - timedelta(days=14)
    for _, author, created_at, text in sorted(make_posts(hijack=False), key=lambda post: post[2]):
        server.now = datetime.fromisoformat(created_at) + offset
        if server.now > today + timedelta(hours=10):
            break
        server.add_post(text, did=f"did:plc:{author}")
    with serve_webhook() as webhook:
        collector = {"source": "bluesky", "url": server.url, "file_seconds": 5}
        warehouse.update_settings({"webhook_url": webhook.url, "collectors": {"bluesky": collector}})
        with serve_ui(HASHGRAPH, "ui", "--warehouse", warehouse.root) as address:
            wait_until(lambda: get_checkpoint(warehouse, "bluesky").collected_until == server.events[-1][1])
            wait_until(lambda: not has_incremental_work(find_pending_work(warehouse)), 900, 3)
            wait_until((warehouse.root / "report.html").exists, 900)
            assert webhook.received == []
            for number, text in enumerate(HOAX[:40]):
                server.now += timedelta(seconds=30)
                server.add_post(f"{text} #jobs", did=f"did:plc:hoax{number % 12}")
            [message] = wait_until(lambda: webhook.received, 600)
            assert f"{today.date()}: #jobs may be hijacked" in message["text"]
            wait_until(lambda: not find_pending_work(warehouse), 600, 3)  # An alert brings the full run forward.
            assert fetch_rows(warehouse, "select hashtag from hijack_verdicts where verdict = 'hijacked'") == [
                ("jobs",)
            ]
            with open_instance(warehouse) as instance:
                assert instance.get_runs(dg.RunsFilter(tags=INCREMENTAL_TAGS, statuses=[dg.DagsterRunStatus.SUCCESS]))
            [observation] = post_graphql(address, OBSERVATIONS)["assetOrError"]["assetObservations"]
            assert {"lag in seconds", "last post"} <= {entry["label"] for entry in observation["metadataEntries"]}
