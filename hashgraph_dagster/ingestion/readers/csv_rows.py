"""CSV and other delimited text, in the dialects that spreadsheets and scripts write."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hashgraph_dagster.errors import UnrecognizedFormatError
from hashgraph_dagster.ingestion.readers import limits
from hashgraph_dagster.ingestion.readers.entries import ENTRY_BYTES, Chunk, Entries
from hashgraph_dagster.ingestion.readers.format_detection import ColumnOverrides, create_format_error
from hashgraph_dagster.ingestion.readers.headers import Header
from hashgraph_dagster.ingestion.readers.text import TOO_LONG, TOO_LONG_PROBLEM

SEPARATORS = ",;\t|"
MAX_FIELD_CHARACTERS = 1 << 20  # also how far an unclosed quote is followed
MIN_ARROW_BYTES = 1 << 15
QUOTE, LINE_FEED = b'"\n'


def read_entries(head: bytes, rest: Iterator[bytes], overrides: ColumnOverrides) -> Entries:
    """`head` and `rest` are blocks of whole lines."""
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    candidates, lines = [], io.BytesIO(head)
    for number, line in enumerate(islice(lines, limits.MAX_TITLE_LINES), 1):
        text = line[: 1 << 16].decode(errors="mark")
        for separator in sorted(SEPARATORS, key=text.count, reverse=True):
            with suppress(csv.Error):
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                if header := Header.from_cells(cells, number, overrides):
                    body = head[lines.tell() - (len(line) if header.line_count < number else 0) :]
                    is_padded = text.count(separator) == text.count(f"{separator} ") or f'{separator} "' in text
                    chunks = _CsvParser(header, separator, is_padded).iter_chunks(body, rest)
                    first = next(chunks)
                    if number > 1 and _is_prose(first):
                        raise UnrecognizedFormatError(f"line {number} names columns, but no table follows")
                    return Entries(header.format, chain([first], chunks))
                if any(map(str.strip, cells)):
                    candidates.append(cells)
    raise create_format_error(candidates, overrides)


def _is_prose(chunk: Chunk) -> bool:
    """A README may name the columns of the data, and even show a row."""
    times = chunk.columns["created_at"] if isinstance(chunk.columns, dict) else []
    return 2 * sum(not any(map(str.isdigit, time)) for time in times) > len(times)


class _CsvParser:
    def __init__(self, header: Header, separator: str, is_padded: bool) -> None:
        self._header, self._separator = header, separator
        self._is_padded = is_padded  # a space follows each separator
        self._line = header.line_count + 1

    def iter_chunks(self, block: bytes, rest: Iterator[bytes]) -> Iterator[Chunk]:
        for next_block in chain(rest, [b""]):
            if not block.lstrip(f"\n {self._separator}".encode()):  # A sheet can end in a million empty rows.
                self._line, block = self._line + block.count(b"\n"), b""
            chunk, unfinished = self._parse_with_arrow(block, bool(next_block)) or self._parse_rows(
                block, bool(next_block)
            )
            yield chunk
            block = unfinished + next_block

    def _parse_with_arrow(self, block: bytes, has_more: bool) -> tuple[Chunk, bytes] | None:
        """Arrow is faster, but has no line numbers and accepts broken quoting. Return None for an irregular `block`."""
        if len(block) < MIN_ARROW_BYTES or self._is_padded or not block.endswith(b"\n"):
            return None
        data = np.frombuffer(block, np.uint8)
        quotes, line_ends = np.flatnonzero(data == QUOTE), np.flatnonzero(data == LINE_FEED)
        beside_quotes = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]]).tobytes()
        last_lines = np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)
        if beside_quotes.translate(None, f'"\n{self._separator}'.encode()) or not len(last_lines):
            return None
        end = line_ends[last_lines[-1]] + 1
        names = [str(index) for index in range(len(self._header.names))]
        column_types = {names[index]: pa.string() for index in self._header.field_indexes.values()}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block)[:end],
                pyarrow.csv.ReadOptions(column_names=names, block_size=end + 1, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self._separator, newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=column_types, include_columns=list(column_types)),
            )
        except pa.ArrowInvalid:
            return None
        fields = {field: table[names[index]] for field, index in self._header.field_indexes.items()}
        # Empty rows and repeated headers have no time, and so no digit in it.
        has_times = pc.all(pc.match_substring_regex(fields["created_at"], r"\d")).as_py()
        if not has_times or len(table) != len(last_lines) or (end < len(block) and not has_more):
            return None
        lines = self._line + np.concatenate([[0], last_lines[:-1] + 1])
        self._line += int(last_lines[-1]) + 1
        columns = pa.table({"line": lines, "problem": pa.nulls(len(table), pa.string()), **fields})
        return Chunk(columns, columns.nbytes + ENTRY_BYTES * len(columns)), block[end:]

    def _parse_rows(self, block: bytes, has_more: bool) -> tuple[Chunk, bytes]:
        """Only the first line of a bad record is rejected: an unclosed quote must not hide the records after it."""
        lines = io.StringIO(block.decode(errors="mark")).readlines()
        width, last_needed = len(self._header.names), max(self._header.field_indexes.values())
        numbers: list[int] = []
        problems: list[str | None] = []
        rows: list[list[str]] = []
        start = 0
        while start < len(lines):
            restart, problem, repaired = start, None, None
            remaining = map(lines.__getitem__, range(start, len(lines)))
            reader = csv.reader(remaining, delimiter=self._separator, skipinitialspace=self._is_padded, strict=True)
            try:
                for row in reader:
                    if self._header.is_entry(row):
                        # Spreadsheets add and drop empty cells at the end, but a needed last cell may have been cut.
                        if len(row) != width and (len(row) <= min(last_needed + 1, width) or any(row[width:])):
                            count = f"{len(row)} fields where the header has {width}"
                            problem = TOO_LONG_PROBLEM if row == [TOO_LONG] else count
                            break
                        numbers.append(self._line + start)
                        problems.append(None)
                        rows.append(row)
                    start = restart + reader.line_num
            except csv.Error as error:
                if has_more and restart + reader.line_num == len(lines):
                    break
                problem = f"a {error}" if "limit" in str(error) else f"broken quoting ({error})"
                if "expected after" in str(error) and restart + reader.line_num == start + 1:
                    repaired = self._parse_other_dialect(lines[start].removesuffix("\n"))
                elif "limit" not in str(error):  # A quote at the end of the text made the cell run on.
                    repaired = self._parse_unescaped_quotes(lines[start].removesuffix("\n"))
            if problem:
                numbers.append(self._line + start)
                problems.append(None if repaired else problem)
                rows.append(repaired or [""] * width)
                start += 1
        self._line += start
        columns = {"line": numbers, "problem": problems, **self._header.extract_fields(rows)}
        return Chunk(columns, len(block) + ENTRY_BYTES * len(rows)), "".join(lines[start:]).encode()

    def _parse_other_dialect(self, line: str) -> list[str] | None:
        """Spark writes a quote as `\\"`, and many scripts quote nothing."""
        cells = line.split(self._separator)
        if '\\"' in line:
            cells = next(csv.reader([line], delimiter=self._separator, escapechar="\\"))
        elif unescaped := self._parse_unescaped_quotes(line):
            return unescaped
        return cells if len(cells) == len(self._header.names) else None

    def _parse_unescaped_quotes(self, line: str) -> list[str] | None:
        """GetOldTweets quotes the text without doubling its quotes, so the text is what the other cells leave."""
        separator = re.escape(self._separator)
        patterns = [f'("[^"]*+"|[^"{separator}]*+)'] * len(self._header.names)
        patterns[self._header.field_indexes["text"]] = '(".*")'
        match = re.fullmatch(separator.join(patterns), line)
        return [cell[1:-1] if cell.startswith('"') else cell for cell in match.groups()] if match else None
