"""Each saved collector as an external asset, and the sensor that observes its lag."""

import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from hashgraph_dagster.collectors.state import CollectorState, load_state
from hashgraph_dagster.settings import CollectorSettings
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.warehouse import Warehouse

# A stalled collector is observed this often too, so that its lag is seen to grow.
OBSERVATION_INTERVAL_SECONDS = 10 * 60


def get_collector_key(name: str) -> dg.AssetKey:
    return dg.AssetKey(["collectors", name])


def create_collector_specs(collectors: Mapping[str, CollectorSettings]) -> list[dg.AssetSpec]:
    return [
        dg.AssetSpec(
            get_collector_key(name),
            group_name="collectors",
            description=f"Follows `{settings.url}` into the inbox. Its observations have its lag and last post.",
        )
        for name, settings in collectors.items()
    ]


def create_collector_sensor(warehouse: Warehouse, names: Iterable[str]) -> dg.SensorDefinition:
    @dg.sensor(
        name="collectors",
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Records the lag and the last post of each saved collector.",
    )
    def observe_collectors(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        states = {name: load_state(warehouse, name) for name in names}
        cursor = compute_digest([repr(states), time.time() // OBSERVATION_INTERVAL_SECONDS])
        if cursor == context.cursor:
            return dg.SkipReason("No collector has changed since the last observation.")
        observations = [
            dg.AssetObservation(get_collector_key(name), metadata=_create_metadata(state))
            for name, state in states.items()
        ]
        return dg.SensorResult(asset_events=observations, cursor=cursor)

    return observe_collectors


def _create_metadata(state: CollectorState) -> dict[str, Any]:
    """The history keeps it, so it has the time of the last post and not its text."""
    checkpoint = state.checkpoint
    metadata: dict[str, Any] = {"posts": checkpoint.post_count, "malformed records": checkpoint.malformed_count}
    if checkpoint.collected_until:
        metadata["lag in seconds"] = max(0, round((datetime.now(UTC) - checkpoint.collected_until).total_seconds()))
    if checkpoint.last_post_at:
        metadata["last post"] = dg.MetadataValue.timestamp(checkpoint.last_post_at)
    return metadata | {"error": state.error or "none"}
