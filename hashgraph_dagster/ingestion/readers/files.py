"""Opening a file of any kind, down to each table or list of records. Its content decides its kind, not its name."""

import io
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from hashgraph_dagster.errors import InputFileError, UnrecognizedFormatError
from hashgraph_dagster.ingestion.readers import (
    archives,
    compression,
    csv_rows,
    json_records,
    limits,
    parquet_rows,
    related_files,
    server_sent_events,
    text,
    workbooks,
)
from hashgraph_dagster.ingestion.readers.compression import (
    HEAD_BYTES,
    DecompressionLimit,
    LimitExceededError,
    Opener,
    Stream,
)
from hashgraph_dagster.ingestion.readers.discovery import is_hidden
from hashgraph_dagster.ingestion.readers.entries import Chunk, Entries, InputPart
from hashgraph_dagster.ingestion.readers.format_detection import ColumnOverrides
from hashgraph_dagster.ingestion.readers.formats.nested import PERSONAL_ARCHIVE

# Such archives may hold posts, so skipping them would silently lose data.
UNSUPPORTED_MAGIC = (b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18")
# Records that a script has saved as something other than JSON, each with the cause to report.
MISWRITTEN_RECORDS = {
    re.compile(rb"\s*\[?\{u?'.*'(?:full_text|text|content)': "): (
        "it holds Python dicts as `print` writes them, not JSON: convert each with ast.literal_eval and json.dumps"
    ),
    re.compile(rb'\s*\[?\s*"\[?\{(?:\\n| )*\\".*\\"(?:full_text|text|content)\\"'): (
        "each record is a JSON string that holds JSON: decode it once, as with `jq -r .`"
    ),
}
_FAILURES: tuple[type[Exception], ...] = (InputFileError, *compression.CORRUPTION_ERRORS)


Chunks = Iterator[tuple[InputPart, Chunk]]


class InputFile:
    """Once `iter_chunks` is exhausted, `parts` lists what the file held."""

    def __init__(self, path: str, overrides: ColumnOverrides, encoding: str, temp_directory: Path) -> None:
        self._path, self._overrides, self._encoding, self._temp_directory = path, overrides, encoding, temp_directory
        self.parts: list[InputPart] = []
        self._member_names: set[str] = set()
        self._accounts: dict[str, bytes] = {}  # the account files found inside archives, by directory

    def iter_chunks(self) -> Chunks:
        with self._catch_errors(""), io.BufferedReader(io.FileIO(self._path), HEAD_BYTES) as file:
            self._limit = DecompressionLimit(file)
            yield from self._open_stream(file, "", 0)
        for part in self.parts:
            if part.format is PERSONAL_ARCHIVE:
                part.owner = related_files.find_owner(self._path, self._accounts.get(posixpath.dirname(part.member)))
        # Its rows are staged with this file's, whichever batch it is listed in.
        if supplement := related_files.find_supplement(self._path):
            yield from InputFile(supplement, (), self._encoding, self._temp_directory).iter_chunks()
        self.parts = self.parts or [InputPart("", error=UnrecognizedFormatError("it is empty"))]

    @contextmanager
    def _catch_errors(self, member: str) -> Iterator[None]:
        """Record an error in the block as the failure of `member`, in place of all parts inside it."""
        first = len(self.parts)
        try:
            yield
        except _FAILURES as error:
            if member and isinstance(error, LimitExceededError):
                raise
            self.parts[first:] = [InputPart(member, error=_to_input_error(error))]

    def _open_stream(self, stream: Stream, member: str, depth: int) -> Chunks:
        if depth > limits.MAX_NESTING_DEPTH:
            raise LimitExceededError(
                f"it has more than the limit of {limits.MAX_NESTING_DEPTH} nested archives or compression layers"
            )
        head = stream.peek()
        if decompress := compression.find_decompressor(stream, head):
            with compression.open_counted(decompress, self._limit) as inner:
                yield from self._open_stream(inner, member, depth + 1)
        elif head[257:262] == b"ustar" and b"\0" in head[:257]:
            yield from self._open_members(archives.iter_tar_members(stream), member, depth)
        elif head.startswith((b"PK\3\4", b"PK\5\6")):
            with compression.make_seekable(stream, self._temp_directory) as file, archives.open_zip(file) as archive:
                if workbooks.is_workbook(archive):
                    workbooks.check_size(archive, self._limit)
                    yield from self._read_sheets(file, member)
                else:
                    yield from self._open_members(archives.iter_zip_members(archive), member, depth)
        elif head.startswith(workbooks.OLE_MAGIC):
            with compression.make_seekable(stream, self._temp_directory) as file:
                yield from self._read_sheets(file, member)
        elif head.startswith(b"PAR1"):
            with compression.make_seekable(stream, self._temp_directory) as file:
                yield from self._read_entries(parquet_rows.read_entries(file, self._overrides), member)
        elif head.startswith(UNSUPPORTED_MAGIC):
            raise InputFileError("7z, RAR and LZ4 cannot be read: unpack it first")
        else:
            yield from self._read_text(stream, head, member)

    def _read_text(self, stream: Stream, head: bytes, member: str) -> Chunks:
        if member.endswith(f"/{related_files.ACCOUNT_FILE}"):
            self._accounts[posixpath.dirname(member)] = head
        text_stream, name = text.TextStream(stream, self._encoding), Path(self._path + member).name
        entries = _read_text_entries(text_stream.iter_blocks(), self._overrides)
        is_restricted = related_files.is_restricted(entries.format, name, head)
        is_supplement = related_files.is_supplement(entries.format, name, head)
        yield from self._read_entries(entries, member, is_restricted=is_restricted, is_supplement=is_supplement)
        self.parts[-1].encoding = text_stream.encoding

    def _open_members(self, members: Iterable[tuple[str, Opener]], archive: str, depth: int) -> Chunks:
        for name, opener in members:
            segments = [segment for segment in name.replace("\\", "/").split("/") if segment not in ("", ".", "..")]
            if not any(map(is_hidden, segments)):
                member = "/".join([archive, *(segments or ["unnamed"])])
                if member in self._member_names:  # An archive can hold a name twice.
                    member += f" ({len(self._member_names) + 1})"
                self._member_names.add(member)
                with self._catch_errors(member), compression.open_counted(opener, self._limit) as stream:
                    yield from self._open_stream(stream, member, depth + 1)

    def _read_sheets(self, file: Stream, workbook: str) -> Chunks:
        sheets = workbooks.open_sheets(file, self._overrides)
        for name, entries in sheets.items():
            member = f"{workbook}/{name}" if len(sheets) > 1 else workbook
            with self._catch_errors(member):
                yield from self._read_entries(entries(), member)

    def _read_entries(self, entries: Entries, member: str, **attributes: Any) -> Chunks:
        self.parts.append(part := InputPart(member, self._overrides, entries.format, **attributes))
        for chunk in entries.chunks:
            yield part, chunk
            if part.error:  # Staging has found too many bad records.
                raise part.error


def _read_text_entries(blocks: Iterator[bytes], overrides: ColumnOverrides) -> Entries:
    first = next(blocks, b"")
    for pattern, problem in MISWRITTEN_RECORDS.items():
        if pattern.match(first):
            raise InputFileError(problem)
    if json_records.OPENS_ARRAY.match(first):  # which may be one line of any length
        return json_records.read_document_entries(chain([first], blocks), overrides)
    if b"\0" in first[:1024].partition(b"\n")[0] and b'{"' not in first[:HEAD_BYTES]:
        raise UnrecognizedFormatError("it is not text")
    lines = text.iter_whole_lines(chain([first], blocks))
    head = next(lines, b"")
    if head.startswith(text.TOO_LONG.encode()) and not head.partition(b"\n")[2].strip():
        raise InputFileError(f"its first line is {text.TOO_LONG_PROBLEM}")
    if json_records.OPENS_OBJECT.match(head):
        return json_records.read_entries(head, lines, overrides)
    if server_sent_events.OPENS_STREAM.match(head):
        frames = server_sent_events.convert_to_frames(chain([head], lines))
        return json_records.read_entries(next(frames), frames, overrides)
    try:
        return csv_rows.read_entries(head, lines, overrides)
    except UnrecognizedFormatError:
        # JSON Lines may follow a comment or the end of a cut record. A README with an example is mostly other lines.
        if (objects := head.count(b'\n{"')) and 2 * objects >= len(re.findall(rb"(?m)^.", head)):
            return json_records.read_entries(head, lines, overrides)
        if b"\0" in first:
            raise UnrecognizedFormatError("it is not text") from None
        raise


def _to_input_error(error: Exception) -> InputFileError:
    if isinstance(error, InputFileError):
        return type(error)(str(error))  # without its traceback, which holds on to the file's blocks
    if isinstance(error, PermissionError):
        return InputFileError("there is no permission to read it")
    if isinstance(error, EOFError) or re.search("(?i)truncated|unexpected end|empty header", str(error)):
        return InputFileError("it ends early, as an unfinished download does")
    return InputFileError(f"it is damaged or cannot be read ({error})")
