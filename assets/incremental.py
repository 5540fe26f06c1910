"""Incremental runs, which keep a collector's steady trickle of files from rebuilding the history each time.

Any new post changes every term weight, and so all tables across days. An incremental run builds only the days of the
new posts and their alerts. A full run follows at an interval that grows with the history, or at once for a new alert.
"""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from hashgraph_dagster.collectors.compaction import is_fragment
from hashgraph_dagster.collectors.state import list_collector_names
from hashgraph_dagster.engine.code_version import compute_table_version
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.outputs.report.publishing import get_report_path
from hashgraph_dagster.pipeline.pending import PendingWork
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, Table

from .specs import ALERTS, is_partitioned

INCREMENTAL_TABLES = {name for name, table in TABLES.items() if table.from_raw_store or is_partitioned(table)}
INCREMENTAL_TABLES.add("hijack_alerts")
INCREMENTAL_KEYS = [dg.AssetKey(name) for name in sorted({*INCREMENTAL_TABLES, ALERTS})]
INCREMENTAL_TAGS = {"hashgraph/incremental": "true"}
FULL_RUN_SECONDS_PER_DAY, MAX_FULL_RUN_INTERVAL_SECONDS = 5 * 60, 60 * 60
# By then, merging the day's files has materialized its partitions again in a full run.
RUN_RETENTION = timedelta(days=2)
MAX_DELETED_RUNS = 10  # in one call, so that a sensor's tick stays short

_ALERTS_WITHOUT_EVIDENCE = """
    from hijack_alerts as alerts anti join hijack_episodes as episodes
        on alerts.hashtag = episodes.hashtag and alerts.window_start <= episodes.window_end
    where alerts.day > (select max(day) - 2 from days)"""


def can_defer_full_run(warehouse: Warehouse, work: PendingWork) -> bool:
    """Return whether all of `work` comes from collectors' files, and the last full run is recent enough."""
    report_path = get_report_path(warehouse)  # the last output of a full run
    if not (list_collector_names(warehouse) and report_path.exists()):
        return False
    if work.unsent_alert_count or work.has_interrupted_erasure or work.invalid_paths:
        return False
    snapshot = WarehouseSnapshot(warehouse)
    interval = min(FULL_RUN_SECONDS_PER_DAY * (len(snapshot.raw.days) - 1), MAX_FULL_RUN_INTERVAL_SECONDS)
    return (
        0 <= time.time() - report_path.stat().st_mtime < interval
        and all(is_fragment(warehouse, Path(path)) for path in work.files)
        and all(_lacks_only_new_posts(snapshot, TABLES[name]) for name in TABLES.keys() & {s[0] for s in work.stale})
        and not _has_alert_without_evidence(warehouse)
    )


def has_incremental_work(work: PendingWork) -> bool:
    return bool(work.files) or any(name in INCREMENTAL_TABLES for name, _, _ in work.stale)


def delete_expired_runs(instance: dg.DagsterInstance) -> None:
    """Delete old incremental runs that succeeded. There are hundreds a day."""
    expired = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.SUCCESS], tags=INCREMENTAL_TAGS, created_before=datetime.now(UTC) - RUN_RETENTION
    )
    for run_id in instance.get_run_ids(expired, limit=MAX_DELETED_RUNS):
        instance.delete_run(run_id)


def _lacks_only_new_posts(snapshot: WarehouseSnapshot, table: Table) -> bool:
    """Return whether `table` was built with today's code and settings, and passed its checks."""
    manifest = snapshot.get_manifest(table.name)
    expected = (compute_table_version(table), snapshot.settings.get_values(table.settings))
    provenances = [record.provenance for record in manifest.published.values()]
    return bool(provenances) and not manifest.failed and all((p.code, p.settings) == expected for p in provenances)


def _has_alert_without_evidence(warehouse: Warehouse) -> bool:
    with catalog.open_connection(warehouse) as con:
        return bool(con.sql(_ALERTS_WITHOUT_EVIDENCE).fetchall())
