"""Searching the files of a directory for text, also inside Parquet and SQLite files."""

import sqlite3
import zlib
from contextlib import closing, suppress

import pyarrow.parquet as pq


def find_text_in_files(directory, *words):
    """Return each file under `directory` that has one of `words`, in any case, with that word."""
    found = []
    for path in sorted(path for path in directory.rglob("*") if path.is_file()):
        text = (str(path.relative_to(directory)).encode() + _read_decoded(path)).lower()
        found += [(str(path.relative_to(directory)), word) for word in words if word.lower().encode() in text]
    return found


def _read_decoded(path):
    data = path.read_bytes()  # with a database's free pages and log
    if data.startswith(b"PAR1"):
        return data + repr(pq.ParquetFile(path).read().to_pydict()).encode()
    if data.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as con, suppress(sqlite3.OperationalError):
            return data + b"".join(
                zlib.decompress(body) for (body,) in con.execute("select snapshot_body from snapshots")
            )
    return data
