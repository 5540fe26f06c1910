"""The members of zip and tar archives. A member's name is only a label, and never a path that is written."""

import io
import os
import tarfile
import zipfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers import limits
from hashgraph_dagster.ingestion.readers.compression import (
    BZIP2,
    CORRUPTION_ERRORS,
    HEAD_BYTES,
    RATIO_MESSAGE,
    LimitExceededError,
    Opener,
    Stream,
)

PREFETCH_COUNT = min(os.cpu_count() or 1, 8)
SMALL_MEMBER_BYTES = 4 << 20  # a minute of a stream grab has 1 to 3 MB


def open_zip(file: Any) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputFileError("it is damaged or ends early: its list of contents cannot be read") from None


def iter_zip_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, Opener]]:
    def open_member(member: zipfile.ZipInfo) -> Any:
        if member.flag_bits & 1:
            raise InputFileError("it needs a password: unpack it first")
        if member.file_size > limits.RATIO_EXEMPT_BYTES + limits.MAX_COMPRESSION_RATIO * member.compress_size:
            raise LimitExceededError(RATIO_MESSAGE)
        try:
            return archive.open(member)
        except (NotImplementedError, ValueError) as error:
            raise InputFileError(f"it is packed in an unusual way ({error}): unpack it first") from None

    files = (member for member in archive.infolist() if not member.filename.endswith("/"))
    return ((member.filename, partial(open_member, member)) for member in files)


class _StrictTarInfo(tarfile.TarInfo):
    """By default, `tarfile` treats a truncated or damaged header as the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(error) from None


def iter_tar_members(stream: Stream) -> Iterator[tuple[str, Opener]]:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=HEAD_BYTES, tarinfo=_StrictTarInfo) as archive:
        yield from _prefetch_members(archive)
        # The checksum of a compressed archive comes last, and a header that was zeroed looks like the end.
        while rest := archive.fileobj.read(HEAD_BYTES):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("there is more after its end mark")


def _prefetch_members(archive: tarfile.TarFile) -> Iterator[tuple[str, Opener]]:
    """Decompress small bzip2 members in threads. A stream grab has thousands, and they dominate its reading time."""
    queue: deque[tuple[str, Future[Any]]] = deque()

    def drain_queue(keep_count: int) -> Iterator[tuple[str, Opener]]:
        while len(queue) > keep_count:
            name, future = queue.popleft()
            yield name, future.result

    with ThreadPoolExecutor(PREFETCH_COUNT) as pool:
        for member in filter(tarfile.TarInfo.isfile, archive):
            file: Any = archive.extractfile(member)
            if member.size <= SMALL_MEMBER_BYTES and BZIP2.match(file.peek()):
                queue.append((member.name, pool.submit(_try_decompress, file.read())))
                yield from drain_queue(keep_count=PREFETCH_COUNT)
            else:
                yield from drain_queue(keep_count=0)
                yield member.name, lambda file=file: file  # type: ignore[misc]
        yield from drain_queue(keep_count=0)


def _try_decompress(compressed: bytes) -> io.BytesIO:
    """Return `compressed` unchanged if it is damaged or large, so that the usual reader applies its limits."""
    max_bytes = 16 * SMALL_MEMBER_BYTES
    with suppress(*CORRUPTION_ERRORS), pa.CompressedInputStream(pa.BufferReader(compressed), "bz2") as stream:
        if len(content := stream.read(max_bytes)) < max_bytes:
            return io.BytesIO(content)
    return io.BytesIO(compressed)
