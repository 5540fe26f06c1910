"""What the sources share."""

import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib import metadata
from typing import Any

from hashgraph_dagster.collectors.writer import InboxWriter
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.settings import CollectorSettings

USER_AGENT = f"hashgraph/{metadata.version('hashgraph-dagster')}"
POLL_SECONDS = 0.25  # between checks for a stop request or a due commit
MAX_RETRY_AFTER_SECONDS = 3600
# What parsing a record of another shape than the specified one raises.
MALFORMED_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class TransientError(Exception):
    """The request may succeed later, but not before `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Source:
    def __init__(self, settings: CollectorSettings, writer: InboxWriter, stop_event: threading.Event) -> None:
        self.settings, self.writer, self.stop_event = settings, writer, stop_event

    def collect_records(self) -> None:
        """Append records to `writer` until `stop_event` is set. The caller retries after a `TransientError`."""
        raise NotImplementedError

    def matches_languages(self, languages: Iterable[str]) -> bool:
        """`pt` matches `pt-BR` too."""
        expected = self.settings.languages
        return not expected or any(
            code in expected or code.partition("-")[0] in expected for code in map(str.lower, languages)
        )


def parse_time(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def create_status_error(status: int, headers: Any, advice: str) -> Exception:
    """Return the error for an HTTP `status` other than success. It quotes no response, which might echo a token."""
    if status in (408, 429) or status >= 500:
        return TransientError(f"the server answered with HTTP {status}", get_retry_after(headers, status == 429))
    return HashgraphError(f"The server answered with HTTP {status}. {advice}")


def get_retry_after(headers: Any, is_rate_limited: bool) -> float:
    """Return the seconds that `headers` ask a client to wait. Times are compared with the server's own clock."""
    try:
        now = parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC)
        if value := headers.get("Retry-After"):
            seconds = int(value) if value.isdigit() else (parsedate_to_datetime(value) - now).total_seconds()
        else:
            seconds = (parse_time(headers["X-RateLimit-Reset"]) - now).total_seconds() if is_rate_limited else 0
    except MALFORMED_ERRORS:
        return 0
    return max(0, min(seconds, MAX_RETRY_AFTER_SECONDS))
