"""The classes with which tables are declared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hashgraph_dagster.settings import Settings

UNPARTITIONED_KEY = "all"
RAW_ROWS = "raw_rows"  # the posts in the raw store's data files


class Partitioning(Enum):
    """How a table is split into partitions. Each is built, checked and replaced as a whole."""

    DAY = "day"
    SPAN = "span"  # follows `term_weight_span`
    SHARD = "shard"  # one for each of `workers`; its code sees only its share of `trending_hashtags`
    NONE = "none"

    def get_key(self, day: str, span: str) -> str:
        """Return the key of the partition that contains `day`, where `span` is `term_weight_span`."""
        if self is Partitioning.DAY:
            return day
        return day[:7] if self is Partitioning.SPAN and span == "month" else UNPARTITIONED_KEY


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    nullable: bool = False
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] = ()
    # Each as `table.column`. Left empty, they are the columns of the same name in the tables that are read.
    sources: tuple[str, ...] = ()

    def derived_from(self, *sources: str) -> "Column":
        return replace(self, sources=sources)


@dataclass(frozen=True)
class Check:
    """`value`, an SQL expression over `rows`, must lie between the bounds. `staged` is the table being checked.

    `message`, also an SQL expression, states the fault of one failing row. Dagster's history keeps it, so it must not
    quote a post, an account or a hashtag.
    """

    name: str
    description: str
    value: str
    message: str
    low: float | None = None
    high: float | None = None
    rows: str = "staged"
    blocking: bool = True
    # A select of hashes. `rows` finds those that come more than once in `repeated`, and need group no other rows.
    hash_select: str = ""


def define_rule(
    name: str, description: str, condition: str, message: str, rows: str = "staged", blocking: bool = True
) -> Check:
    return Check(name, description, f"not ({condition})", message, high=0, rows=rows, blocking=blocking)


@dataclass(frozen=True, eq=False)
class PretrainedModel:
    """A model on the Hugging Face Hub. No other files are accepted, so `checksums` can stand in the provenance."""

    name: str
    revision: str
    checksums: dict[str, str]  # SHA-256 by file name


@dataclass(frozen=True)
class Table:
    """A table, made by `transforms/<name>.py` if there is one, else by `sql/<stage>/<name>.sql`.

    Its code sees only the tables in `deps` and the settings in `settings`, so what it declares is what it depends on.
    """

    name: str
    stage: str
    description: str
    partitioning: Partitioning
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    deps: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    count_lookback_days: Callable[["Settings"], int] = lambda _: (
        0
    )  # how many earlier days with data a day looks back on
    same_day_deps: tuple[str, ...] = ()  # those of `deps` that it does not look back on
    is_recursive: bool = False  # it also reads its own partitions of those earlier days, so days are built in order
    reads_outages: bool = False  # it also sees `outages`, the periods that collectors missed
    model: PretrainedModel | None = None
    enabled_by_setting: str = ""  # a setting that must be on for the table to be built
    checks: tuple[Check, ...] = ()
    preview_order: str = ""  # which rows Dagster shows; by default the first by key
    preview_columns: tuple[str, ...] = ()  # by default the first six
    plotted_columns: tuple[str, ...] = ()  # columns of a one-row day that Dagster plots over time
    # If set, its code gives only these columns, and `sql/views/<name>.sql` makes the table of them and `view_deps`.
    stored_columns: tuple[Column, ...] = ()
    view_deps: tuple[str, ...] = ()  # daily tables, or `RAW_ROWS`
    # In a small warehouse its rows are not stored, and its view runs its SQL, which must need no macro.
    may_be_virtual: bool = False

    @property
    def is_daily(self) -> bool:
        return self.partitioning is Partitioning.DAY

    @property
    def from_raw_store(self) -> bool:
        """Its rows come from the raw store. It names `source_files` in `deps` only to be built after ingestion."""
        return self.stage == "sources"

    @property
    def storage(self) -> "Table":
        """The table as its files hold it."""
        return replace(self, columns=self.stored_columns, key=()) if self.stored_columns else self

    def is_enabled(self, settings: "Settings") -> bool:
        return not self.enabled_by_setting or bool(getattr(settings, self.enabled_by_setting))

    def select_typed(self, source: str) -> str:
        """Return a select of exactly the declared columns from `source`, cast to their types."""
        return f"select {', '.join(f'{c.name}::{c.type} as {c.name}' for c in self.columns)} from {source}"

    def select_empty(self) -> str:
        return f"select {', '.join(f'null::{c.type} as {c.name}' for c in self.columns)} limit 0"

    def get_all_checks(self) -> list[Check]:
        """Return the checks that follow from the key and the columns, and then the declared ones."""
        key = ", ".join(self.key)
        copies = f"(select {key}, count(*) as copies from staged where hash({key}) in (from repeated) group by all)"
        message = f"format('{{}} rows share one ({key})', copies)"
        unique = Check("key", f"No two rows share ({key}).", "copies", message, high=1, rows=copies)
        missing = [f"{c.name} is null" for c in self.columns if not c.nullable]
        missing += [f"isnan({c.name})" for c in self.columns if c.type == "DOUBLE"]
        first_missing = f"case {' '.join(f'when {condition} then {condition!r}' for condition in missing)} end"
        return [
            *([replace(unique, hash_select=f"select hash({key}) from staged")] if key else []),
            Check(
                "nulls", "No required value is missing, and none is NaN.", " or ".join(missing), first_missing, high=0
            ),
            *(_create_range_check(column) for column in self.columns if (column.low, column.high) != (None, None)),
            *(_create_values_check(column) for column in self.columns if column.values),
            *self.checks,
        ]


def _create_range_check(column: Column) -> Check:
    name, bounds = column.name, (("at least", column.low), ("at most", column.high))
    expected = " and ".join(f"{words} {bound}" for words, bound in bounds if bound is not None)
    message = f"format('{name} is {{}}, expected {expected}', {name})"
    return Check(f"{name}_range", f"`{name}` is {expected}.", name, message, column.low, column.high)


def _create_values_check(column: Column) -> Check:
    name, expected = column.name, f"one of {', '.join(column.values)}"
    message = f"format('{name} is {{}}, expected {expected}', {name})"
    return define_rule(f"{name}_values", f"`{name}` is {expected}.", f"{name} in {list(column.values)}", message)
