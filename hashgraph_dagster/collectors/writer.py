"""Buffering a collector's records, and committing them to the inbox together with its checkpoint."""

import gzip
import io
import logging
import time
from collections.abc import Callable
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

from hashgraph_dagster.collectors.state import CollectorState, load_state, save_state
from hashgraph_dagster.storage.atomic_io import TEMP_FILE_PATTERN, delete_file, sync_path, write_bytes
from hashgraph_dagster.storage.warehouse import Warehouse

FILE_SUFFIX = ".jsonl.gz"
MAX_BUFFER_BYTES = 32 << 20  # before compression

logger = logging.getLogger(__name__)


def get_output_directory(warehouse: Warehouse, name: str) -> Path:
    return warehouse.inbox / name


class InboxWriter:
    """A source appends records and updates `checkpoint`, and calls `commit_if_due` whenever the two agree.

    A kill discards both since the last commit, and the server then sends those records again.
    """

    def __init__(self, warehouse: Warehouse, name: str, file_seconds: float, on_file: Callable[[], None]) -> None:
        self.warehouse, self.name = warehouse, name
        self.directory = get_output_directory(warehouse, name)
        self._file_seconds, self._on_file = file_seconds, on_file
        self._state = load_state(warehouse, name)
        self.checkpoint = deepcopy(self._state.checkpoint)
        self._buffer = io.BytesIO()
        self._deadline = time.monotonic() + file_seconds
        for path in self.directory.glob(f"*/{TEMP_FILE_PATTERN}"):
            delete_file(path)

    def append_record(self, line: bytes) -> None:
        # In valid JSON a line break can only be whitespace.
        self._buffer.write(line.replace(b"\n", b" ").replace(b"\r", b" ") + b"\n")

    def append_post(self, line: bytes, posted_at: datetime) -> None:
        self.append_record(line)
        self.checkpoint.post_count += 1
        self.checkpoint.last_post_at = max(posted_at, self.checkpoint.last_post_at or posted_at)

    def set_error(self, message: str) -> None:
        if message != self._state.error:
            self._state.error = message
            save_state(self.warehouse, self.name, self._state)

    def commit_if_due(self) -> None:
        if time.monotonic() >= self._deadline or self._buffer.tell() >= MAX_BUFFER_BYTES:
            self.commit()

    def commit(self) -> None:
        previous, checkpoint = self._state.checkpoint, deepcopy(self.checkpoint)
        path = self._write_file() if self._buffer.tell() else None
        self._state = CollectorState(checkpoint, error=self._state.error)
        save_state(self.warehouse, self.name, self._state)
        self._buffer, self._deadline = io.BytesIO(), time.monotonic() + self._file_seconds
        if malformed_count := checkpoint.malformed_count - previous.malformed_count:
            logger.warning("%s: malformed records skipped: %d", self.name, malformed_count)
        if path:
            logger.info("%s: wrote %s (posts: %d)", self.name, path, checkpoint.post_count - previous.post_count)
            self._on_file()

    def _write_file(self) -> Path:
        now = datetime.now(UTC)
        path = self.directory / f"{now:%Y-%m-%d}" / f"{now:%H%M%S-%f}{FILE_SUFFIX}"
        path.parent.mkdir(parents=True, exist_ok=True)
        for directory in (self.directory, self.warehouse.inbox):
            sync_path(directory)
        pending = (path.relative_to(self.warehouse.inbox).as_posix(), self.checkpoint)
        save_state(self.warehouse, self.name, CollectorState(self._state.checkpoint, pending, self._state.error))
        write_bytes(path, gzip.compress(self._buffer.getbuffer(), compresslevel=6))
        return path
