"""The raw store's manifest: which inputs were read, and which data files hold their rows.

Replacing the manifest commits a change to the store. It cannot be rebuilt, so it is kept twice, with a checksum.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import xxhash

from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.atomic_io import write_text
from hashgraph_dagster.storage.warehouse import Warehouse

HEADER = '{{"checksum": "{}", "manifest": '
HEADER_SIZE = len(HEADER.format("0" * 32))

Options = dict[str, Any]  # the values of `settings.READER_OPTIONS`
DEFAULT_OPTIONS: Options = {"encoding": "auto"}  # for those that a stored manifest may lack


class RowKind(StrEnum):
    """Also the name of the directory with its data files."""

    POSTS = "posts"
    REJECTS = "rejects"
    DELETIONS = "deletions"


@dataclass(frozen=True)
class Segment:
    """The rows of one kind from one input; for posts, those of one date. Equal segments are stored once."""

    row_count: int
    edit_count: int = 0
    has_local_times: bool = False
    instants: tuple[float, ...] = ()  # the first and last time that has a zone, in seconds since the epoch


@dataclass
class DataFile:
    """An immutable Parquet file. A change writes another."""

    kind: str
    id: int
    partition_date: str | None  # the date in its posts' time stamps, whatever `timezone` is
    size: int
    checksum: str
    row_count: int
    segments: dict[str, Segment]  # by the hash of their rows

    @property
    def name(self) -> str:
        return f"{self.partition_date}_{self.id}.parquet" if self.partition_date else f"{self.id}.parquet"


@dataclass
class IngestionRecord:
    """The result of reading one version of a file, or one member of it."""

    id: str
    file: str
    member: str  # the path into an archive or a workbook, or empty
    version: int  # ascends with each new content of `file`
    content_hash: str
    size: int
    read_at: str
    reader_version: str
    options: Options
    pending_options: Options | None = None  # set while it waits to be read again with these
    format: str | None = None
    encoding: str | None = None
    status: str = "read"
    error_message: str | None = None
    warning: str | None = None  # why it may have been misread
    post_count: int = 0
    notice_count: int = 0
    rejected_count: int = 0
    deletion_count: int = 0
    forgotten_count: int = 0
    superseded_count: int = 0  # those of `post_count` that a correction or an edit has replaced
    segments: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.options = DEFAULT_OPTIONS | self.options
        self.pending_options = self.pending_options and DEFAULT_OPTIONS | self.pending_options

    @property
    def path(self) -> str:
        return self.file + self.member

    @property
    def record_count(self) -> int:
        return self.post_count + self.notice_count + self.rejected_count


@dataclass
class RawManifest:
    records: list[IngestionRecord] = field(default_factory=list)
    files: list[DataFile] = field(default_factory=list)
    options: Options | None = None  # those of the settings when it was written, to tell when they change

    def group_versions(self) -> dict[str, list[list[IngestionRecord]]]:
        """Return the successful records of each file, grouped by version, the oldest version first."""
        versions: defaultdict[str, defaultdict[int, list[IngestionRecord]]] = defaultdict(lambda: defaultdict(list))
        for record in sorted(self.records, key=lambda record: record.version):
            if record.status == "read":
                versions[record.file][record.version].append(record)
        return {file: list(by_version.values()) for file, by_version in versions.items()}


def get_manifest_paths(warehouse: Warehouse) -> tuple[Path, Path]:
    """The backup is outside `raw/`, so that the loss of that whole directory is noticed."""
    return warehouse.raw / "manifest.json", warehouse.root / "raw-manifest-backup.json"


def read_manifest_bytes(warehouse: Warehouse) -> bytes:
    """Return the first intact copy, or nothing for a store that has never been written."""
    paths = get_manifest_paths(warehouse)
    has_data_files = any(warehouse.raw.glob("*/[0-9]*"))  # Before the manifest, since a commit writes that first.
    existing = [path for path in paths if path.exists()]
    for data in map(Path.read_bytes, existing):
        if data[:HEADER_SIZE] == _make_header(data[HEADER_SIZE:-1]).encode():
            return data
    if existing or has_data_files:
        raise HashgraphError(
            f"{paths[0]} and {paths[1]} are both missing or damaged, so the raw store cannot be opened. Restore either "
            f"from a backup. To read all inputs again instead, delete both, and {warehouse.raw}."
        )
    return b""


def parse_manifest(data: bytes) -> RawManifest:
    if not data:
        return RawManifest()
    stored = json.loads(data)["manifest"]
    files = [DataFile(**entry) for entry in stored["files"]]
    for file, entry in zip(files, stored["files"], strict=True):
        file.segments = {segment_hash: Segment(**values) for segment_hash, values in entry["segments"].items()}
    records = [IngestionRecord(**entry) for entry in stored["records"]]
    return RawManifest(records, files, stored["options"] and DEFAULT_OPTIONS | stored["options"])


def write_manifest(warehouse: Warehouse, manifest: RawManifest) -> None:
    body = json.dumps(manifest, default=vars)
    _write_copies(warehouse, f"{_make_header(body.encode())}{body}}}")


def find_outdated_copies(warehouse: Warehouse) -> list[Path]:
    """Return the copy that is damaged, or that an interrupted commit did not reach."""
    data = read_manifest_bytes(warehouse)
    return [path for path in get_manifest_paths(warehouse) if (path.read_bytes() if path.exists() else b"") != data]


def repair_manifest(warehouse: Warehouse) -> None:
    if find_outdated_copies(warehouse):
        _write_copies(warehouse, read_manifest_bytes(warehouse).decode())


def _write_copies(warehouse: Warehouse, text: str) -> None:
    warehouse.raw.mkdir(exist_ok=True)
    for path in get_manifest_paths(warehouse):
        write_text(path, text)


def _make_header(body: bytes) -> str:
    return HEADER.format(xxhash.xxh3_128_hexdigest(body))
