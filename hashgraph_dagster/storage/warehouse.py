"""The layout of a warehouse, its format version, its settings and its locks."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hashgraph_dagster import settings
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.storage.atomic_io import read_json, write_json, write_text
from hashgraph_dagster.tables import Table

FORMAT_VERSION = 2
FORMAT_FILE = "hashgraph-format.json"
MIGRATING = "migrating"  # in `FORMAT_FILE`, from the commit of a migration until its files are in place
SETTINGS_FILE = "hashgraph.toml"
INBOX = "inbox"
DEMO_POSTS = "synthetic-posts.csv"
UNFINISHED_FORGET = "forget-unfinished"  # exists until the tables have been rebuilt
LOCATION_VARIABLE = "HASHGRAPH_WAREHOUSE"


def is_warehouse(directory: Path) -> bool:
    return (directory / FORMAT_FILE).is_file()


def resolve_warehouse_path(path: Path | None, default: str = "warehouse") -> Path:
    return Path(path or os.environ.get(LOCATION_VARIABLE) or default).expanduser().resolve()


@dataclass(frozen=True)
class Warehouse:
    root: Path
    is_demo: bool

    @classmethod
    def open(cls, root: Path) -> "Warehouse":
        if not is_warehouse(root):
            raise UsageError(
                f"There is no warehouse at {root}. Name one with --warehouse, "
                "or make one with `hashgraph run YOUR_FILES` or `hashgraph demo`."
            )
        marker = read_json(root / FORMAT_FILE, {})
        if marker["format_version"] > FORMAT_VERSION:
            raise HashgraphError(
                f"{root} has format version {marker['format_version']}, and this hashgraph reads up to "
                f"{FORMAT_VERSION}. Nothing was changed. Upgrade hashgraph to open it."
            )
        warehouse = cls(root, marker["demo"])
        if marker["format_version"] < FORMAT_VERSION or marker.get(MIGRATING):
            from hashgraph_dagster.storage.migration import migrate_warehouse

            migrate_warehouse(warehouse)
        return warehouse

    @classmethod
    def open_or_create(cls, root: Path, is_demo: bool = False) -> "Warehouse":
        if root.is_file():
            raise UsageError(f"{root} is a file. A warehouse is a directory.")
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        other_names = sorted({path.name for path in root.iterdir() if path.name[0] != "."} - {SETTINGS_FILE, INBOX})
        if not is_warehouse(root):
            # A warehouse deletes files in its own directories, so it must not share one with other files.
            if other_names:
                raise UsageError(f"{root} holds other files, such as {other_names[0]}. Name a new or empty directory.")
            with suppress(PermissionError):  # The directory may belong to another user, who then decides its mode.
                root.chmod(0o700)
            write_json(root / FORMAT_FILE, {"format_version": FORMAT_VERSION, "demo": is_demo})
        warehouse = cls.open(root)
        warehouse.inbox.mkdir(exist_ok=True)
        return warehouse

    @property
    def inbox(self) -> Path:
        return self.root / INBOX

    @property
    def catalog(self) -> Path:
        return self.root / "hashgraph.duckdb"

    @property
    def raw(self) -> Path:
        return self.root / "raw"

    def is_writable(self) -> bool:
        try:
            (self.root / FORMAT_FILE).open("r+b").close()  # On Windows, `os.access` ignores ACLs and read-only shares.
        except OSError:
            return False
        return os.access(self.root, os.W_OK)

    def get_table_directory(self, table: Table) -> Path:
        return self.root / "tables" / table.name

    def get_partition_path(self, table: Table, key: str) -> Path:
        return self.get_table_directory(table) / f"{key}.parquet"

    def load_settings(self) -> settings.Settings:
        return settings.load_settings(self.root / SETTINGS_FILE)

    def update_settings(self, changes: Mapping[str, Any]) -> None:
        """Write `changes` to the settings file, keeping the user's comments."""
        import tomlkit

        path = self.root / SETTINGS_FILE
        with self.lock_temp_directory("settings"):
            changed = settings.merge_settings(path, changes)
            document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
            document.update(changed.model_dump(include=set(changes)))
            write_text(path, tomlkit.dumps(document), mode=0o600)

    @contextmanager
    def lock_temp_directory(self, name: str) -> Iterator[Path]:
        """Lock `name`, and yield an empty temporary directory. The system releases the lock if the process dies."""
        from filelock import FileLock  # Queries take no lock, and need not wait for the import.

        directory = self.root / "scratch" / name
        directory.parent.mkdir(exist_ok=True)
        with FileLock(f"{directory}.lock"):
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            try:
                yield directory
            finally:
                shutil.rmtree(directory, ignore_errors=True)
