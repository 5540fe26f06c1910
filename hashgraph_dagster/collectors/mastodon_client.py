"""Mastodon's REST and streaming APIs, within their rate limits."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

import urllib3
from websockets.sync.client import ClientConnection, connect

from hashgraph_dagster.collectors.source import USER_AGENT, TransientError, create_status_error, get_retry_after
from hashgraph_dagster.errors import UsageError

TIMEOUT_SECONDS = 20
MAX_RESPONSE_BYTES = 32 << 20
# The limit on requests with `min_id`, which is stricter than the documented one.
MAX_REQUESTS, RATE_WINDOW_SECONDS = 300, 15 * 60


class MastodonClient:
    def __init__(self, url: str, collector_name: str) -> None:
        # A variable for each collector, so that no server gets the token of another.
        self.token_variable = f"HASHGRAPH_{collector_name.upper()}_TOKEN"
        token = os.environ.get(self.token_variable, "").strip()
        if not re.fullmatch(r"[!-~]*", token):  # The HTTP library's error would quote it.
            raise UsageError(f"{self.token_variable} has characters that no token has.")
        self.has_token = bool(token)
        self._url, self._headers = url, {"Authorization": f"Bearer {token}"} if token else {}
        self._require_encryption(url)
        self._pool = urllib3.PoolManager(retries=False, timeout=TIMEOUT_SECONDS)
        self._request_times: deque[float] = deque(maxlen=MAX_REQUESTS)
        self._reset_time = 0.0

    def get_request_delay(self) -> float:
        """Return the seconds until the rate limits allow another request."""
        window_end = self._request_times[0] + RATE_WINDOW_SECONDS if len(self._request_times) == MAX_REQUESTS else 0
        return max(window_end, self._reset_time) - time.monotonic()

    def fetch_json(self, path: str, parameters: Mapping[str, str]) -> Any:
        """Return None for HTTP 404."""
        self._request_times.append(time.monotonic())
        headers = self._headers | urllib3.make_headers(accept_encoding=True, user_agent=USER_AGENT)
        try:
            with self._pool.request(
                "GET", self._url + path, fields=parameters, headers=headers, preload_content=False
            ) as response:
                body = response.read(MAX_RESPONSE_BYTES)
        except urllib3.exceptions.HTTPError as error:
            raise TransientError(f"the request failed with {type(error).__name__}") from None
        if response.headers.get("X-RateLimit-Remaining") == "0":
            self._reset_time = time.monotonic() + get_retry_after(response.headers, is_rate_limited=True)
        if response.status == 404:
            return None
        if response.status != 200:
            advice = "Check that the URL is that of a Mastodon server."
            if response.status in (401, 403, 422):
                advice = f"Set {self.token_variable} to a valid user token with the scope read:statuses."
            raise create_status_error(response.status, response.headers, advice)
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise TransientError("the response is not JSON") from None

    def open_stream(self, stack: ExitStack, streaming_url: str, hashtags: Sequence[str]) -> ClientConnection:
        """Subscribe to `hashtags`, or without any to the public timeline. `stack` closes the connection."""
        self._require_encryption(streaming_url)
        url = re.sub("^http", "ws", streaming_url.rstrip("/")) + "/api/v1/streaming"
        connection = stack.enter_context(
            connect(url, additional_headers=self._headers, user_agent_header=USER_AGENT, close_timeout=1)
        )
        for stream in [{"stream": "hashtag", "tag": hashtag} for hashtag in hashtags] or [{"stream": "public"}]:
            connection.send(json.dumps({"type": "subscribe", **stream}))
        return connection

    def _require_encryption(self, url: str) -> None:
        parts = urlsplit(url)
        is_loopback = parts.hostname in ("localhost", "127.0.0.1", "::1")
        if self.has_token and parts.scheme not in ("https", "wss") and not is_loopback:
            raise UsageError(f"{self.token_variable} is not sent to {parts.hostname} without TLS. Use https://.")
