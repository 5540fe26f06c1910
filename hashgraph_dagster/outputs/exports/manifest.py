"""The manifest beside an export: its inputs, settings and versions, as a methods section needs them."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import fetch_dicts
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
from hashgraph_dagster.settings import READER_OPTIONS
from hashgraph_dagster.tables import TABLES

LIBRARIES = ("hashgraph-dagster", "duckdb", "dagster", "numba", "numpy", "polars", "scikit-network", "scipy")
# Only those that bear on a result. Others hold local paths and the webhook's secret.
SETTINGS = (*READER_OPTIONS, *sorted({name for table in TABLES.values() for name in table.settings}))
_COVERAGE = """
    select min(day) as first_day, max(day) as last_day, sum(posts) as posts,
        coalesce(list(day order by day) filter (status = 'gap'), []) as gaps,
        coalesce(list(day order by day) filter (status = 'partial'), []) as partial_days
    from days"""


def create_manifest(
    snapshot: WarehouseSnapshot,
    con: DuckDBPyConnection,
    export: Mapping[str, Any],
    files: Sequence[Path],
    tables: Sequence[str],
    pseudonymised: bool,
) -> dict[str, Any]:
    settings, inputs = (
        snapshot.settings.get_values(SETTINGS),
        fetch_dicts(con.execute("from source_files order by path, read_at")),
    )
    settings["blocked_authors"] = len(settings["blocked_authors"])  # Their names are in no export, so not here either.
    if pseudonymised:  # A file is often named after an account, and its problem may quote it.
        inputs = [{name: value for name, value in row.items() if name not in ("path", "problem")} for row in inputs]
    return {
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "export": export,
        "files": [_describe_file(file) for file in files],
        "pseudonymised": pseudonymised,
        "synthetic": snapshot.warehouse.is_demo,
        "up_to_date": not any(stale.table.name in tables for stale in find_stale_partitions(snapshot.warehouse)),
        "coverage": fetch_dicts(con.execute(_COVERAGE))[0],
        "settings": settings,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
        "fingerprints": {name: snapshot.get_manifest(name).fingerprint for name in tables},
        "inputs": inputs,
    }


def matches_manifest(manifest_path: Path, file: Path) -> bool:
    """Return whether the manifest at `manifest_path` lists `file` with its current checksum."""
    with suppress(FileNotFoundError, ValueError, KeyError):
        return file == manifest_path or _describe_file(file) in json.loads(manifest_path.read_bytes())["files"]
    return False


def _describe_file(file: Path) -> dict[str, str]:
    with file.open("rb") as stream:
        return {"name": file.name, "sha256": hashlib.file_digest(stream, "sha256").hexdigest()}
