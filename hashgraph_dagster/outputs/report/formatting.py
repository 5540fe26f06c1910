"""The templates' filters, which format numbers and dates."""

from datetime import date

from hashgraph_dagster.outputs.plurals import format_count

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def format_number(value: float | None, decimals: int = 0) -> str:
    return "–" if value is None else f"{value:,.{decimals}f}".replace("-", "−")


def format_significant(value: float | None) -> str:
    """Return three significant digits, without an exponent."""
    if value and abs(value) < 0.001:
        return "< 0.001"
    return format_number(value, sum(0 < abs(value or 0) < bound for bound in (100, 10, 0.1)))


def format_percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def format_day(value: date, with_year: bool = True) -> str:
    return f"{value.day}\u00a0{MONTHS[value.month - 1]}" + f" {value.year}" * with_year


def format_day_range(first: date, last: date) -> str:
    """As in `3 to 5 April 2024`: a shared month or year appears once."""
    if first == last:
        return format_day(last)
    start = format_day(first)
    if first.year == last.year:
        start = str(first.day) if first.month == last.month else format_day(first, with_year=False)
    return f"{start} to {format_day(last)}"


FILTERS = {
    "number": format_number,
    "significant": format_significant,
    "percent": format_percent,
    "count_of": format_count,
    "day": format_day,
    "day_range": format_day_range,
}
