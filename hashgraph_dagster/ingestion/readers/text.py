"""Text of any encoding as blocks of UTF-8, which is what DuckDB reads."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import chardet

from hashgraph_dagster.ingestion.readers import limits
from hashgraph_dagster.ingestion.readers.compression import Stream

BLOCK_BYTES = 1 << 20
UNICODE_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# What Windows saves in each region. Rarer candidates would only make wrong answers likelier.
CODE_PAGES = ["cp874", "cp932", "cp949", "gb18030", "big5hkscs", *(f"cp{number}" for number in range(1250, 1258))]
_SAMPLE = re.compile(rb"(?:[\1-\x7f]*+[\0\x80-\xff]){0,64}.*")
# R and Java may write an emoji as two surrogates of three bytes each, which is not valid UTF-8.
_SURROGATE_PAIR = re.compile(rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]")

# Noncharacters stand for what cannot be passed on, so that its record is set aside. Real posts contain U+FFFD.
UNDECODABLE, TOO_LONG = "\ufdd0", "\ufdd1"
TOO_LONG_PROBLEM = f"longer than the limit of {limits.MAX_RECORD_BYTES >> 20} MB"


def _mark_undecodable(error: Any) -> tuple[str, int]:
    if pair := _SURROGATE_PAIR.match(error.object, error.start):
        return pair[0].decode(errors="surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16"), pair.end()
    return UNDECODABLE, error.end


codecs.register_error("mark", _mark_undecodable)


class TextStream:
    """`encoding` is final once `iter_blocks` is exhausted. `code_page` is the setting `encoding`."""

    def __init__(self, stream: Stream, code_page: str) -> None:
        self._stream, self._code_page = stream, code_page
        self.encoding = "utf-8"

    def iter_blocks(self) -> Iterator[bytes]:
        """Every line ending becomes a line feed. UTF-8 passes through unchecked: decode it with `errors="mark"`."""
        carry = b""
        for block in self._iter_utf8_blocks():
            block, carry = carry + block, b""
            if b"\r" in block:
                if block.endswith(b"\r"):
                    block, carry = block[:-1], b"\r"
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block

    def _iter_utf8_blocks(self) -> Iterator[bytes]:
        decoder = None
        while block := self._stream.read(BLOCK_BYTES):
            if decoder is None and (not block.isascii() or b"\0" in block[:2]):  # ASCII says nothing about what follows
                candidates = UNICODE_ENCODINGS + (CODE_PAGES if self._code_page == "auto" else [self._code_page])
                found = chardet.detect(
                    _select_sample(block),
                    include_encodings=candidates,
                    no_match_encoding="utf-8" if self._code_page == "auto" else self._code_page,
                    max_bytes=len(block),
                    compat_names=False,
                )
                self.encoding = found["encoding"] or "utf-8"
                decoder = codecs.getincrementaldecoder(self.encoding)("mark")
            yield block if decoder is None or self.encoding == "utf-8" else decoder.decode(block).encode()


def _select_sample(block: bytes) -> bytes:
    """Return the first lines that share a non-ASCII byte with the first non-ASCII line.

    ASCII lines would outweigh them, one line is too little evidence, and a stray byte in any would rule out UTF-8.
    """
    lines = (line for line in io.BytesIO(block) if not line.isascii() or b"\0" in line)
    lines = (_SURROGATE_PAIR.sub("\ufffd".encode(), line) for line in lines)
    first = next(lines)
    first_bytes = set(first).difference(range(1, 128))
    similar = islice((line for line in lines if not first_bytes.isdisjoint(line)), 64)
    return _SAMPLE.match(b"".join([first, *similar]))[0]  # type: ignore[index]


def iter_whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield blocks that end with a line. A line over `MAX_RECORD_BYTES` is replaced with `TOO_LONG`."""
    unfinished: list[bytes | memoryview] = []
    size = 0
    for block in blocks:
        end = block.rfind(b"\n") + 1
        size += block.find(b"\n") if end else len(block)
        if size > limits.MAX_RECORD_BYTES:
            unfinished = [TOO_LONG.encode(), block[block.find(b"\n") : end]]
        else:
            unfinished.append(memoryview(block)[: end or None])
        if end:
            yield b"".join(unfinished)
            unfinished, size = [block[end:]], len(block) - end
    if size:
        yield b"".join(unfinished)
