"""JSON. Python looks at the records of JSON Lines only until it knows the format; DuckDB parses the rest."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers import json_documents, limits
from hashgraph_dagster.ingestion.readers.entries import ENTRY_BYTES, Chunk, Entries
from hashgraph_dagster.ingestion.readers.format_detection import (
    ColumnOverrides,
    create_format_error,
    detect_format,
    list_paths,
)
from hashgraph_dagster.ingestion.readers.formats import Format
from hashgraph_dagster.ingestion.readers.json_documents import ASSIGNMENT, Item, unwrap_envelope

OPENS_ARRAY = re.compile(rf"\s*(?:(?:{ASSIGNMENT}\s*)\[|\[[\[\s]*[{{\]])".encode())
OPENS_OBJECT = re.compile(rb'\s*\{\s*"')
CHUNK_BYTES = 1 << 20
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)


def read_entries(head: bytes, rest: Iterator[bytes], overrides: ColumnOverrides) -> Entries:
    """`head` and `rest` are blocks of whole lines."""
    for line in islice(io.BytesIO(head), limits.MAX_SEARCHED_RECORDS):
        if line.startswith(b"{"):
            with suppress(ValueError, RecursionError):
                record = json.loads(line.decode(errors="mark"))
                if unwrap_envelope(record) is None and (format := detect_format(record, overrides)):
                    return Entries(format, _iter_line_chunks(chain([head], rest)))
    return read_document_entries(chain([head], rest), overrides)


def read_document_entries(blocks: Iterable[bytes], overrides: ColumnOverrides) -> Entries:
    items, seen, size = json_documents.iter_items(blocks), [], 0
    for item in islice(items, limits.MAX_SEARCHED_RECORDS):
        seen.append(item._replace(record=None if item.record is None else dict.fromkeys(list_paths(item.record))))
        if item.record and (format := detect_format(item.record, overrides)):
            return Entries(format, _iter_item_chunks(chain(seen, items)))
        if (size := size + len(item.text)) > limits.MAX_RECORD_BYTES:
            break
    if seen and all(item.problem for item in seen):  # It may have held posts.
        raise InputFileError(f"it is damaged JSON (line {seen[0].line}: {seen[0].problem})")
    if len(seen) == 1 and (list_key := _find_record_list(item.record or {}, overrides)):
        raise InputFileError(f"its posts are in the list {list_key!r}: save them one a line, as with `jq -c`")
    raise create_format_error([list(item.record) for item in seen if item.record is not None], overrides)


def _find_record_list(record: dict[str, Any], overrides: ColumnOverrides) -> str | None:
    """Return the key of a list of posts in an envelope that is not known. `--column` cannot reach into it."""
    firsts = ((key, value[0]) for key, value in record.items() if isinstance(value, list) and value)
    return next(
        (key[:60] for key, first in firsts if isinstance(first, dict) and detect_format(first, overrides)), None
    )


def reparse_line(text: str, overrides: ColumnOverrides) -> list[tuple[Format, str]]:
    """Return the records in the line `text`, which its file's format could not parse.

    They may be of another format, or several run together, or hold a control character or half an emoji, for which
    DuckDB refuses the whole line.
    """
    records = []
    for item in json_documents.iter_items([text.encode().translate(_CONTROLS_AS_SPACES)]):
        if not (item.record and (format := detect_format(item.record, overrides))):
            return []
        records.append((format, json.dumps(item.record, ensure_ascii=False).encode(errors="ignore").decode()))
    return records


def split_blocks(file: list[int], line: list[int], block: list[bytes], ends: list[Any]) -> pa.Table:
    """Return a row for each line that is not blank, from the blocks of any number of files."""
    counts, sizes = np.fromiter(map(len, ends), np.int64), np.fromiter(map(len, block), np.int64)
    starts = np.concatenate([[0], np.concatenate(ends) + np.repeat(sizes.cumsum() - sizes + 1, counts)])
    _, _, data = pa.array(block, pa.large_binary()).buffers()
    texts = pa.LargeStringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), data)
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        texts = pa.array([text.decode(errors="mark") for text in texts.view(pa.large_binary()).to_pylist()], texts.type)
    numbers = np.repeat(line - (counts.cumsum() - counts), counts) + np.arange(len(texts))
    files, problems = np.repeat(file, counts).astype(np.int32), pa.nulls(len(texts), pa.string())
    lines = pa.table({"file": files, "line": numbers, "problem": problems, "json": texts})
    blank = pc.ascii_is_space(texts)
    return lines.filter(pc.invert(blank)) if blank.true_count else lines


def _iter_line_chunks(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    line = 1
    for block in blocks:
        ended = block if block.endswith(b"\n") else block + b"\n"
        [ends] = (np.frombuffer(ended, np.uint8) == ord("\n")).nonzero()
        yield Chunk({"line": [line], "block": [ended], "ends": [ends]}, len(block) + ENTRY_BYTES * len(ends))
        line += len(ends)


def _iter_item_chunks(items: Iterator[Item]) -> Iterator[Chunk]:
    rows = ((item.line, item.problem, item.text) for item in items)
    while True:
        chunk_rows, size = [], 0
        for row in rows:
            chunk_rows.append(row)
            if (size := size + len(row[2]) + ENTRY_BYTES) > CHUNK_BYTES:
                break
        if not chunk_rows:
            return
        yield Chunk(dict(zip(("line", "problem", "json"), map(list, zip(*chunk_rows, strict=True)), strict=True)), size)
