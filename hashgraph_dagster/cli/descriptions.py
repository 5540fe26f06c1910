"""Describing a warehouse's days, stale partitions and failed checks."""

from collections import defaultdict
from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from hashgraph_dagster.cli.output import format_list
from hashgraph_dagster.engine.detector_coverage import find_untested_days
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
from hashgraph_dagster.outputs.dates import format_day_ranges
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.outputs.report.publishing import get_report_stale_reason
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, UNPARTITIONED_KEY


def describe_coverage(con: DuckDBPyConnection) -> list[str]:
    days = con.sql("select day::varchar, posts, status from days order by day").fetchall()
    if not days:
        return ["No day has been built."]
    posts = [posts for _, posts, _ in days if posts]
    lines = [
        f"{format_count(sum(posts), 'post')} on {format_count(len(posts), 'day')}, from {days[0][0]} to {days[-1][0]}."
    ]
    for status, noun in (("gap", "gap"), ("partial", "partial day")):
        if matching := [day for day, _, day_status in days if day_status == status]:
            lines.append(f"{format_count(len(matching), noun)}: {format_days(matching)}")
    return lines


def describe_untested_days(snapshot: WarehouseSnapshot) -> list[str]:
    days = find_untested_days(snapshot)
    return [f"Hijacks were not tested on {format_count(len(days), 'day')}: {format_days(days)}"] if days else []


def describe_outages(snapshot: WarehouseSnapshot) -> list[str]:
    periods = [f"{outage['started_at'][:16]} to {outage['ended_at'][:16]}" for outage in snapshot.outages]
    return [f"{format_count(len(periods), 'collector outage')}, in UTC: {format_list(periods)}"] if periods else []


def describe_stale(warehouse: Warehouse, settings: Settings) -> list[str]:
    keys = defaultdict(list)
    for item in find_stale_partitions(warehouse, settings):
        keys[item.table.name, item.reason].append(item.key)
    if reason := get_report_stale_reason(WarehouseSnapshot(warehouse, settings)):
        keys["report", reason].append(UNPARTITIONED_KEY)
    return [f"{name}{_format_keys(stale_keys)}: {reason}" for (name, reason), stale_keys in keys.items()]


def describe_checks(snapshot: WarehouseSnapshot, is_blocking: bool) -> list[str]:
    """Describe the failed checks that blocked a partition or, without `is_blocking`, the warnings."""
    lines = []
    for table in TABLES.values():
        manifest = snapshot.get_manifest(table.name)
        records = manifest.failed if is_blocking else manifest.published
        for check in table.get_all_checks():
            keys = sorted(key for key, record in records.items() if check.name in record.check_messages)
            if keys and check.blocking == is_blocking:
                message = ("The latest: " if len(keys) > 1 else "") + records[keys[-1]].check_messages[check.name]
                lines.append(f"{check.name} in {table.name}{_format_keys(keys)}. {message}")
    return lines


def format_days(days: Sequence[str]) -> str:
    return format_list(format_day_ranges(days))


def _format_keys(keys: list[str]) -> str:
    days = [key for key in keys if len(key) == len("2020-03-01")]
    return "" if keys == [UNPARTITIONED_KEY] else f" ({format_days(days) or format_list(keys)})"
