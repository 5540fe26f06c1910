"""Posting new alerts to a Slack-compatible webhook. An alert counts as sent only once the server accepts it."""

import logging
import math
import os
import re
import time
from contextlib import suppress
from datetime import date

from hashgraph_dagster import settings
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.outputs.escaping import escape_control_characters
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.atomic_io import compute_digest, read_json, write_json
from hashgraph_dagster.storage.warehouse import Warehouse

SENT_FILE = "alerts-sent.json"
RETRY_TIME_FILE = "alerts-retry-time.json"
URL_VARIABLE = "HASHGRAPH_WEBHOOK_URL"
# Together they keep a message under 2,000 characters. Discord would refuse a longer one on every try.
MAX_LISTED_ALERTS, MAX_HASHTAG_LENGTH = 20, 40
TIMEOUT_SECONDS = 10
TRANSIENT_STATUSES = (429, 500, 502, 503, 504)


class WebhookError(HashgraphError):
    """`retry_after` is the least delay in seconds before another attempt, or None if the error is permanent."""

    def __init__(self, outcome: str, retry_after: float | None) -> None:
        super().__init__(f"The tables are built, but the webhook {outcome}. A later run sends its alerts.")
        self.retry_after = retry_after


def get_webhook_url(warehouse: Warehouse) -> str:
    """The environment overrides the setting, except in a demo, whose alerts are synthetic."""
    if (url := os.environ.get(URL_VARIABLE)) and not warehouse.is_demo:
        return settings.validate_settings({"webhook_url": url}, URL_VARIABLE).webhook_url
    return warehouse.load_settings().webhook_url


def find_unsent_alerts(warehouse: Warehouse) -> list[tuple[date, str, date]]:
    """Return the `day`, `hashtag` and `window_start` of each alert that was not delivered, the newest first."""
    if not get_webhook_url(warehouse):
        return []
    sent = set(read_json(warehouse.root / SENT_FILE, []))
    with catalog.open_connection(warehouse) as con:
        alerts = con.sql(
            "select day, hashtag, window_start from hijack_alerts order by day desc, score desc"
        ).fetchall()
    return [alert for alert in alerts if _hash_alert(alert) not in sent]


def send_new_alerts(warehouse: Warehouse) -> int:
    """Post the unsent alerts in one message and return their count, or raise `WebhookError`."""
    with warehouse.lock_temp_directory("webhook"):
        if alerts := find_unsent_alerts(warehouse):
            lines = [f"{day}: #{_escape_hashtag(tag)} may be hijacked, since {start}." for day, tag, start in alerts]
            if len(lines) > MAX_LISTED_ALERTS:
                lines[MAX_LISTED_ALERTS:] = [f"And {len(lines) - MAX_LISTED_ALERTS} earlier alerts."]
            _post_when_allowed(warehouse, "\n".join([*lines, "hashgraph explain TAG shows the evidence."]))
            write_json(
                warehouse.root / SENT_FILE, [*read_json(warehouse.root / SENT_FILE, []), *map(_hash_alert, alerts)]
            )
    return len(alerts)


def _escape_hashtag(hashtag: str) -> str:
    """A marked hashtag may hold anything. Without ASCII punctuation it is no link or mention in any chat's mark-up."""
    text = escape_control_characters(re.sub(r"(?!\w)[\0-\x7f]", lambda found: f"\\u{ord(found[0]):04x}", hashtag))
    return text if len(text) <= MAX_HASHTAG_LENGTH else text[:MAX_HASHTAG_LENGTH] + "…"


def _hash_alert(alert: tuple[date, str, date]) -> str:
    return compute_digest([alert[0].isoformat(), alert[1]])


def _post_when_allowed(warehouse: Warehouse, text: str) -> None:
    """A `Retry-After` is stored, so that later runs honour it too."""
    path = warehouse.root / RETRY_TIME_FILE
    if (delay := read_json(path, 0) - time.time()) > 0:
        raise WebhookError(f"asked for a delay, of which {math.ceil(delay):,} seconds are left", delay)
    try:
        _post_message(get_webhook_url(warehouse), text)
    except WebhookError as error:
        if error.retry_after:
            write_json(path, time.time() + error.retry_after)
        raise


def _post_message(url: str, text: str) -> None:
    import urllib3

    # The address is the webhook's secret, and urllib3 would quote it in its log and its errors.
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    body = {"text": text, "mrkdwn": False}
    response = None
    with suppress(urllib3.exceptions.HTTPError):
        response = urllib3.request("POST", url, json=body, retries=False, redirect=False, timeout=TIMEOUT_SECONDS)
    if response is None:
        raise WebhookError("could not be reached", retry_after=0)
    if not 200 <= response.status < 300:
        delay = 0.0
        with suppress(urllib3.exceptions.InvalidHeader):
            delay = urllib3.Retry().get_retry_after(response) or 0
        raise WebhookError(f"answered {response.status}", delay if response.status in TRANSIENT_STATUSES else None)
