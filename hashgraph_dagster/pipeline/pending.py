"""Whether a run has anything to do. `hashgraph run` and the sensor both use this module."""

from collections.abc import Sequence
from dataclasses import dataclass

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
from hashgraph_dagster.ingestion.scanner import InputScanner
from hashgraph_dagster.outputs.alerts import find_unsent_alerts
from hashgraph_dagster.outputs.report.publishing import get_report_stale_reason
from hashgraph_dagster.storage.garbage import find_garbage
from hashgraph_dagster.storage.integrity import find_damage
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import UNPARTITIONED_KEY


@dataclass(frozen=True)
class PendingWork:
    files: dict[str, list[int]]  # the stat signature of each new or changed input
    stale: list[tuple[str, str, str]]  # asset name, partition key and reason
    unsent_alert_count: int
    has_interrupted_erasure: bool
    invalid_paths: list[str]  # stored files that are damaged, or have been replaced

    def __bool__(self) -> bool:
        return any(vars(self).values())


def find_pending_work(warehouse: Warehouse, paths: Sequence[str] = (), min_file_age_seconds: float = 0) -> PendingWork:
    """Scan the inbox, the watched paths and `paths`, except files that changed in the last `min_file_age_seconds`."""
    return PendingWork(
        InputScanner(warehouse, warehouse.load_settings(), paths, min_file_age_seconds).find_changed_files(),
        find_stale_assets(warehouse),
        len(find_unsent_alerts(warehouse)),
        SuppressionList(warehouse).pending_marker.exists(),
        sorted(map(str, [*find_damage(warehouse), *find_garbage(warehouse)])),
    )


def find_stale_assets(warehouse: Warehouse) -> list[tuple[str, str, str]]:
    """Return the name, partition key and reason of each stale partition, and of the report if it is stale."""
    stale = [(item.table.name, item.key, item.reason) for item in find_stale_partitions(warehouse)]
    if reason := get_report_stale_reason(WarehouseSnapshot(warehouse)):
        stale.append(("report", UNPARTITIONED_KEY, reason))
    return stale
