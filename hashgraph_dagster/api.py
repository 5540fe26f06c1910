"""The queries of the command line, returning Polars frames."""

import os
import warnings
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from hashgraph_dagster.outputs.dates import parse_day, parse_day_range
from hashgraph_dagster.outputs.queries import Label, Period, QueryService, Ranking
from hashgraph_dagster.storage.warehouse import Warehouse, resolve_warehouse_path

Day = date | str | None


@dataclass(frozen=True)
class Pair:
    summary: pl.DataFrame  # one row, over all days
    series: pl.DataFrame
    neighbours: pl.DataFrame  # the common neighbours that carry most of its indirect similarity


@dataclass(frozen=True)
class Evidence:
    verdict: pl.DataFrame
    days: pl.DataFrame
    words: pl.DataFrame
    posts: pl.DataFrame
    accounts: pl.DataFrame
    alerts: pl.DataFrame
    episodes: pl.DataFrame  # all of the hashtag's, the strongest first


class Hashgraph:
    """Opens `warehouse`, by default the one that the command line would use. Each call reads its current state."""

    def __init__(self, warehouse: str | os.PathLike[str] | None = None) -> None:
        self._warehouse = Warehouse.open(resolve_warehouse_path(Path(warehouse) if warehouse else None))

    def related(
        self,
        tag: str,
        *,
        day: Day = None,
        start: Day = None,
        end: Day = None,
        by: Ranking | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """Return the affinity set of `tag` on `day`, from `start` to `end` inclusive, or over all days."""
        with self._open_service() as service:
            return service.query_related(tag, *parse_day_range(day, start, end), by, limit).fetch_frame()

    def pair(
        self,
        a: str,
        b: str,
        *,
        day: Day = None,
        start: Day = None,
        end: Day = None,
        by: Period = "day",
        window: int = 1,
    ) -> Pair:
        """Return the similarity of `a` and `b` by day, by hour, or over sliding windows of `window` days."""
        with self._open_service() as service:
            results = service.query_pair((a, b), *parse_day_range(day, start, end), by, window)
            return Pair(**{name: result.fetch_frame() for name, result in results.items()})

    def pairs(self, label: Label | None = None, *, limit: int = 20) -> pl.DataFrame:
        """Return up to `limit` top pairs with `label` or, without it, up to `limit` lasting pairs and events each."""
        with self._open_service() as service:
            return service.query_pairs(label, limit).fetch_frame()

    def trending(self, *, every: bool = False) -> pl.DataFrame:
        """Return the trending hashtags or, with `every`, all popular ones."""
        with self._open_service() as service:
            return service.query_trending(every).fetch_frame()

    def hijacks(self, *, every: bool = False) -> pl.DataFrame:
        """Return the flagged episodes or, with `every`, also the other suspects and the remaining popular hashtags."""
        with self._open_service() as service:
            return service.query_hijacks(every).fetch_frame()

    def explain(self, tag: str, *, day: Day = None, episode_id: str | None = None) -> Evidence:
        """Return the evidence on the strongest episode of `tag`, or on the one that `day` or `episode_id` selects."""
        with self._open_service() as service:
            results = service.query_evidence(tag, parse_day(day), episode_id)
            return Evidence(**{name: result.fetch_frame() for name, result in results.items()})

    def sql(self, select: str) -> pl.DataFrame:
        """Return the rows of the read-only query `select`."""
        with self._open_service() as service, service.query_sql(select) as result:
            return result.fetch_frame()

    def _open_service(self) -> QueryService:
        return QueryService(self._warehouse, warnings.warn)
