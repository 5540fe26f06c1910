"""Exports of several files, in which a file's name or a neighbouring file says what its records mean."""

import os
import re
from contextlib import suppress
from pathlib import Path

from hashgraph_dagster.ingestion.readers.compression import HEAD_BYTES
from hashgraph_dagster.ingestion.readers.formats import Format
from hashgraph_dagster.ingestion.readers.formats.nested import PERSONAL_ARCHIVE, TWITTER_V2

ACCOUNT_FILE = "account.js"
# The name of a file of posts, and that of its supplement: the file with their full texts.
SUPPLEMENT_NAMES = {
    re.compile(r"data_(\d*\.json[.\w]*)"): r"users_\1",  # academictwitteR
    re.compile(r"(?:community-)?tweets?(?:-part\d+)?\.js"): "note-tweet.js",
}
_OPENS_INCLUDES = re.compile(rb'\s*\{\s*"(?:users|tweets|media|places|polls)"')


def is_restricted(format: Format, name: str, head: bytes) -> bool:
    """Return whether the file is the one in which a personal archive has the posts to a Circle."""
    return format is PERSONAL_ARCHIVE and _has_archive_name("twitter-circle-tweet", name, head)


def is_supplement(format: Format, name: str, head: bytes) -> bool:
    """Return whether the file has a personal archive's long posts, or the `includes` of a v2 page."""
    if format is PERSONAL_ARCHIVE:
        return _has_archive_name("note-tweet", name, head)
    return format is TWITTER_V2 and name.startswith(("users_", "includes")) and bool(_OPENS_INCLUDES.match(head))


def find_supplement(path: str) -> str | None:
    directory, name = os.path.split(path)
    for pattern, template in SUPPLEMENT_NAMES.items():
        if (match := pattern.fullmatch(name)) and (supplement := Path(directory, match.expand(template))).is_file():
            return str(supplement)
    return None


def find_owner(path: str, account: bytes | None) -> tuple[str, str] | None:
    """Return a personal archive's id and handle, from the `account` file's content or else the file beside `path`."""
    if not account:
        with suppress(OSError), Path(path).with_name(ACCOUNT_FILE).open("rb") as sibling:
            account = sibling.read(HEAD_BYTES)
    found = dict(re.findall(r'"(accountId|username)"\s*:\s*"(\w+)"', (account or b"").decode(errors="replace")))
    return (found["accountId"], found.get("username", "")) if "accountId" in found else None


def _has_archive_name(expected: str, name: str, head: bytes) -> bool:
    """The variable that a personal archive's file assigns to keeps the name, also if the file is renamed."""
    variable = head[:100].replace(b"\0", b"").partition(b"[")[0].decode(errors="replace")
    return expected in f"{name} {variable}".replace("_", "-")
