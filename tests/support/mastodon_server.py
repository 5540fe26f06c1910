"""A Mastodon server on loopback: its timelines, its configuration and its WebSocket stream."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from websockets import ConnectionClosed
from websockets.sync.server import serve


class Mastodon:
    def __init__(self):
        self.statuses = []
        self.responses = []  # the status, headers and body for each of the next timeline requests
        self.requests = []  # of timelines: time, path and query
        self.token = None  # required, if set
        self.configuration = {}
        self.subscriptions = []  # connection and message

    def add_status(self, *hashtags, language="en"):
        number = 100 + len(self.statuses)
        status = {
            "id": str(number),
            "uri": f"https://example.org/users/ann/statuses/{number + 5000}",
            "created_at": "2026-03-01T12:00:00.000Z",
            "visibility": "public",
            "language": language,
            "account": {"id": "1", "acct": "ann@example.org", "url": "https://example.org/@ann"},
            "content": f"<p>post {number} {' '.join(f'#{hashtag}' for hashtag in hashtags)}</p>",
            "tags": [{"name": hashtag} for hashtag in hashtags],
        }
        self.statuses.append(status)
        return status

    def send_event(self, event, payload):
        self.subscriptions[-1][0].send(json.dumps({"stream": ["hashtag"], "event": event, "payload": payload}))

    def get_response(self, url, headers):
        if url.path == "/api/v2/instance":
            return 200, {}, json.dumps({"configuration": self.configuration})
        query = dict(parse_qsl(url.query))
        self.requests.append((time.monotonic(), url.path, query))
        if self.token and headers["Authorization"] != f"Bearer {self.token}":
            return 401, {}, json.dumps({"error": f"{headers['Authorization']} is invalid"})
        if self.responses:
            return self.responses.pop(0)
        hashtag, limit = unquote(url.path.partition("/tag/")[2]), min(int(query["limit"]), 40)
        statuses = [status for status in self.statuses if not hashtag or {"name": hashtag} in status["tags"]]
        if "min_id" in query:
            statuses = [status for status in statuses if int(status["id"]) > int(query["min_id"])][:limit]
        return 200, {}, json.dumps(statuses[::-1][:limit])

    def accept_subscriptions(self, connection):
        with suppress(ConnectionClosed):
            if connection.request.headers["Authorization"] == f"Bearer {self.token}":
                for message in connection:
                    self.subscriptions.append((connection, json.loads(message)))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.mastodon.get_response(urlsplit(self.path), self.headers)
        if status:  # Else the connection is dropped.
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())


@contextmanager
def serve_mastodon():
    mastodon = Mastodon()
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        serve(mastodon.accept_subscriptions, "127.0.0.1", 0) as stream_server,
    ):
        server.mastodon, mastodon.url = mastodon, f"http://127.0.0.1:{server.server_port}"
        mastodon.configuration["urls"] = {"streaming": f"ws://127.0.0.1:{stream_server.socket.getsockname()[1]}"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        threading.Thread(target=stream_server.serve_forever, daemon=True).start()
        yield mastodon
        server.shutdown()
