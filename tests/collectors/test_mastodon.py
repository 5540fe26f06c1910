import json

import pytest
from support.collecting import get_checkpoint, read_inbox, start_collector
from support.helpers import build_posts, make_warehouse
from support.mastodon_server import serve_mastodon
from support.text_search import find_text_in_files

from hashgraph_dagster.collectors.mastodon_client import MastodonClient
from hashgraph_dagster.errors import HashgraphError, UsageError

TOKEN = "s3cret-token"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.collectors.runner.MIN_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr("hashgraph_dagster.collectors.mastodon.IDLE_SECONDS_PER_TIMELINE", 0.02)
    monkeypatch.delenv("HASHGRAPH_MASTODON_TOKEN", raising=False)
    with serve_mastodon() as server:
        yield server


def collect_all(warehouse, server, **settings):
    """Return the ids in the inbox after a whole round of the timelines."""
    previous = get_checkpoint(warehouse, "mastodon").collected_until
    with start_collector(warehouse, "mastodon", server.url, **settings) as wait_until:
        wait_until(lambda: get_checkpoint(warehouse, "mastodon").collected_until != previous)
    return sorted(int(status["id"]) for status in read_inbox(warehouse))


def test_paging_from_empty_timelines_and_across_restarts_gives_each_post_once(warehouse, server):
    server.responses = [(404, {}, "{}")]
    assert collect_all(warehouse, server, hashtags=["café", "tea"]) == []
    for _ in range(90):
        server.add_status("café", "tea")
    server.add_status("other")
    assert collect_all(warehouse, server, hashtags=["café"]) == list(range(100, 190))
    assert collect_all(warehouse, server, hashtags=["café", "tea"]) == list(range(100, 190))
    assert read_inbox(warehouse)[0] == server.statuses[0]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, [100, 101]), ({"keep_untagged": True}, [100, 101, 102]), ({"languages": ["de"]}, [101])],
)
def test_the_public_timeline_is_filtered(warehouse, server, settings, expected):
    server.add_status("tea", language=None)
    server.add_status("tee", language="de")
    server.add_status()
    assert collect_all(warehouse, server, **settings) == expected


def test_transient_errors_and_malformed_statuses_lose_no_post(warehouse, server):
    first = server.add_status("tea")
    page = json.dumps([first, {"id": "99"}, None])
    server.responses = [(None, {}, ""), (502, {}, ""), (200, {}, "<html>"), (200, {}, "{}"), (200, {}, page)]
    assert collect_all(warehouse, server) == [100]
    assert get_checkpoint(warehouse, "mastodon").malformed_count == 2


@pytest.mark.parametrize("status", [200, 429])
def test_an_exhausted_rate_limit_delays_the_next_request_by_the_clock_of_the_server(warehouse, server, status):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2020-01-01T00:00:00.500000Z"}
    server.responses = [(status, headers | {"Date": "Wed, 01 Jan 2020 00:00:00 GMT"}, "[]")]
    with start_collector(warehouse, "mastodon", server.url) as wait_until:
        wait_until(lambda: len(server.requests) > 1)
    assert server.requests[1][0] - server.requests[0][0] >= 0.5


def test_the_paging_limit_holds_without_any_header(server, monkeypatch):
    monkeypatch.setattr("hashgraph_dagster.collectors.mastodon_client.MAX_REQUESTS", 3)
    client = MastodonClient(server.url, "mastodon")
    for _ in range(3):
        assert client.get_request_delay() <= 0
        client.fetch_json("/api/v2/instance", {})
    assert client.get_request_delay() > 800


def test_a_timeline_that_is_turned_off_is_an_error_and_not_a_quiet_one(warehouse, server):
    server.configuration["timelines_access"] = {"live_feeds": {"local": "authenticated", "remote": "disabled"}}
    with pytest.raises(HashgraphError, match=r"does not show local or remote posts.*HASHGRAPH_MASTODON_TOKEN"):
        collect_all(warehouse, server)
    server.add_status("tea")
    assert collect_all(warehouse, server, hashtags=["tea"]) == [100]


def test_the_cursors_of_one_server_are_not_used_on_another(warehouse, server):
    collect_all(warehouse, server)
    with serve_mastodon() as other, pytest.raises(UsageError, match="--name"):
        collect_all(warehouse, other)


@pytest.mark.parametrize(("token", "expected_status"), [(TOKEN, 1), (f"{TOKEN}\nmore", 2)])
def test_a_refused_token_is_in_no_message_or_file(warehouse, server, monkeypatch, hashgraph, token, expected_status):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("HASHGRAPH_MASTODON_TOKEN", token)
    server.token = "another"
    assert hashgraph("collect", "mastodon", "--url", server.url, "--save").status == 0
    result = hashgraph("collect", "saved", "mastodon")
    assert result.status == expected_status
    assert "HASHGRAPH_MASTODON_TOKEN" in result.err and TOKEN not in result.err + result.out
    assert not find_text_in_files(warehouse.root, TOKEN)


def test_a_token_needs_tls_and_belongs_to_one_collector(monkeypatch):
    monkeypatch.setenv("HASHGRAPH_MASTODON_TOKEN", TOKEN)
    with pytest.raises(UsageError, match="without TLS"):
        MastodonClient("http://server.invalid", "mastodon")  # The constructor makes no request.
    assert not MastodonClient("http://server.invalid", "second").has_token


def test_deletions_and_edits_from_the_stream_reach_the_tables_after_a_restart(tmp_path, server, monkeypatch):
    warehouse = make_warehouse(tmp_path / "warehouse", honour_deletions=True)
    monkeypatch.setenv("HASHGRAPH_MASTODON_TOKEN", TOKEN)
    monkeypatch.setattr("hashgraph_dagster.collectors.mastodon.STREAM_RETRY_SECONDS", 0)
    server.token = TOKEN
    deleted, edited = server.add_status("tea"), server.add_status("tea")
    collect_all(warehouse, server, hashtags=["tea"])
    with start_collector(warehouse, "mastodon", server.url, hashtags=["tea"]) as wait_until:
        wait_until(lambda: len(server.subscriptions) == 2)
        server.subscriptions[-1][0].close()
        wait_until(lambda: len(server.subscriptions) == 3)
        server.send_event("delete", "999")
        server.send_event("status.update", "{")
        server.send_event("delete", deleted["id"])
        server.send_event("status.update", json.dumps(edited | {"content": "new", "edited_at": "2026-03-01T13:00:00Z"}))
        wait_until(lambda: len(read_inbox(warehouse)) == 4)
    assert server.subscriptions[0][1] == {"type": "subscribe", "stream": "hashtag", "tag": "tea"}
    assert build_posts(warehouse) == ["new"]
