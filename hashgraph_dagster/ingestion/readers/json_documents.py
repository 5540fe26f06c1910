"""JSON that is not one record a line: arrays, indented objects, a script's assignment, a search result's envelope."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers import limits
from hashgraph_dagster.ingestion.readers.format_detection import detect_format
from hashgraph_dagster.ingestion.readers.text import TOO_LONG_PROBLEM

NOT_AN_OBJECT = "not a whole JSON object"
ASSIGNMENT = r"(?:var )?[A-Za-z][\w.]{0,100} ?="  # window.YTD.tweets.part0 =
ENVELOPES = frozenset(
    {"statuses", "results", "tweets", "posts", "toots", "data", "items", "records", "feed", "orderedItems"}
)

_SEPARATORS = re.compile(rf"(?:[\s,;\[\]\ufeff]+|{ASSIGNMENT})*+")
_OPENING = re.compile(r'\{\s{0,100}"[^"]{0,100}"')
_LOOKAHEAD = 300  # characters: more than an assignment, an opening or an unfinished literal has
_decode = json.JSONDecoder().raw_decode


class Item(NamedTuple):
    line: int
    problem: str | None
    text: str = ""
    record: dict[str, Any] | None = None


def unwrap_envelope(record: dict[str, Any]) -> list[Any] | None:
    """Return the records inside `{"statuses": [...]}` and the like, or None. A v2 page is a record itself."""
    if isinstance(record.get("data"), dict) and _find_values(record, "instructions", list):  # X's GraphQL timelines
        return _find_values(_find_values(record, "tweet_results", dict), "result", dict)
    if isinstance(record.get("thread"), dict) and "post" in record["thread"]:  # Bluesky's `getPostThread`
        return _find_values(record, "post", dict)
    if isinstance(record.get("ancestors"), list) and isinstance(record.get("descendants"), list):  # Mastodon's thread
        record = {"statuses": record["ancestors"] + record["descendants"]}
    for key in sorted(ENVELOPES.intersection(record)):
        inner = record[key]
        if isinstance(inner, list) and all(isinstance(item, dict) for item in inner):
            # An empty list in a wide record is more likely a field of a post.
            return None if detect_format(record, ()) or (not inner and len(record) > 3) else inner
    return None


def _find_values(tree: Any, key: str, value_type: type) -> list[Any]:
    """Return the outermost values of `key` that have `value_type`, at any depth of `tree`."""
    found, pending = [], [tree]
    for node in pending:
        if isinstance(node, dict):
            found += [node[key]] if isinstance(node.get(key), value_type) else []
            pending += (value for name, value in node.items() if name != key)
        elif isinstance(node, list):
            pending += node
    return found


def iter_items(blocks: Iterable[bytes]) -> Iterator[Item]:
    """Yield each object, with the line where it starts. Only a block or a record is in memory at a time."""
    cursor = _TextCursor(blocks)
    open_arrays, opening = 0, None
    while True:
        open_arrays += cursor.skip_separators()
        if cursor.position == len(cursor.text):
            break
        line = cursor.line
        try:
            value, text = cursor.read_value()
        except (ValueError, RecursionError) as error:
            yield Item(line, "nested too deeply" if isinstance(error, RecursionError) else NOT_AN_OBJECT)
            if not cursor.skip_to_next_record(opening or _OPENING.match(cursor.text, cursor.position)):
                return
            continue
        if not isinstance(value, dict):
            yield Item(line, NOT_AN_OBJECT)
        elif (inner := unwrap_envelope(value)) is not None:
            yield from (Item(line, None, json.dumps(record), record) for record in inner)
        else:
            opening = _OPENING.match(text)
            yield Item(line, None, text, value)
    if open_arrays > 0:
        yield Item(cursor.line, "the file ends before its array does")


class _TextCursor:
    """A position in a stream of text."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._pieces = codecs.iterdecode(blocks, "utf-8", "mark")
        self.text, self.position, self.line = "", 0, 1

    def skip_separators(self) -> int:
        """Advance to the next value. Return how many more arrays were opened than closed on the way."""
        depth_change = 0
        while True:
            between = self._advance_to(_SEPARATORS.match(self.text, self.position).end())  # type: ignore[union-attr]
            depth_change += between.count("[") - between.count("]")
            if len(self.text) - self.position > _LOOKAHEAD or not self._extend_buffer():
                return depth_change

    def read_value(self) -> tuple[Any, str]:
        while True:
            try:
                value, end = _decode(self.text, self.position)
                return value, self._advance_to(end)
            except json.JSONDecodeError as error:
                if error.pos < len(self.text) - _LOOKAHEAD and not error.msg.startswith("Unterminated string"):
                    raise
                if len(self.text) - self.position > limits.MAX_RECORD_BYTES:
                    raise InputFileError(f"the JSON value on line {self.line} is {TOO_LONG_PROBLEM}") from None
                if not self._extend_buffer():
                    raise

    def skip_to_next_record(self, opening: re.Match[str] | None) -> bool:
        """Advance to the next object that starts like `opening`: with the same indentation or first key."""
        start = opening[0] if opening else "{"
        similar = re.escape(start.partition('"')[0] + '"') if "\n" in start else rf'{re.escape(start)}|(?<=\n)\{{"'
        pattern = re.compile(rf"(?<!:)(?<!: )(?:{similar})")
        while not (found := pattern.search(self.text, self.position + 1)):
            self._advance_to(max(self.position, len(self.text) - _LOOKAHEAD))
            if not self._extend_buffer():
                return False
        self._advance_to(found.start())
        return True

    def _advance_to(self, position: int) -> str:
        passed, self.position = self.text[self.position : position], position
        self.line += passed.count("\n")
        return passed

    def _extend_buffer(self) -> bool:
        """At least double the unread text, so that a long record is not parsed again for every block."""
        ahead, more = self.text[self.position :], ""
        for piece in self._pieces:
            more += piece
            if len(more) > min(len(ahead), limits.MAX_RECORD_BYTES - len(ahead)):
                break
        if more:
            self.text, self.position = ahead + more, 0
        return bool(more)
