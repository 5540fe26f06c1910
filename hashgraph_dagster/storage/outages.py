"""The periods that a collector missed and could not replay."""

from datetime import UTC, datetime

from hashgraph_dagster.storage.atomic_io import read_json, write_json
from hashgraph_dagster.storage.warehouse import Warehouse

OUTAGES_FILE = "outages.json"


def load_outages(warehouse: Warehouse) -> list[dict[str, str]]:
    """Return the `started_at` and `ended_at` of each outage, in ISO 8601 and UTC. They may overlap."""
    return read_json(warehouse.root / OUTAGES_FILE, [])


def record_outage(warehouse: Warehouse, started_at: datetime, ended_at: datetime) -> None:
    outage = {"started_at": started_at.astimezone(UTC).isoformat(), "ended_at": ended_at.astimezone(UTC).isoformat()}
    with warehouse.lock_temp_directory("outages"):
        if outage not in (outages := load_outages(warehouse)):
            write_json(warehouse.root / OUTAGES_FILE, [*outages, outage])
