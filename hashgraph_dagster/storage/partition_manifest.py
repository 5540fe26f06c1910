"""A table's record of how each of its partitions was built, and of the files that hold them."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from hashgraph_dagster.storage.atomic_io import compute_checksum, compute_digest, list_file_sizes, write_bytes
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import Table

MANIFEST_FILE = "manifest.json.gz"
UNFINISHED = "unfinished"  # the code version of a partition whose file is being replaced


@dataclass(frozen=True)
class Provenance:
    """All that a partition depends on. Partitions of equal provenance have equal rows."""

    code: str
    settings: dict[str, Any]
    inputs: dict[str, str]

    @cached_property
    def fingerprint(self) -> str:
        return compute_digest([self.code, self.settings, self.inputs])

    def describe_differences(self, expected: "Provenance") -> list[str]:
        if self.code == UNFINISHED:
            return ["its last build was interrupted"]
        return [
            *(["the code changed"] if self.code != expected.code else []),
            *(f"{name} was changed" for name, value in expected.settings.items() if self.settings.get(name) != value),
            *(f"{name} changed" for name, version in expected.inputs.items() if self.inputs.get(name) != version),
        ]


@dataclass(frozen=True)
class PartitionRecord:
    """The names of its fields, and those of `Provenance`, are part of the storage format."""

    provenance: Provenance
    row_count: int = 0
    file_key: str = ""  # the stem of its file: the partition's key, or the month of a small day
    check_messages: dict[str, str] = field(default_factory=dict)  # by the name of each check that failed
    requested_at: str = ""  # of the request that it was built for

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "PartitionRecord":
        values = dict(entry)
        return cls(Provenance(**values.pop("provenance")), **values)

    def to_json(self) -> dict[str, Any]:
        provenance = self.provenance
        values = {"code": provenance.code, "settings": provenance.settings, "inputs": provenance.inputs}
        return vars(self) | {"provenance": values}


class FileVersion(NamedTuple):
    size: int
    checksum: str

    @classmethod
    def from_path(cls, path: Path) -> "FileVersion":
        return cls(path.stat().st_size, compute_checksum(path))


Records = dict[str, PartitionRecord]  # by partition key
FileVersions = dict[str, tuple[FileVersion, ...]]  # by file key


def describe_staleness(record: PartitionRecord | None, expected: Provenance, is_damaged: bool) -> str | None:
    """Return why the file of `record` must be rebuilt, or None if it is intact and has the `expected` provenance."""
    if is_damaged:
        return "its file is missing or damaged"
    if record is None:
        return "not built yet"
    return None if record.provenance == expected else ", ".join(record.provenance.describe_differences(expected))


class PartitionManifest:
    """Reading needs no lock. The manifest and the table's files change only inside `lock_for_update`."""

    published: Records
    failed: Records
    damaged: Records  # published once, but the file is missing or has another size
    files: FileVersions  # one version of each; both the old and the new one while it is being replaced
    is_unreadable: bool  # the manifest's own file is damaged, so all partitions count as not built

    def __init__(self, warehouse: Warehouse, table: Table) -> None:
        self.warehouse, self.table = warehouse, table
        self.path = warehouse.get_table_directory(table) / MANIFEST_FILE
        self._load_file()

    @property
    def fingerprint(self) -> str:
        """A hash of the provenance of all published partitions."""
        return compute_digest({key: record.provenance.fingerprint for key, record in self.published.items()})

    def get_file_path(self, file_key: str) -> Path:
        return self.warehouse.get_partition_path(self.table, file_key)

    def list_file_keys(self) -> set[str]:
        """Return the keys of the files in the table's directory, whether or not `files` has them."""
        return {path.stem for path in self.path.parent.glob("[!_]*.parquet")}

    @contextmanager
    def lock_for_update(self) -> Iterator[Path]:
        """Reload the manifest, yield a temporary directory, and save the manifest unless an exception is raised."""
        with self.warehouse.lock_temp_directory(f"{self.table.name}-manifest") as temp_directory:
            self._load_file()
            yield temp_directory
            self.save_file()

    def save_file(self) -> None:
        """Write `published`, `failed` and the files in use. The caller holds `lock_for_update`."""
        self.files = {record.file_key: self.files[record.file_key] for record in self.published.values()}
        content = {"published": self.published, "failed": self.failed, "files": self.files}
        text = json.dumps(content, default=PartitionRecord.to_json)
        write_bytes(self.path, gzip.compress(text.encode(), compresslevel=3, mtime=0))

    def _load_file(self) -> None:
        try:
            records, failed, files = _parse_manifest(self.path.read_bytes())
            self.is_unreadable = False
        except (FileNotFoundError, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
            records, failed, files = {}, {}, {}
            self.is_unreadable = not isinstance(error, FileNotFoundError)
        sizes = list_file_sizes(self.path.parent) if files else {}
        intact_keys = {
            file_key
            for file_key, versions in files.items()
            if any(version.size == sizes.get(f"{file_key}.parquet") for version in versions)
        }
        self.published = {key: record for key, record in records.items() if record.file_key in intact_keys}
        self.damaged = {key: record for key, record in records.items() if record.file_key not in intact_keys}
        self.failed, self.files = dict(failed), dict(files)


@lru_cache(maxsize=64)
def _parse_manifest(data: bytes) -> tuple[Records, Records, FileVersions]:
    """A run opens each manifest many times, and so parses it and hashes its records only once. Copy the result."""
    content = json.loads(gzip.decompress(data))
    published, failed = (
        {key: PartitionRecord.from_json(entry) for key, entry in content[name].items()}
        for name in ("published", "failed")
    )
    return published, failed, {key: tuple(map(FileVersion._make, items)) for key, items in content["files"].items()}
