import logging
import re
import traceback
from pathlib import Path

import dagster as dg
import pytest
from support.helpers import build_tables, make_random_posts, make_spam, to_date, write_csv
from support.serving import find_free_port
from support.text_search import find_text_in_files
from support.webhook_server import serve_webhook

from hashgraph_dagster.assets import ops
from hashgraph_dagster.cli.processes.launch import QUIET_CONFIG
from hashgraph_dagster.definitions import create_definitions
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.outputs import alerts
from hashgraph_dagster.storage.warehouse import SETTINGS_FILE, Warehouse


@pytest.fixture
def server():
    with serve_webhook() as listening:
        yield listening


def test_the_alerts_step_retries_after_the_requested_delay_and_sends_each_alert_once(warehouse, server, monkeypatch):
    def count_requests(statuses, retry_after="0"):
        server.statuses, server.retry_after, server.received[:] = statuses, retry_after, []
        result = job.execute_in_process(QUIET_CONFIG, asset_selection=[dg.AssetKey("alerts")], raise_on_error=False)
        return len(server.received), result.success

    monkeypatch.setattr(ops, "RETRY_DELAY_SECONDS", 0)
    warehouse.update_settings({"popular_min_posts": 5, "webhook_url": server.url})
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, range(1, 11)) + make_spam(10)))
    job = create_definitions(warehouse).resolve_job_def("build_tables")
    assert count_requests([503] * 9, retry_after="malformed") == (1 + ops.MAX_WEBHOOK_RETRIES, False)
    assert count_requests([404]) == (1, False)
    assert count_requests([429], retry_after="3600") == (1, False)
    assert count_requests([]) == (0, False)
    (warehouse.root / alerts.RETRY_TIME_FILE).unlink()
    assert count_requests([429], retry_after="1") == (2, True)
    assert server.request_times[-1] - server.request_times[-2] >= 1
    assert server.received[-1]["text"].startswith("2021-03-10: #tag0 may be hijacked")
    assert count_requests([]) == (0, True)


def send_alerts(warehouse, url, hashtags, monkeypatch):
    monkeypatch.setattr(
        alerts, "find_unsent_alerts", lambda _: [(to_date(1), hashtag, to_date(1)) for hashtag in hashtags]
    )
    warehouse.update_settings({"webhook_url": url})
    alerts.send_new_alerts(warehouse)


def test_a_hashtag_stays_text(warehouse, server, monkeypatch):
    marked = ["<!channel>", "@everyone", "[a](b.example)", "a\nb c", "\u202eab", "हिन्दी_1"]
    send_alerts(warehouse, server.url, marked, monkeypatch)
    shown = re.findall(r"^2021-03-01: #(\S+) may be", server.received[0]["text"], re.MULTILINE)
    assert [re.sub(r"\\u(....)", lambda code: chr(int(code[1], 16)), text) for text in shown] == marked
    assert all(re.fullmatch(r"[\w\\]+", text) for text in shown[:-1]) and shown[-1] == marked[-1]


def test_the_longest_message_fits_discord(warehouse, server, monkeypatch):
    send_alerts(warehouse, server.url, ["@" * 500] * 10_000, monkeypatch)
    assert len(server.received[0]["text"]) <= 2000


def test_the_address_stays_secret_and_no_redirect_is_followed(warehouse, server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    server.statuses = [307]
    for url, output in (
        (server.url, "answered 307"),
        (f"http://127.0.0.1:{find_free_port()}/secret", "could not be reached"),
    ):
        with pytest.raises(HashgraphError, match=output) as raised:
            send_alerts(warehouse, url, ["tag"], monkeypatch)
        assert "/secret" not in str(raised.value) + caplog.text
    assert (len(server.received), (warehouse.root / alerts.SENT_FILE).exists()) == (1, False)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--set", "webhook_url=127.0.0.1/TOKEN"],
        ["--set", "webhook_url=http://127.0.0.1/TOKEN and more"],
        ["--set", "webhook_url", "http://127.0.0.1/TOKEN"],
        ["--set", "webhook_url http://127.0.0.1/TOKEN"],
        ["--set", "webhook_url:http://127.0.0.1/TOKEN?wait=true"],
    ],
)
def test_a_malformed_set_option_does_not_print_the_url(hashgraph, arguments):
    result = hashgraph("run", *arguments)
    assert (result.status, "webhook_url" in result.err, "TOKEN" in result.out + result.err) == (2, True, False)


@pytest.mark.parametrize("value", ['"127.0.0.1/TOKEN"', '["http://127.0.0.1/TOKEN"]', "http://127.0.0.1/TOKEN"])
def test_a_malformed_settings_file_does_not_print_the_url(hashgraph, warehouse, value):
    (warehouse.root / SETTINGS_FILE).write_text(f"webhook_url = {value}")
    result = hashgraph("status")
    assert (result.status, SETTINGS_FILE in result.err, "TOKEN" in result.out + result.err) == (2, True, False)


@pytest.mark.parametrize("url", ["http://127.0.0.1:port/TOKEN", "http://[::1/TOKEN"])
def test_an_unparsable_url_is_not_printed_when_sending(warehouse, monkeypatch, url):
    with pytest.raises(HashgraphError) as raised:
        send_alerts(warehouse, url, ["tag"], monkeypatch)
    assert "TOKEN" not in "".join(traceback.format_exception(raised.value))


def test_the_url_can_come_from_the_environment_and_is_not_stored(hashgraph, server, monkeypatch):
    monkeypatch.setenv("HASHGRAPH_WEBHOOK_URL", f"{server.url}/TOKEN")
    posts_file = write_csv("a.csv", make_random_posts(1, range(1, 11)) + make_spam(10))
    assert hashgraph("run", posts_file, "--set", "popular_min_posts=5").status == 0
    assert len(server.received) == 1
    assert find_text_in_files(Path("warehouse"), "secret/TOKEN") == []

    monkeypatch.setenv("HASHGRAPH_WEBHOOK_URL", "127.0.0.1/TOKEN")
    result = hashgraph("run")
    assert (result.status, "HASHGRAPH_WEBHOOK_URL" in result.err, "TOKEN" in result.err) == (2, True, False)


def test_the_environment_overrides_the_setting_except_in_a_demo(warehouse, tmp_path, monkeypatch):
    warehouse.update_settings({"webhook_url": "http://127.0.0.1/file"})
    monkeypatch.setenv("HASHGRAPH_WEBHOOK_URL", "http://127.0.0.1/environment")
    assert alerts.get_webhook_url(warehouse) == "http://127.0.0.1/environment"
    assert alerts.get_webhook_url(Warehouse.open_or_create(tmp_path / "demo", is_demo=True)) == ""
