"""Serving the report beside Dagster's UI, since no browser follows a link from a web page to a file."""

import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def serve_report(path: Path, host: str) -> str:
    """Serve the file at `path` until the process ends. Return its URL, which other web pages cannot guess."""
    url_path = f"/{secrets.token_urlsafe(16)}/{path.name}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path != url_path or not path.exists():
                self.send_error(HTTPStatus.NOT_FOUND, "No report here. Materialize it, or use the link in Dagster")
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(path.read_bytes())

        def log_message(self, format: str, *args: object) -> None:
            """Do not log requests to the terminal."""

    server = ThreadingHTTPServer((host, 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{host}:{server.server_port}{url_path}"
