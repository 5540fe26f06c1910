"""A capture of server-sent events, as JSON Lines in the form that Mastodon's WebSocket gives the same events."""

import json
import re
from collections.abc import Iterable, Iterator

OPENS_STREAM = re.compile(rb"(?::.*\n|\n)*+event: ?[\w.]+\ndata:")


def convert_to_frames(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """`blocks` hold whole lines. Each `data` line becomes a frame and each other field a blank line, at its number."""
    event = ""
    for block in blocks:
        lines = []
        for line in block.decode(errors="mark").removesuffix("\n").split("\n"):
            field, _, value = line.partition(":")
            if field == "data":
                lines.append(json.dumps({"event": event, "payload": value.strip()}))
            else:
                event = value.strip() if field == "event" else event
                lines.append("" if field in ("", "event", "id", "retry") else line)
        yield "\n".join([*lines, ""]).encode()
