"""Atomic writes: a file is written beside its target, synced, and renamed."""

import hashlib
import json
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import xxhash

from hashgraph_dagster.errors import HashgraphError

RETRY_DELAYS_SECONDS = [0.01 * 2**attempt for attempt in range(10)]  # about 10 seconds in all
TEMP_FILE_PATTERN = f".*.{'[0-9a-f]' * 32}"  # of `write_bytes`

Result = TypeVar("Result")


def retry_while_in_use(operation: Callable[..., Result], *arguments: object) -> Result:
    """Windows refuses to rename or delete a file that a query, a virus scanner or an indexer has open."""
    for delay in RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            return operation(*arguments)
        time.sleep(delay)
    return operation(*arguments)


def sync_path(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a directory
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def publish_path(source: Path, target: Path) -> None:
    """Rename the file or directory `source` to `target`. A replaced file keeps its mode."""
    for path in [*source.rglob("*"), source]:
        sync_path(path)
    # There may be no predecessor, and some file systems refuse chmod.
    with suppress(FileNotFoundError, PermissionError):
        shutil.copymode(target, source)
    retry_while_in_use(source.replace, target)


def write_text(path: Path, text: str, mode: int = 0o666) -> None:
    write_bytes(path, text.encode(), mode)


def write_bytes(path: Path, data: bytes, mode: int = 0o666) -> None:
    """`mode`, less the umask, applies to the temporary file, and to the result if it replaces no file."""
    temp_path = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        temp_path.touch(mode)
        temp_path.write_bytes(data)
        publish_path(temp_path, path)
        sync_path(path.parent)
    finally:
        temp_path.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value))


def read_json(path: Path, default: Any) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return default
    except ValueError:
        raise HashgraphError(f"{path} is damaged. Restore it from a backup.") from None


def read_cache(path: Path, default: Any) -> Any:
    """Read JSON that can be computed again, so a damaged file counts as a missing one."""
    try:
        return read_json(path, default)
    except HashgraphError:
        return default


def get_file_size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return None


def list_file_sizes(directory: Path) -> dict[str, int]:
    """Return the size of each file in `directory` by name. A missing directory has none."""
    sizes = {}
    with suppress(FileNotFoundError), os.scandir(directory) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # Another process has just deleted it.
                sizes[entry.name] = entry.stat().st_size
    return sizes


def compute_checksum(path: Path | str, byte_count: int = sys.maxsize) -> str:
    """Return the XXH3-128 hash of the first `byte_count` bytes of the file."""
    checksum = xxhash.xxh3_128()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while block := file.read(min(byte_count, 1 << 16)):
            checksum.update(block)
            byte_count -= len(block)
    return checksum.hexdigest()


def delete_file(path: Path) -> None:
    retry_while_in_use(partial(path.unlink, missing_ok=True))


def compute_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]
