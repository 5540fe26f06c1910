"""Parsing and formatting days."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from hashgraph_dagster.errors import UsageError

# Not 03/04/2021, which is ambiguous.
DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def parse_day_range(
    day: date | str | None, first: date | str | None, last: date | str | None
) -> tuple[date | None, date | None]:
    """Return the first and the last day, inclusive, from `day` or `first` and `last`. None is an open end."""
    if day and (first or last):
        raise UsageError("Give either one day or a range of days.")
    start, end = parse_day(day or first), parse_day(day or last)
    if start and end and start > end:
        raise UsageError(f"The range starts on {start}, after it ends on {end}.")
    return start, end


def parse_day(value: date | str | None) -> date | None:
    if not isinstance(value, str):
        return value.date() if isinstance(value, datetime) else value
    for day_format in DAY_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(value.strip().replace(",", ""), day_format).date()
    raise UsageError(f"{value!r} is not a day, or is ambiguous. Write it as year-month-day: 2021-03-04.")


def format_day_ranges(days: Iterable[str]) -> list[str]:
    """Merge consecutive ISO `days`, which must be sorted, as in `2021-03-01 to 2021-03-04`."""
    ranges: list[list[str]] = []
    for day in days:
        if ranges and date.fromisoformat(day) - date.fromisoformat(ranges[-1][-1]) == timedelta(1):
            ranges[-1][1:] = [day]
        else:
            ranges.append([day])
    return [" to ".join(ends) for ends in ranges]
