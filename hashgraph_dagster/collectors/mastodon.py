"""Following Mastodon. Posts come from timelines, which have a cursor, and deletions and edits from the stream."""

import gzip
import json
import logging
import threading
import time
import zlib
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from urllib.parse import quote

from websockets import WebSocketException
from websockets.sync.client import ClientConnection

from hashgraph_dagster.collectors.mastodon_client import MastodonClient
from hashgraph_dagster.collectors.source import MALFORMED_ERRORS, POLL_SECONDS, Source, TransientError, parse_time
from hashgraph_dagster.collectors.writer import FILE_SUFFIX, InboxWriter
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.settings import CollectorSettings

PAGE_SIZE = 40
IDLE_SECONDS_PER_TIMELINE = 6.0  # uses half the rate limit, and leaves the rest for catching up
STREAM_RETRY_SECONDS = 60.0
MAX_RECENT_POSTS = 100_000

logger = logging.getLogger(__name__)


class MastodonSource(Source):
    def __init__(self, settings: CollectorSettings, writer: InboxWriter, stop_event: threading.Event) -> None:
        super().__init__(settings, writer, stop_event)
        if writer.checkpoint.cursors and writer.checkpoint.url != settings.url:  # Ids belong to one server.
            raise UsageError(f"The collector {writer.name} follows {writer.checkpoint.url}. Choose another --name.")
        writer.checkpoint.url = settings.url
        self._client = MastodonClient(settings.url, writer.name)
        self._timelines = [f"tag/{quote(hashtag, safe='')}" for hashtag in settings.hashtags] or ["public"]
        # By the server's id, the oldest first. A deletion names only that id, and a post may be in several timelines.
        self._recent_uris = OrderedDict(reversed(list(islice(self._iter_collected_uris(), MAX_RECENT_POSTS))))
        self._stream: ClientConnection | None = None
        self._stream_stack, self._streaming_url, self._stream_retry_time = ExitStack(), settings.url, 0.0

    def collect_records(self) -> None:
        self._wait_for(self._client.get_request_delay())
        self._load_configuration()
        try:
            while not self.stop_event.is_set():
                self._ensure_stream()
                self._poll_timelines()
                self._wait_for(IDLE_SECONDS_PER_TIMELINE * len(self._timelines))
        finally:
            self._close_stream()

    def _load_configuration(self) -> None:
        """A timeline that the server has turned off is empty, and gives no error."""
        instance, access = self._client.fetch_json("/api/v2/instance", {}), {}
        with suppress(*MALFORMED_ERRORS):
            self._streaming_url = instance["configuration"]["urls"]["streaming"] or self.settings.url
        with suppress(*MALFORMED_ERRORS):
            feeds = "hashtag_feeds" if self.settings.hashtags else "live_feeds"
            access = dict(instance["configuration"]["timelines_access"][feeds])
        allowed = ("public", "authenticated") if self._client.has_token else ("public",)
        if closed := [origin for origin in ("local", "remote") if access.get(origin, "public") not in allowed]:
            message = f"{self.settings.url} does not show {' or '.join(closed)} posts in these timelines."
            if "authenticated" in access.values() and not self._client.has_token:
                message += f" Set {self._client.token_variable} to a user token with the scope read:statuses."
            if len(closed) == 2:
                raise HashgraphError(message)
            logger.warning("%s: %s", self.writer.name, message)

    def _poll_timelines(self) -> None:
        """Page through the timelines in turn, so that a busy one does not hold up the others."""
        started_at, timelines = datetime.now(UTC), self._timelines
        while timelines:
            timelines = [timeline for timeline in timelines if self._poll_page(timeline)]
        if not self.stop_event.is_set():
            self.writer.checkpoint.collected_until = started_at

    def _poll_page(self, timeline: str) -> bool:
        """Append the posts that follow the cursor of `timeline`. Return whether more may follow."""
        self._wait_for(self._client.get_request_delay())
        if self.stop_event.is_set():
            return False
        cursors = self.writer.checkpoint.cursors
        cursor = cursors.get(timeline)
        parameters = {"limit": str(PAGE_SIZE)} | ({"min_id": cursor} if cursor else {})
        page = self._client.fetch_json(f"/api/v1/timelines/{timeline}", parameters)
        if page is None and timeline == "public":
            raise HashgraphError(f"{self.settings.url} has no public timeline. Check that it is a Mastodon server.")
        if not isinstance(page := [] if page is None else page, list):  # An unknown hashtag may give HTTP 404.
            raise TransientError("the response is not a list of posts")
        self.writer.set_error("")
        for status in reversed(page):
            try:
                cursors[timeline] = str(status["id"])
                self._append_status(status)
            except MALFORMED_ERRORS:
                self.writer.checkpoint.malformed_count += 1
        if cursor is None:  # Else a kill before the first file would leave nothing to resume from.
            cursors.setdefault(timeline, "0")  # On an empty timeline, every post is new.
            self.writer.commit()
        return len(page) >= PAGE_SIZE and cursors[timeline] != cursor

    def _append_status(self, status: dict[str, Any]) -> None:
        local_id, uri = str(status["id"]), status["uri"]
        is_selected = self.settings.hashtags or self.settings.keep_untagged or status["tags"]
        if is_selected and local_id not in self._recent_uris and self.matches_languages([status.get("language") or ""]):
            self.writer.append_post(json.dumps(status).encode(), parse_time(status["created_at"]))
            self._recent_uris[local_id] = uri
            if len(self._recent_uris) > MAX_RECENT_POSTS:
                self._recent_uris.popitem(last=False)

    def _iter_collected_uris(self) -> Iterator[tuple[str, str]]:
        """Yield ids and URIs from the inbox, the newest first. Stored elsewhere, `forget` would not reach them."""
        for path in sorted(self.writer.directory.rglob(f"*{FILE_SUFFIX}"), reverse=True):
            # A run may just have merged the file, and it reports a damaged one.
            with suppress(OSError, EOFError, zlib.error, *MALFORMED_ERRORS), gzip.open(path) as file:
                pairs = ((str(record["id"]), record["uri"]) for record in map(json.loads, file) if "id" in record)
                yield from reversed(deque(pairs, MAX_RECENT_POSTS))

    def _ensure_stream(self) -> None:
        if self._client.has_token and not self._stream and time.monotonic() >= self._stream_retry_time:
            try:
                self._stream = self._client.open_stream(self._stream_stack, self._streaming_url, self.settings.hashtags)
            except (OSError, WebSocketException, UsageError) as error:
                self._postpone_stream(error)

    def _postpone_stream(self, error: Exception) -> None:
        """Polling goes on without the stream."""
        self._close_stream()
        self._stream_retry_time = time.monotonic() + STREAM_RETRY_SECONDS
        logger.warning("%s: the stream of deletions failed with %s", self.writer.name, type(error).__name__)

    def _close_stream(self) -> None:
        self._stream_stack.close()
        self._stream = None

    def _wait_for(self, seconds: float) -> None:
        """Read the stream, and commit when due, until `seconds` have passed."""
        deadline = time.monotonic() + seconds
        self.writer.commit_if_due()
        while (timeout := min(deadline - time.monotonic(), POLL_SECONDS)) > 0 and not self.stop_event.is_set():
            if self._stream:
                self._receive_event(self._stream, timeout)
            else:
                self.stop_event.wait(timeout)
            self.writer.commit_if_due()

    def _receive_event(self, stream: ClientConnection, timeout: float) -> None:
        try:
            message = json.loads(stream.recv(timeout))
            if message["event"] == "delete" and (uri := self._recent_uris.get(str(message["payload"]))):
                self.writer.append_record(json.dumps(message | {"uri": uri}).encode())
            elif message["event"] == "status.update":
                status = json.loads(message["payload"])
                if str(status["id"]) in self._recent_uris:
                    self.writer.append_record(json.dumps(status).encode())
        except TimeoutError:
            pass
        except WebSocketException as error:
            self._postpone_stream(error)
        except MALFORMED_ERRORS:
            self.writer.checkpoint.malformed_count += 1
