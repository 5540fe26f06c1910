import json
import signal
import subprocess
from datetime import timedelta
from itertools import count, pairwise

import pytest
from support.collecting import get_checkpoint, read_inbox, start_collector
from support.helpers import HASHGRAPH, POST_TABLES, build_tables, fetch_rows, make_warehouse
from support.jetstream_server import START, serve_jetstream
from support.kills import kill_at_write
from support.serving import wait_until

from hashgraph_dagster.collectors.state import load_state
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.outages import load_outages


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.collectors.runner.MIN_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr("hashgraph_dagster.collectors.bluesky.POLL_SECONDS", 0.01)
    with serve_jetstream() as server:
        yield server


def add_posts(server, post_count):
    for _ in range(post_count):
        server.add_post("hello #world")


def is_caught_up(warehouse, server):
    return get_checkpoint(warehouse, "bluesky").collected_until == server.now


def get_sequences(warehouse):
    return [record["payload"]["seq"] for record in read_inbox(warehouse)]


def collect_all(warehouse, server, **settings):
    """Return the sequence numbers in the inbox once the collector has caught up."""
    with start_collector(warehouse, "bluesky", server.url, **settings) as wait_until_collected:
        wait_until_collected(lambda: is_caught_up(warehouse, server))
    return get_sequences(warehouse)


def create_facets(*hashtags):
    return [{"features": [{"$type": "app.bsky.richtext.facet#tag", "tag": hashtag}]} for hashtag in hashtags]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [1, 2, 3, 4]),
        ({"keep_untagged": True}, [1, 2, 3, 4, 5, 6, 7]),
        ({"hashtags": ["#FUSSBALL, tea"]}, [1, 2, 3]),
        ({"languages": ["PT"]}, [2]),
        ({"hashtags": ["fußball"], "languages": ["de", "en"]}, [1]),
    ],
)
def test_filters_select_posts_and_never_deletions(warehouse, server, settings, expected):
    server.add_post("#Fußball", facets=create_facets("Fußball"), langs=["de"])
    server.add_post("only in the field", tags=["tea"], langs=["pt-BR"])
    server.add_post("only in the text: ＃Tea \ud83d")
    server.add_post("#teapot")
    server.add_post("number #1 at https://example.org/#tea")
    server.add_post("$TEA", facets=create_facets("$TEA"))
    server.add_post("", langs=["en"])
    server.add_commit("delete", "r1")
    server.add_event("account", account={"active": False, "status": "deleted"})
    server.add_event("account", account={"active": True})
    server.add_event("identity", identity={"handle": "ann.example.org"})
    assert collect_all(warehouse, server, **settings) == [*expected, 8, 9]
    assert read_inbox(warehouse)[0] == json.loads(server.events[expected[0] - 1][2])
    assert "kinds" not in server.requests[0][1]


def test_dropped_connections_with_overlap_lose_and_repeat_nothing(warehouse, server):
    add_posts(server, 100)
    server.max_frames, server.overlap = 20, 5
    assert collect_all(warehouse, server) == list(range(1, 101))
    assert len(server.requests) >= 6
    assert load_outages(warehouse) == []


def test_malformed_frames_are_counted_and_skipped(warehouse, server):
    for frame in ("{", "[]", "null", b"\xff\x00", "[" * 5000, '{"$type": "message", "payload": {"$type": "#commit"}}'):
        server.add_frame(frame)
    server.add_post("#wrong", facets=[7])
    server.add_frame('{"$type": "error", "error": "ConsumerTooSlow"}')
    add_posts(server, 1)
    server.events[-1] = (*server.events[-1][:2], json.dumps(json.loads(server.events[-1][2]), indent=1))
    assert collect_all(warehouse, server) == [9]
    assert get_checkpoint(warehouse, "bluesky").malformed_count == 7


def test_retries_back_off_and_obey_retry_after(warehouse, server):
    add_posts(server, 1)
    server.refusals = [(429, {"Retry-After": "1"}), *[(503, {})] * 5]
    assert collect_all(warehouse, server) == [1]
    delays = [later - earlier for (earlier, _), (later, _) in pairwise(server.requests)]
    assert delays[0] >= 1 and delays[-1] >= 0.01 * 2**5 / 2
    assert load_state(warehouse, "bluesky").error == ""


def test_a_server_of_another_kind_is_a_permanent_error(warehouse, server):
    server.refusals = [(404, {})]
    with pytest.raises(HashgraphError, match=r"HTTP 404.*Jetstream v2"):
        collect_all(warehouse, server)
    assert "HTTP 404" in load_state(warehouse, "bluesky").error


def test_a_quiet_period_within_the_replay_window_is_no_outage(warehouse, server):
    add_posts(server, 2)
    collect_all(warehouse, server)
    server.now += timedelta(hours=30)
    add_posts(server, 2)
    assert collect_all(warehouse, server) == [1, 2, 3, 4]
    assert load_outages(warehouse) == []


def test_an_outage_past_the_replay_window_counts_as_missing_hours(warehouse, server, hashgraph):
    def add_hours(hours):
        for hour in hours:
            server.now = START + timedelta(hours=hour)
            add_posts(server, 1)

    add_hours(range(43))
    collect_all(warehouse, server)
    tables = (*POST_TABLES, "post_hashtags", "daily_totals", "daily_health", "days")
    build_tables(warehouse, tables=tables)
    add_hours(range(43, 120))
    server.floor_index = 76
    assert collect_all(warehouse, server) == [*range(1, 44), *range(77, 121)]
    build_tables(warehouse, tables=tables)
    expected = [("complete", 0), ("partial", 6), ("gap", 24), ("partial", 4), ("complete", 0)]
    assert fetch_rows(warehouse, "select status, missing_hours from days order by day") == expected
    assert "1 collector outage, in UTC: 2026-03-02T18:00 to 2026-03-04T04:00" in hashgraph("status").out


@pytest.mark.parametrize("has_same_url", [False, True], ids=["another server", "restarted sequence numbers"])
def test_a_foreign_sequence_number_is_replaced_by_a_time(warehouse, server, has_same_url):
    add_posts(server, 9)
    collect_all(warehouse, server)
    server.events.clear()
    server.url = server.url if has_same_url else server.url.replace("ws:", "http:")
    add_posts(server, 3)
    assert collect_all(warehouse, server) == [*range(1, 10), 1, 2, 3]
    assert int(server.requests[-1][1]["cursor"]) > 10**15
    assert load_outages(warehouse) == []


def test_a_kill_at_any_write_loses_and_repeats_nothing(tmp_path, server):
    add_posts(server, 5)
    for index in count():
        warehouse, is_finished = make_warehouse(tmp_path / str(index)), False
        server.live_index = 0
        with kill_at_write(index):
            is_finished = bool(collect_all(warehouse, server))
        server.live_index = 5 if index else 0  # Until its first write, a collector has not started.
        assert collect_all(warehouse, server) == [1, 2, 3, 4, 5]
        assert list(warehouse.inbox.rglob(".*")) == []
        if is_finished:
            break
    assert index > 4


def test_the_command_survives_a_kill_and_writes_its_buffer_when_stopped(tmp_path, server):
    warehouse = make_warehouse(tmp_path / "warehouse")
    command = [HASHGRAPH, "collect", "bluesky", "--url", server.url, "--warehouse", warehouse.root, "--no-build"]
    add_posts(server, 50)
    for signal_number, expected_status in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0)):
        server.requests.clear()
        server.max_frames = 50  # A request for cursor 50 shows that every event is in the buffer.
        with subprocess.Popen(command) as process:
            try:
                wait_until(lambda: any(query.get("cursor") == "50" for _, query in server.requests), 60, 0.02)
                assert get_sequences(warehouse) == []
            finally:
                process.send_signal(signal_number)
        assert process.returncode == expected_status
        server.live_index = 50
    assert get_sequences(warehouse) == list(range(1, 51))


def test_a_second_collector_of_the_same_name_is_refused(warehouse, server):
    with start_collector(warehouse, "bluesky", server.url) as wait_until_collected:
        wait_until_collected(lambda: server.requests)
        with pytest.raises(HashgraphError, match="already running"):
            collect_all(warehouse, server)


def test_deletions_reach_the_tables(tmp_path, server):
    warehouse = make_warehouse(tmp_path / "warehouse", honour_deletions=True)
    for name in ("ann", "bob", "eve"):
        server.add_post(f"{name} #tea", did=f"did:plc:{name}")
    collect_all(warehouse, server)
    server.add_commit("delete", "r1")
    server.add_event("account", did="did:plc:bob", account={"active": False, "status": "deleted"})
    collect_all(warehouse, server)
    build_tables(warehouse, tables=POST_TABLES)
    assert fetch_rows(warehouse, "select text from posts") == [("eve #tea",)]
