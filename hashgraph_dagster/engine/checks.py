"""Evaluating a table's declared checks in SQL, before it is published."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import execute_sql, quote_literal
from hashgraph_dagster.tables import Check, Table

MAX_LISTED_FAULTS = 3


@dataclass(frozen=True)
class CheckFailure:
    check: Check
    failing_row_count: int
    faults: list[str]  # the first distinct values of `check.message`

    @property
    def message(self) -> str:
        other_count = self.failing_row_count - len(self.faults)
        return "; ".join(self.faults) + (f"; and {other_count:,} more." if other_count else ".")


@dataclass(frozen=True)
class CheckResults:
    row_count: int
    failures: list[CheckFailure] = field(default_factory=list)


def run_checks(
    con: DuckDBPyConnection, table: Table, keys: list[str], parameters: Mapping[str, Any]
) -> dict[str, CheckResults]:
    """Check the partitions `keys` of the view `staged`. Only a daily table has several."""
    partition = "day" if table.is_daily else quote_literal(keys[0])
    row_counts = dict(con.sql(f"select ({partition})::varchar, count(*) from staged group by {partition}").fetchall())
    results = {key: CheckResults(row_counts.get(key, 0)) for key in keys}
    checks_by_source = defaultdict(list)
    for check in table.get_all_checks():
        checks_by_source[check.rows, check.hash_select].append(check)
    for (rows, hashes), checks in checks_by_source.items():
        if hashes:
            _register_repeated_hashes(con, hashes)
        for check in _find_failed_checks(con, rows, checks, parameters):
            select = f"""
                select ({partition})::varchar, count(*), min(distinct {check.message}, {MAX_LISTED_FAULTS})
                from {rows} where {_get_failure_condition(check)} group by {partition}"""
            for key, row_count, faults in execute_sql(con, select, parameters).fetchall():
                results[key].failures.append(CheckFailure(check, row_count, faults or [f"`{check.name}` failed"]))
    return results


def _find_failed_checks(
    con: DuckDBPyConnection, rows: str, checks: Sequence[Check], parameters: Mapping[str, Any]
) -> list[Check]:
    """Scan `rows` once for all `checks`, since nearly all of them pass."""
    aggregates = ", ".join(f"bool_or({_get_failure_condition(check)})" for check in checks)
    [flags] = execute_sql(con, f"select {aggregates} from {rows}", parameters).fetchall()
    return [check for check, has_failed in zip(checks, flags, strict=True) if has_failed]


def _get_failure_condition(check: Check) -> str:
    bounds = [(operator, bound) for operator, bound in (("<", check.low), (">", check.high)) if bound is not None]
    return " or ".join(f"({check.value})::double {operator} {bound}::double" for operator, bound in bounds)


def _register_repeated_hashes(con: DuckDBPyConnection, select: str) -> None:
    """Sorting numbers in NumPy takes a fifth of the time that grouping them in DuckDB does."""
    hashes = con.sql(select).pl().to_series().to_numpy(writable=True)
    hashes.sort()
    con.register("repeated", pa.table({"hash": hashes[1:][hashes[1:] == hashes[:-1]]}))
