"""Validating `--out`: never inside a warehouse, and over a user's file only with `--force`."""

from collections.abc import Callable, Collection
from pathlib import Path

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.storage.warehouse import is_warehouse


def validate_suffix(out: Path, suffixes: Collection[str]) -> str:
    if out.suffix.lower() not in suffixes:
        raise UsageError(
            f"The suffix of --out selects the format, and {str(out)!r} ends in none of {', '.join(suffixes)}."
        )
    return out.suffix.lower()


def check_destination(
    snapshot: WarehouseSnapshot, path: Path, is_replaceable: Callable[[Path], bool], force: bool
) -> None:
    resolved = path.parent.resolve() / path.name
    if path.is_dir():
        raise UsageError(f"{path} is a directory. --out names a file.")
    # There a run might replace it, and `forget` would not know of it.
    if any(map(is_warehouse, resolved.parents)):
        raise UsageError(f"{path} is inside a warehouse, which manages its own files. Name a path outside it.")
    if not path.exists():
        return
    if any(record.file == str(resolved) and record.record_count for record in snapshot.raw.records):
        raise UsageError(f"{path} is one of the warehouse's input files. Name another.")
    if not force and path.stat().st_size and not is_replaceable(path):
        raise UsageError(f"{path} exists, and is not a file as hashgraph wrote it. Name another, or add --force.")


def is_report(path: Path) -> bool:
    with path.open("rb") as page:
        return b'<meta name="generator" content="hashgraph ' in page.read(4096)
