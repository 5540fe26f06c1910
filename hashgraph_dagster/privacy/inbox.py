"""The user's files in the inbox. They can be neither edited nor deleted, so they are moved out of the warehouse."""

import shutil
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from hashgraph_dagster.storage.warehouse import Warehouse


def list_inbox_files(warehouse: Warehouse, sources: Collection[str] | None = None) -> list[Path]:
    """Return those in `sources`, or else all: any file may have a post in a field that is not read, such as a quote."""
    files = [] if warehouse.inbox.is_symlink() else sorted(warehouse.inbox.rglob("*"))
    return [f for f in files if f.is_file() and not f.is_symlink() and (sources is None or str(f) in sources)]


def get_archive_directory(warehouse: Warehouse) -> Path:
    return warehouse.root.with_name(f"{warehouse.root.name}-inputs") / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"


def move_inbox_files(warehouse: Warehouse, files: list[Path], directory: Path, sources: Collection[str]) -> None:
    """Move `files` to `directory`, and watch that in place of the forgotten `sources`."""
    watch = warehouse.load_settings().watch
    still_watched = [path for path in watch if path not in sources]
    if any(str(file) not in sources for file in files):  # A program may still be writing to one.
        still_watched.append(str(directory))
    for file in files:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # As private as the warehouse.
        target = directory / file.relative_to(warehouse.inbox)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, target)
    if still_watched != watch:
        warehouse.update_settings({"watch": still_watched})
