"""A webhook endpoint on loopback."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.request_times.append(time.monotonic())
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/moved")
        self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()


@contextmanager
def serve_webhook():
    """The server answers with each of its `statuses` in turn, then with 200."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.request_times, server.statuses, server.retry_after = [], [], [], "0"
        server.url = f"http://127.0.0.1:{server.server_port}/secret"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
