"""One partition for each day that has posts."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg


def create_daily_partitions(days: Collection[str], timezone: str) -> dg.TimeWindowPartitionsDefinition:
    """Gaps get no partition. So a grey one always means "not built yet", and a stray day buries nothing."""
    zone = ZoneInfo(timezone)
    present = {date.fromisoformat(day) for day in days} or {datetime.now(zone).date()}
    first, last = min(present), max(present)
    calendar = (first + timedelta(offset) for offset in range((last - first).days))
    return dg.DailyPartitionsDefinition(
        start_date=first.isoformat(),
        end_date=(last + timedelta(1)).isoformat(),
        end_offset=max(0, (last - datetime.now(zone).date()).days + 1),
        timezone=timezone,
        exclusions=[datetime(day.year, day.month, day.day, tzinfo=zone) for day in calendar if day not in present],
    )
