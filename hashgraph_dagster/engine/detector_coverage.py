"""Which days have been tested for hijacks. Without the embedding model a run builds every other table."""

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.tables import TABLES


def has_hijack_results(snapshot: WarehouseSnapshot) -> bool:
    """Tables of release 0.1.0 do not count: they have no `hijack_episodes`."""
    return all(snapshot.get_manifest(name).published for name in ("hijack_episodes", "hijack_verdicts", "hijack_days"))


def find_untested_days(snapshot: WarehouseSnapshot) -> list[str]:
    """Return the days with built posts that the detector has not processed."""
    tasks = snapshot.get_tasks(TABLES["cohort_episodes"]) if has_hijack_results(snapshot) else []
    tested_days = {day for task in tasks for day in task.days}
    return sorted(
        day
        for day, record in snapshot.get_manifest("posts").published.items()
        if record.row_count and day not in tested_days
    )
