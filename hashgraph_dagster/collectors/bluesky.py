"""Following Bluesky's Jetstream, version 2."""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode, urlsplit

import pyarrow as pa
from websockets import ConnectionClosed, InvalidStatus, Subprotocol, WebSocketException
from websockets.sync.client import ClientConnection, connect

from hashgraph_dagster.collectors.source import (
    MALFORMED_ERRORS,
    POLL_SECONDS,
    USER_AGENT,
    Source,
    TransientError,
    create_status_error,
    parse_time,
)
from hashgraph_dagster.hashtags import fold_text
from hashgraph_dagster.storage.outages import record_outage
from hashgraph_dagster.udfs import extract_hashtags

PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
POST_COLLECTION = "app.bsky.feed.post"
SEQUENCE = "seq"  # the key of the cursor
MAX_FRAME_BYTES = 4 << 20  # A record has at most 1 MB.
MAX_BATCH_BYTES = 1 << 20
# Servers see an event at slightly different times, so a time cursor starts this much earlier.
TIME_CURSOR_OVERLAP = timedelta(seconds=5)
MIN_OUTAGE = timedelta(minutes=1)

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Event:
    frame: bytes
    sequence: int
    time: datetime
    is_deletion: bool = False
    hashtags: list[str] | None = None  # None unless it is a post in one of the languages
    unparsed_text: str = ""  # the text of a post whose client marked no hashtags


class BlueskySource(Source):
    def collect_records(self) -> None:
        checkpoint = self.writer.checkpoint
        if checkpoint.url != self.settings.url:  # A sequence number belongs to one server.
            checkpoint.url, checkpoint.cursors = self.settings.url, {}
        try:
            with ExitStack() as stack:
                self._consume_stream(self._open_connection(stack))
        except InvalidStatus as error:
            response = error.response
            if response.status_code == 400 and b"CursorTooOld" in response.body and checkpoint.cursors:
                checkpoint.cursors.clear()  # The server moves a time cursor up to its oldest event.
                raise TransientError("the cursor is older than the server's replay window") from None
            advice = "Check that the URL is that of a Jetstream v2 server."
            raise create_status_error(response.status_code, response.headers, advice) from None
        except WebSocketException as error:
            raise TransientError(str(error)) from None

    def _open_connection(self, stack: ExitStack) -> ClientConnection:
        checkpoint = self.writer.checkpoint
        # No `kinds`: account deletions are not commits.
        query: dict[str, object] = {"collections": POST_COLLECTION, "maxMessageSizeBytes": MAX_FRAME_BYTES}
        if checkpoint.cursors:
            query["cursor"] = checkpoint.cursors[SEQUENCE]
        elif checkpoint.collected_until:
            query["cursor"] = round((checkpoint.collected_until - TIME_CURSOR_OVERLAP).timestamp() * 1e6)
        url = urlsplit(self.settings.url)
        url = url._replace(scheme=url.scheme.replace("http", "ws"), path=url.path or PATH, query=urlencode(query))
        try:
            connection = connect(
                url.geturl(),
                subprotocols=[Subprotocol("xrpc.v1.json")],
                compression=None,
                user_agent_header=USER_AGENT,
                max_size=MAX_FRAME_BYTES,
                close_timeout=1,
            )
            return stack.enter_context(connection)
        except OSError as error:
            raise TransientError(str(error)) from None

    def _consume_stream(self, connection: ClientConnection) -> None:
        is_first_batch = True
        for frames in _iter_batches(connection):
            if events := [event for frame in frames if (event := self._parse_frame(frame))]:
                if is_first_batch:
                    self._check_resumption(events[0])
                    self.writer.set_error("")
                    is_first_batch = False
                self._append_events(events)
            self.writer.commit_if_due()
            if self.stop_event.is_set():
                return

    def _check_resumption(self, first: Event) -> None:
        """A cursor is inclusive, so a complete replay starts at or before the last event that was collected."""
        checkpoint = self.writer.checkpoint
        last_sequence = int(checkpoint.cursors.get(SEQUENCE, -1))
        if checkpoint.collected_until is None:  # Else a kill before the first file would leave nothing to resume from.
            checkpoint.cursors[SEQUENCE], checkpoint.collected_until = str(first.sequence - 1), first.time
            self.writer.commit()
        elif first.sequence < last_sequence and first.time > checkpoint.collected_until:
            checkpoint.cursors.clear()
            raise TransientError("the server has restarted its sequence numbers")
        elif first.sequence > last_sequence + 1 and first.time - checkpoint.collected_until > MIN_OUTAGE:
            record_outage(self.writer.warehouse, checkpoint.collected_until, first.time)
            logger.warning("%s: no replay from %s to %s", self.writer.name, checkpoint.collected_until, first.time)

    def _parse_frame(self, frame: bytes) -> Event | None:
        try:
            message = json.loads(frame.decode())
            if message["$type"] == "error":  # The server closes the connection next.
                logger.warning("%s: the server reports %.100r", self.writer.name, message["error"])
                return None
            payload = message["payload"]
            kind = payload["$type"].rpartition("#")[2]
            if kind == "info":
                return None
            event = Event(frame, int(payload["seq"]), parse_time(payload["time"]))
            if kind == "account":
                event.is_deletion = payload["account"].get("status") == "deleted"
            elif kind == "commit" and payload["collection"] == POST_COLLECTION:
                event.is_deletion = payload["operation"] == "delete"
                if not event.is_deletion and self.matches_languages(payload["record"].get("langs") or ()):
                    event.hashtags, event.unparsed_text = _get_hashtags(payload["record"])
        except MALFORMED_ERRORS:
            self.writer.checkpoint.malformed_count += 1
            return None
        return event

    def _append_events(self, events: Sequence[Event]) -> None:
        checkpoint, expected = self.writer.checkpoint, set(self.settings.hashtags)
        if unparsed := [event for event in events if event.unparsed_text]:  # One call costs as much as 50 events.
            texts = [event.unparsed_text.encode(errors="replace") for event in unparsed]
            spelling_lists = extract_hashtags(pa.chunked_array([texts], pa.string())).to_pylist()
            for event, spellings in zip(unparsed, spelling_lists, strict=True):
                event.hashtags = list(map(fold_text, spellings))
        last_sequence = int(checkpoint.cursors.get(SEQUENCE, -1))
        for event in events:
            if event.sequence <= last_sequence:
                continue
            if event.is_deletion:
                self.writer.append_record(event.frame)
            elif event.hashtags is not None and (
                expected.intersection(event.hashtags) if expected else event.hashtags or self.settings.keep_untagged
            ):
                self.writer.append_post(event.frame, event.time)
            last_sequence, checkpoint.collected_until = event.sequence, event.time
        checkpoint.cursors[SEQUENCE] = str(last_sequence)


def _get_hashtags(record: dict[str, Any]) -> tuple[list[str], str]:
    """Return the keys of the marked hashtags, and the text if the reader would take hashtags from that instead."""
    facets, tags, text = record.get("facets"), record.get("tags") or [], record.get("text") or ""
    marked = [feature["tag"] for facet in facets or () for feature in facet["features"] if "tag" in feature]
    keys = [fold_text(tag).lstrip("#") for tag in (*marked, *tags) if not tag.startswith("$")]  # `$` is a stock ticker.
    return keys, str(text) if facets is None and not tags and ("#" in text or "＃" in text) else ""


def _iter_batches(connection: ClientConnection) -> Iterator[list[bytes]]:
    """Yield the frames that have arrived, at least every `POLL_SECONDS`."""
    while True:
        frames, byte_count, deadline = [], 0, time.monotonic() + POLL_SECONDS
        try:
            while byte_count < MAX_BATCH_BYTES and (timeout := deadline - time.monotonic()) > 0:
                frames.append(connection.recv(timeout, decode=False))
                byte_count += len(frames[-1])
        except TimeoutError:
            pass
        except ConnectionClosed:
            yield frames
            raise
        yield frames
