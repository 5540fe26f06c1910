"""What queries and exports share: a connection to the catalog, and resolving typed hashtags and days."""

from datetime import date
from typing import Any, Self

import duckdb

from hashgraph_dagster.database import execute_sql
from hashgraph_dagster.engine.staleness_cache import get_warehouse_state
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.hashtags import parse_hashtag
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.warehouse import Warehouse

OBSERVED_DAYS = "select day from days where status != 'gap' and day between $first and $last"


class ReadSession:
    def __init__(self, warehouse: Warehouse) -> None:
        if SuppressionList(warehouse).pending_marker.exists():
            raise HashgraphError(
                "An erasure has not finished, so the tables may still show what was forgotten. "
                "`hashgraph run` finishes it."
            )
        self.warehouse, self.settings = warehouse, warehouse.load_settings()
        self.stale_tables, self.damaged_paths = get_warehouse_state(warehouse)
        try:
            self.con = catalog.open_connection(warehouse)
        except duckdb.Error:
            self.raise_if_damaged()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        self.con.close()
        if isinstance(error, duckdb.Error):
            self.raise_if_damaged()

    def describe_damage(self) -> str:
        more = f" and {len(self.damaged_paths) - 1:,} more" if len(self.damaged_paths) > 1 else ""
        return f"Missing or damaged: {self.damaged_paths[0]}{more}. `hashgraph run` repairs what it can."

    def raise_if_damaged(self) -> None:
        """Call before a query that must be complete, or after a failed one, whose likely cause is damage."""
        if self.damaged_paths:
            raise HashgraphError(f"The tables cannot be read. {self.describe_damage()}") from None

    def resolve_hashtag(self, tag: str) -> tuple[str, str]:
        """Return the key and the usual spelling of `tag`, or raise `UsageError` with similar hashtags."""
        key = parse_hashtag(tag)
        for (spelling,) in self.fetch_rows("select spelling from hashtags where hashtag = $key", key=key):
            return key, spelling
        similar = self.fetch_rows(
            """select '#' || spelling from hashtags where jaro_winkler_similarity(hashtag, $key, 0.85) > 0.85
            order by jaro_winkler_similarity(hashtag, $key) + log10(posts) / 50 desc, hashtag limit 3""",
            key=key,
        )
        hint = f" Did you mean {' or '.join(name for (name,) in similar)}?" if similar else ""
        raise UsageError(f"No post has #{key}.{hint}")

    def resolve_day_range(self, first: date | None, last: date | None) -> dict[str, date]:
        """Return the SQL parameters `first` and `last`, or raise `UsageError` if the range has no posts."""
        day_range = {"first": first or date.min, "last": last or date.max}
        if (first or last) and not self.fetch_rows(OBSERVED_DAYS, **day_range):
            [(start, end)] = self.fetch_rows("select min(day), max(day) from days")
            gap = ", and has a gap there" if start and start < day_range["first"] < end else ""
            raise UsageError(f"There are no posts on the chosen days. The data runs from {start} to {end}{gap}.")
        return day_range

    def fetch_rows(self, select: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return execute_sql(self.con, select, parameters).fetchall()

    def create_temp_table(self, name: str, select: str, **parameters: Any) -> None:
        self.fetch_rows(f"create or replace temp table {name} as {select}", **parameters)
