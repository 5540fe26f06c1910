"""Expanding files, directories and globs into files. Paths stay strings, since there may be tens of thousands."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hashgraph_dagster.storage.warehouse import INBOX, is_warehouse

UNFINISHED_SUFFIXES = (".part", ".partial", ".crdownload", ".download", ".tmp")
MANIFEST_SUFFIX = ".hashgraph-manifest.json"  # follows the name of each of our exports


def make_absolute(pattern: str) -> str:
    """Return the path or glob `pattern` independent of the working directory."""
    path = Path(pattern).expanduser()
    return str(path.resolve() if path.exists() else Path(glob.escape(str(Path.cwd()))) / path)


def expand_glob(pattern: str) -> list[Path]:
    """Return the paths that match `pattern`. An existing path is taken literally, even with `[` in its name."""
    if Path(pattern).exists():
        return [Path(pattern)]
    found = list(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207
    excluded = {directory for directory in {path.parent for path in found} if _is_in_warehouse(directory)}
    return [path for path in found if path.parent not in excluded]


def find_files(inputs: Iterable[str]) -> dict[str, bool]:
    """Return each file of `inputs`, and whether it was named explicitly rather than by a directory or glob."""
    found: dict[str, bool] = {}
    visited: set[Path] = set()
    for pattern in inputs:
        for match in expand_glob(pattern):
            if match.is_dir():
                found |= {path: False for path in _walk_directory(match, visited) if path not in found}
            elif match.is_file():
                found[str(match)] = found.get(str(match), False) or str(match) == pattern
    # Read back from a watched directory, an export would count its posts twice.
    return {path: is_explicit for path, is_explicit in found.items() if is_explicit or not _is_exported(path)}


def _is_exported(path: str) -> bool:
    return path.endswith(MANIFEST_SUFFIX) or os.path.exists(path + MANIFEST_SUFFIX)  # noqa: PTH110


def is_hidden(name: str) -> bool:
    """Return whether `name` is a system or program file, such as Excel's lock on an open workbook."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _is_in_warehouse(directory: Path) -> bool:
    return any(
        is_warehouse(ancestor) and not directory.is_relative_to(ancestor / INBOX)
        for ancestor in [directory, *directory.parents]
    )


def _walk_directory(directory: Path, visited: set[Path]) -> Iterator[str]:
    if (resolved := directory.resolve()) in visited:
        return
    visited.add(resolved)
    try:
        if is_warehouse(directory):
            return
        with os.scandir(directory) as listing:
            entries = sorted((entry for entry in listing if not is_hidden(entry.name)), key=lambda entry: entry.name)
    except OSError:
        yield str(directory)  # Reading it will fail too, and say why.
        return
    for entry in entries:
        if entry.is_dir():
            yield from _walk_directory(Path(entry.path), visited)
        elif entry.is_file() and not entry.name.endswith(UNFINISHED_SUFFIXES):
            yield entry.path
