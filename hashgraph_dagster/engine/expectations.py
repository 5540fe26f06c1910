"""Great Expectations on the published rows of small tables: the declared checks, and the user's own suites."""

import gc
import os
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.atomic_io import read_json
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import Check, Table

MAX_ROW_COUNT = 1_000_000  # Great Expectations does not run on DuckDB, so the rows are loaded into pandas.


@cache
def import_great_expectations() -> ModuleType:
    """The import takes seconds, half of them in the garbage collector, so only a validation pays for it."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    gc.disable()
    try:
        import great_expectations as gx
    finally:
        gc.freeze()
        gc.enable()
    return gx


def create_context() -> Any:
    context = import_great_expectations().get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return context


def add_batch_definition(context: Any, table: Table) -> Any:
    asset = context.data_sources.add_pandas(table.name).add_dataframe_asset(table.name)
    return asset.add_batch_definition_whole_dataframe("published")


def count_published_rows(snapshot: WarehouseSnapshot, table: Table) -> int:
    return sum(record.row_count for record in snapshot.get_manifest(table.name).published.values())


def get_row_checks(table: Table) -> list[Check]:
    """Return the checks of `table` that need only one of its rows at a time."""
    return [check for check in table.get_all_checks() if check.rows == "staged"]


def create_declared_suite(table: Table) -> Any:
    """The suite expects a column for each of `get_row_checks(table)`, with its `value`."""
    gx = import_great_expectations()
    expectations = [
        gx.expectations.ExpectColumnValuesToBeBetween(
            column=check.name,
            min_value=check.low,
            max_value=check.high,
            description=check.description,
            severity="critical" if check.blocking else "warning",
        )
        for check in get_row_checks(table)
    ]
    return gx.ExpectationSuite(table.name, expectations)


def get_user_suite_path(warehouse: Warehouse, table: Table) -> Path:
    return warehouse.root / "expectations" / f"{table.name}.json"


def validate_user_suite(snapshot: WarehouseSnapshot, table: Table) -> list[str]:
    """Return a message for each unmet expectation in the user's suite for `table`. None quotes a row."""
    path, row_count = get_user_suite_path(snapshot.warehouse, table), count_published_rows(snapshot, table)
    if row_count > MAX_ROW_COUNT:
        return [f"{table.name} has {row_count:,} rows, and a suite validates at most {MAX_ROW_COUNT:,}."]
    gx, context = import_great_expectations(), create_context()
    try:
        suite = gx.ExpectationSuite(table.name, read_json(path, {})["expectations"])
    except Exception as error:  # JSON, pydantic and Great Expectations each have their own exception types.
        return [f"{path.name} is not an expectation suite ({type(error).__name__}: {error})."]
    with catalog.open_connection(snapshot.warehouse) as con:
        rows = con.sql(f"from {table.name}").df()
    batch = add_batch_definition(context, table).get_batch({"dataframe": rows})
    return [_describe_result(result) for result in batch.validate(suite).results if not result.success]


def _describe_result(result: Any) -> str:
    config, details = result.expectation_config, result.result
    arguments = ", ".join(f"{name}={value!r}" for name, value in config.kwargs.items() if name != "batch_id")
    if "unexpected_count" in details:
        outcome = f"failed for {details['unexpected_count']:,} of {details['element_count']:,} rows"
    elif isinstance(observed := details.get("observed_value"), int | float):
        outcome = f"observed {observed:g}"
    else:
        outcome = "failed" if details else "could not be evaluated"
    return f"{config.type}({arguments}) {outcome}."
