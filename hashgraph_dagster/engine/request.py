"""The parameters of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from hashgraph_dagster.tables import TABLES, Table


def get_timestamp() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True)
class BuildRequest:
    tables: Sequence[str] = tuple(TABLES)
    first_day: str = "0"
    last_day: str = "9"
    force: bool = False  # also build what is up to date
    paths: Sequence[str] = ()
    min_file_age_seconds: float = 0
    # Stored with each partition, so that a retry or a later step of the same run does not build it again.
    requested_at: str = field(default_factory=get_timestamp)

    def includes_partition(self, table: Table, key: str) -> bool:
        return not table.is_daily or self.first_day <= key <= self.last_day
