"""Local times by DuckDB's zone data, which assigns the days. Its Python client uses pytz's, which can differ."""

from datetime import datetime, timedelta, timezone
from functools import cache, lru_cache
from typing import Any

import duckdb

from hashgraph_dagster.database import connect_in_memory

DAY_SECONDS = 86400


def localize_times(value: Any, zone: str) -> Any:
    """Give each time with a zone in `value`, also a nested one, the offset that `zone` has at that instant."""
    if isinstance(value, dict):
        return {key: localize_times(item, zone) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(localize_times(item, zone) for item in value)
    if not (isinstance(value, datetime) and value.tzinfo and datetime.min.year < value.year < datetime.max.year):
        return value
    day_start = value.timestamp() // DAY_SECONDS * DAY_SECONDS
    offset = _fetch_offset(zone, day_start)
    if offset != _fetch_offset(zone, day_start + DAY_SECONDS):
        offset = _fetch_offset(zone, value.timestamp() // 60 * 60)
    return value.astimezone(timezone(offset))


@lru_cache(maxsize=1 << 16)
def _fetch_offset(zone: str, instant: float) -> timedelta:
    with _get_connection().cursor() as con:
        [(seconds,)] = con.execute("select epoch(timezone($1, to_timestamp($2))) - $2", [zone, instant]).fetchall()
    return timedelta(seconds=seconds)


@cache
def _get_connection() -> duckdb.DuckDBPyConnection:
    """A connection of its own, since the one that returned the time may still be streaming rows."""
    return connect_in_memory(threads="1")
