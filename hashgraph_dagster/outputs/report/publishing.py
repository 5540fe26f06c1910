"""Writing the report, and tracking whether the warehouse's copy is stale."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from hashgraph_dagster.database import SQL_DIRECTORY, connect_in_memory, limit_memory
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.outputs.report.contents import (
    REPORT_DEPS,
    Limits,
    fetch_contents,
    get_shown_settings,
    pseudonymise_contents,
)
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms
from hashgraph_dagster.storage.atomic_io import compute_checksum, compute_digest, read_cache, write_json, write_text
from hashgraph_dagster.storage.partition_manifest import PartitionRecord, Provenance, describe_staleness
from hashgraph_dagster.storage.warehouse import Warehouse

DIRECTORY = Path(__file__).parent


def get_report_path(warehouse: Warehouse) -> Path:
    return warehouse.root / "report.html"


@cache
def compute_report_version() -> str:
    patterns = ("*.py", "templates/*", "static/*", "vendor/*.js")
    files = [*(path for pattern in patterns for path in DIRECTORY.glob(pattern)), *SQL_DIRECTORY.glob("report/*")]
    return compute_digest(sorted(path.read_text(encoding="utf-8") for path in files))


def has_posts(snapshot: WarehouseSnapshot) -> bool:
    manifests = map(snapshot.get_manifest, ("days", "dataset_summary"))
    return all(any(record.row_count for record in manifest.published.values()) for manifest in manifests)


def get_report_stale_reason(snapshot: WarehouseSnapshot) -> str | None:
    """Return why the warehouse's report needs building, or None if it is up to date."""
    if not has_posts(snapshot):
        return None
    warehouse = snapshot.warehouse
    return describe_staleness(_read_record(warehouse), _create_provenance(snapshot), is_report_damaged(warehouse))


def is_report_damaged(warehouse: Warehouse) -> bool:
    path, checksum = get_report_path(warehouse), read_cache(_get_record_path(warehouse), {}).get("checksum")
    return checksum is not None and not (path.exists() and compute_checksum(path) == checksum)


def render_report(snapshot: WarehouseSnapshot, pseudonymise: bool = False, limits: Limits = Limits()) -> str:  # noqa: B008
    from hashgraph_dagster.outputs.report.page import render_page

    if not has_posts(snapshot):
        raise HashgraphError("There is nothing to report yet. `hashgraph run YOUR_FILES` builds the tables.")
    warehouse = snapshot.warehouse
    spill = warehouse.lock_temp_directory("report-queries") if warehouse.is_writable() else TemporaryDirectory()
    with spill as directory, connect_in_memory() as con:
        limit_memory(con, snapshot.settings.memory_limit, Path(directory))
        try:
            contents = fetch_contents(snapshot, con, limits)
        except duckdb.BinderException as error:  # A table from an earlier release lacks a column.
            raise HashgraphError("The tables are out of date. `hashgraph run` builds them and the report.") from error
    return render_page(
        pseudonymise_contents(contents, Pseudonyms.from_warehouse(snapshot.warehouse)) if pseudonymise else contents
    )


@contextmanager
def publish_report(warehouse: Warehouse) -> Iterator[Provenance]:
    """Write the warehouse's report. As for a partition, its record is written only after the block."""
    with warehouse.lock_temp_directory("report"):
        snapshot = WarehouseSnapshot(warehouse)
        provenance, html = _create_provenance(snapshot), render_report(snapshot)
        _get_record_path(warehouse).unlink(missing_ok=True)
        write_text(get_report_path(warehouse), html)
        yield provenance
        record, checksum = PartitionRecord(provenance).to_json(), compute_checksum(get_report_path(warehouse))
        write_json(_get_record_path(warehouse), {"record": record, "checksum": checksum})


def _read_record(warehouse: Warehouse) -> PartitionRecord | None:
    entry = read_cache(_get_record_path(warehouse), {})
    return PartitionRecord.from_json(entry["record"]) if "record" in entry else None  # Format 1 had other keys.


def _create_provenance(snapshot: WarehouseSnapshot) -> Provenance:
    inputs = {name: snapshot.get_manifest(name).fingerprint for name in REPORT_DEPS}
    return Provenance(compute_report_version(), get_shown_settings(snapshot), inputs)


def _get_record_path(warehouse: Warehouse) -> Path:
    return warehouse.root / "report.json"
