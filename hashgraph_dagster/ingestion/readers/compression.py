"""Decompression, and the limit on the compression ratio that guards against decompression bombs."""

import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
from isal import igzip, igzip_lib

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers import limits

Stream: TypeAlias = "io.BufferedReader[Any]"
Opener = Callable[[], Any]  # returns a binary file
HEAD_BYTES = 1 << 16

BZIP2 = re.compile(rb"BZh\d(?:1AY&SY|\x17rE8P)")
# Arrow reads bzip2 because Python's own module takes damage between two streams for the end of the file.
DECOMPRESSORS: dict[re.Pattern[bytes], Callable[[Any], Any]] = {
    re.compile(rb"\x1f\x8b"): igzip.open,
    BZIP2: partial(pa.CompressedInputStream, compression="bz2"),
    re.compile(rb"\xfd7zXZ"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): partial(pa.CompressedInputStream, compression="zstd"),
}
CORRUPTION_ERRORS: tuple[Any, ...] = (
    EOFError, OSError, zlib.error, igzip_lib.IsalError, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError,
    pa.ArrowException, UnicodeError,
)  # fmt: skip
RATIO_MESSAGE = f"it unpacks to more than the limit of {limits.MAX_COMPRESSION_RATIO} times its size"


class LimitExceededError(InputFileError):
    """Fails the whole input file, whichever of its members raised it."""


class DecompressionLimit:
    """Counts the bytes decompressed from `file`, at all depths, against those read from it."""

    def __init__(self, file: Stream) -> None:
        self._file, self._decompressed_bytes = file, 0

    @property
    def excess_bytes(self) -> int:
        return self._decompressed_bytes - limits.MAX_COMPRESSION_RATIO * self._file.tell()

    def add_bytes(self, size: int) -> None:
        self._decompressed_bytes += size
        if self.excess_bytes > limits.RATIO_EXEMPT_BYTES:
            raise LimitExceededError(RATIO_MESSAGE)


class _CountingReader(io.RawIOBase):
    def __init__(self, source: Any, limit: DecompressionLimit) -> None:
        self._source, self._limit = source, limit
        self._lookahead = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._lookahead.readinto(buffer):
            return size
        size = int(self._source.readinto(buffer))
        self._limit.add_bytes(size)
        # Above the ratio, buffer the output until it is clear whether this is a bomb: that is quicker than parsing it.
        self._lookahead = io.BytesIO()
        while self._limit.excess_bytes > 0 and (block := self._source.read(HEAD_BYTES)):
            self._limit.add_bytes(self._lookahead.write(block))
        self._lookahead.seek(0)
        return size

    def close(self) -> None:
        self._source.close()
        super().close()


class _BoundedReader(io.RawIOBase):
    """Keeps a decompressor from reading far ahead, which would hide its ratio."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(memoryview(buffer)[: 1 << 13])
        return size


def open_counted(opener: Opener, limit: DecompressionLimit) -> Stream:
    return io.BufferedReader(_CountingReader(opener(), limit), HEAD_BYTES)


def find_decompressor(stream: Stream, head: bytes) -> Opener | None:
    return next(
        (
            partial(open_stream, _BoundedReader(stream))
            for magic, open_stream in DECOMPRESSORS.items()
            if magic.match(head)
        ),
        None,
    )


@contextmanager
def make_seekable(stream: Stream, temp_directory: Path) -> Iterator[Any]:
    """Zip and Parquet are read from their end, so a compressed or archived one is copied to a temporary file."""
    if stream.seekable():
        yield stream
    else:
        with tempfile.TemporaryFile(dir=temp_directory) as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy
