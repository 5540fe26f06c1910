"""A collector's checkpoint: how far its files in the inbox reach."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.atomic_io import read_json, write_bytes
from hashgraph_dagster.storage.warehouse import Warehouse

STATE_DIRECTORY = "collectors"


@dataclass
class Checkpoint:
    url: str = ""  # the server that `cursors` belong to
    cursors: dict[str, str] = field(default_factory=dict)  # by stream or timeline
    collected_until: datetime | None = None
    last_post_at: datetime | None = None
    post_count: int = 0
    malformed_count: int = 0


@dataclass
class CollectorState:
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    # A file's path in the inbox, and the checkpoint that applies if it exists. So one rename commits both.
    pending: tuple[str, Checkpoint] | None = None
    error: str = ""  # why it is not collecting


_ADAPTER = TypeAdapter(CollectorState)


def get_state_path(warehouse: Warehouse, name: str) -> Path:
    return warehouse.root / STATE_DIRECTORY / f"{name}.json"


def list_collector_names(warehouse: Warehouse) -> list[str]:
    """Return the collectors that have run, saved or not."""
    return sorted(path.stem for path in (warehouse.root / STATE_DIRECTORY).glob("*.json"))


def load_state(warehouse: Warehouse, name: str) -> CollectorState:
    path = get_state_path(warehouse, name)
    try:
        state = _ADAPTER.validate_python(read_json(path, {}))
    except ValidationError:
        raise HashgraphError(f"{path} is damaged. Restore it from a backup.") from None
    is_committed = state.pending and (warehouse.inbox / state.pending[0]).exists()
    return CollectorState(state.pending[1] if state.pending and is_committed else state.checkpoint, error=state.error)


def save_state(warehouse: Warehouse, name: str, state: CollectorState) -> None:
    write_bytes(get_state_path(warehouse, name), _ADAPTER.dump_json(state))
