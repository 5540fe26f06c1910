"""A Jetstream v2 server on loopback, after the lexicon `network.bsky.jetstream.subscribeEvents`."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets import ConnectionClosed
from websockets.protocol import OPEN
from websockets.sync.server import serve

LEXICON = "network.bsky.jetstream.subscribeEvents"
START = datetime(2026, 3, 1, tzinfo=UTC)
MIN_TIME_CURSOR = 10**15


def format_frame(kind, **payload):
    return json.dumps({"$type": "message", "payload": {"$type": f"{LEXICON}#{kind}", **payload}})


class Jetstream:
    def __init__(self):
        self.events = []  # sequence number, time and frame
        self.floor_index = 0  # the oldest event in the replay window
        self.live_index = 0  # where a client without a cursor starts
        self.overlap = 0  # how many events before its cursor a client gets again
        self.max_frames = None  # a connection is dropped after so many
        self.refusals = []  # the status and headers for each of the next requests
        self.requests = []  # time and query
        self.now = START

    def add_event(self, kind, did="did:plc:ann", **payload):
        self.now += timedelta(milliseconds=1)
        sequence = len(self.events) + 1
        frame = format_frame(kind, seq=sequence, did=did, time=self.now.isoformat(), **payload)
        self.events.append((sequence, self.now, frame))

    def add_commit(self, operation, rkey, **fields):
        self.add_event("commit", operation=operation, collection="app.bsky.feed.post", rkey=rkey, rev="3k", **fields)

    def add_post(self, text, did="did:plc:ann", **fields):
        record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": self.now.isoformat(), **fields}
        self.add_commit("create", f"r{len(self.events) + 1}", did=did, record=record)

    def add_frame(self, frame):
        self.events.append((len(self.events) + 1, self.now, frame))

    def check_request(self, connection, request):
        url = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.requests.append((time.monotonic(), query))
        connection.cursor = int(query["cursor"]) if "cursor" in query else None
        if self.refusals:
            status, headers = self.refusals.pop(0)
            response = connection.respond(status, "{}")
            response.headers.update(headers)
            return response
        if url.path != f"/xrpc/{LEXICON}":
            return connection.respond(404, "")
        if self.floor_index and connection.cursor is not None and connection.cursor <= self.floor_index:
            return connection.respond(400, json.dumps({"error": "CursorTooOld"}))
        return None

    def send_events(self, connection):
        with suppress(ConnectionClosed):
            index = first_index = self._resolve_cursor(connection)
            while connection.state is OPEN:
                if index - first_index == self.max_frames:
                    connection.close_socket()
                elif index < len(self.events):
                    connection.send(self.events[index][2])
                    index += 1
                else:
                    time.sleep(0.01)

    def _resolve_cursor(self, connection):
        cursor = connection.cursor
        if cursor is None or len(self.events) < cursor < MIN_TIME_CURSOR:
            return self.live_index
        if cursor < MIN_TIME_CURSOR:
            return max(cursor - 1 - self.overlap, self.floor_index)
        index = sum(event_time.timestamp() * 1e6 < cursor for _, event_time, _ in self.events)
        if index < self.floor_index:
            connection.send(format_frame("info", name="OutdatedCursor"))
        return max(index, self.floor_index)


@contextmanager
def serve_jetstream():
    jetstream = Jetstream()
    options = {"process_request": jetstream.check_request, "subprotocols": ["xrpc.v1.json"], "compression": None}
    with serve(jetstream.send_events, "127.0.0.1", 0, **options) as server:
        jetstream.url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield jetstream
