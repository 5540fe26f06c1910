"""The suppression list: what was forgotten, and is kept out. A *subject*, such as `account ann`, is stored hashed."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import copy_to_parquet, load_sql, read_parquet
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.atomic_io import compute_checksum, publish_path, read_json, sync_path, write_json
from hashgraph_dagster.storage.raw import open_raw_store
from hashgraph_dagster.storage.raw_manifest import RowKind
from hashgraph_dagster.storage.secret_key import KEY_FILE, load_secret_key
from hashgraph_dagster.storage.warehouse import UNFINISHED_FORGET, Warehouse

SUBJECTS, SOURCES = "records.parquet", "sources.json"
CHECKSUMS, KEY_CHECK = "checksums.json", "key-check.json"


@dataclass(frozen=True)
class SuppressionList:
    """Only the holder of `lock_store` changes it."""

    warehouse: Warehouse

    @property
    def directory(self) -> Path:
        return self.warehouse.root / "forgotten"

    @property
    def pending_marker(self) -> Path:
        """Exists while the warehouse may still hold something that must be erased."""
        return self.directory / "erasing"

    @property
    def is_unfinished(self) -> bool:
        """Whether something is still to be erased or, after `forget`, to be rebuilt."""
        return self.pending_marker.exists() or (self.warehouse.root / UNFINISHED_FORGET).exists()

    @cached_property
    def key(self) -> str:
        """With another key no hash would match, and all that was forgotten or deleted would come back unnoticed."""
        path, expected = self.warehouse.root / KEY_FILE, read_json(self.directory / KEY_CHECK, None)
        if expected and not (path.exists() and _compute_keyed_hash(load_secret_key(self.warehouse), "") == expected):
            raise HashgraphError(f"{path} is missing or changed, and forgotten and deleted posts need it. Restore it.")
        return load_secret_key(self.warehouse)

    def has_subjects(self) -> bool:
        return self._verify_file(SUBJECTS)

    def has_source(self, path_or_content_hash: str) -> bool:
        return bool(self._sources) and _compute_keyed_hash(self.key, f"source {path_or_content_hash}") in self._sources

    def verify_files(self) -> None:
        """Raise `HashgraphError` if the list or its key is damaged."""
        for name in (SUBJECTS, SOURCES):
            self._verify_file(name)
        if (self.directory / KEY_CHECK).exists() or (self.warehouse.root / KEY_FILE).exists():
            _ = self.key

    def define_macros(self, con: DuckDBPyConnection) -> None:
        con.execute("set variable secret_key = ?", [self.key])
        con.execute(load_sql("erasure/macros"))

    def define_views(self, con: DuckDBPyConnection) -> None:
        """Define the macros for subjects and keyed hashes, and the view `forgotten`."""
        self.define_macros(con)
        rows = (
            f"from {read_parquet([self.directory / SUBJECTS])}" if self.has_subjects() else "select '' as mark limit 0"
        )
        con.execute(f"create or replace temp view forgotten as {rows}")

    def pin_key(self) -> None:
        """Call before storing a keyed hash, so that a later change of the key is noticed."""
        self.directory.mkdir(exist_ok=True)
        if not (self.directory / KEY_CHECK).exists():
            write_json(self.directory / KEY_CHECK, _compute_keyed_hash(self.key, ""))

    def request_erasure(self) -> None:
        self.directory.mkdir(exist_ok=True)
        write_json(self.pending_marker, True)
        sync_path(self.warehouse.root)

    def add_subjects(self, con: DuckDBPyConnection, select: str, sources: Iterable[str], temp_directory: Path) -> None:
        """Add the keyed hashes that `select` gives, and `sources`, which are paths and content hashes."""
        self._sources.update(_compute_keyed_hash(self.key, f"source {source}") for source in sources)
        con.execute(copy_to_parquet(f"from forgotten union {select}", temp_directory / SUBJECTS))
        write_json(temp_directory / SOURCES, sorted(self._sources))
        self.pin_key()
        self.record_checksums(temp_directory)  # Until they are replaced, both the old and the new files are valid.
        self.request_erasure()
        for name in (SUBJECTS, SOURCES):
            publish_path(temp_directory / name, self.directory / name)
        self.record_checksums()

    def record_checksums(self, *other_directories: Path) -> None:
        directories = (self.directory, *other_directories)
        checksums = {name: [_find_checksum(path / name) for path in directories] for name in (SUBJECTS, SOURCES)}
        sync_path(self.directory)
        write_json(self.directory / CHECKSUMS, checksums)

    @cached_property
    def _sources(self) -> set[str]:
        return set(read_json(self.directory / SOURCES, [])) if self._verify_file(SOURCES) else set()

    def _verify_file(self, name: str) -> bool:
        """Return whether the file exists. Without it, what was forgotten would be read again."""
        # A reader holds no lock, so `add_subjects` may replace the file between the two reads of checksums.
        before, checksum = read_json(self.directory / CHECKSUMS, None), _find_checksum(self.directory / name)
        if before and checksum not in before[name] + read_json(self.directory / CHECKSUMS, before)[name]:
            raise HashgraphError(
                f"{self.directory / name} is missing or damaged, and it lists what was forgotten. Restore it from a "
                f"backup, or delete {self.directory} and repeat each `hashgraph forget`."
            )
        return checksum is not None


def define_deletion_filter(warehouse: Warehouse, con: DuckDBPyConnection) -> bool:
    """Define `is_deleted(post_id, author_id, repost_of_id, repost_of_author_id)`. Return whether it can be true."""
    raw, condition = open_raw_store(warehouse), "false"
    if has_notices := bool(raw.get_files(RowKind.DELETIONS)):
        SuppressionList(warehouse).define_macros(con)
        con.execute(f"create or replace temp view deletion_notices as {raw.select_rows(RowKind.DELETIONS)}")
        subjects = (
            "post_subject(post)",
            "account_subject(author)",
            "post_subject(original)",
            "account_subject(writer)",
        )
        condition = " or ".join(f"keyed_hash({subject}) in (select mark from deletion_notices)" for subject in subjects)
    con.execute(f"create or replace temp macro is_deleted(post, author, original, writer) as ({condition}) is true")
    return has_notices


def _find_checksum(path: Path) -> str | None:
    return compute_checksum(path) if path.exists() else None


def _compute_keyed_hash(key: str, subject: str) -> str:
    """Equal to the macro `keyed_hash`."""
    return hashlib.sha256((key + subject).encode(errors="replace")).hexdigest()[:32]
