"""Tables that store only part of their rows or columns, and compute the rest from other tables or the raw store.

A *virtual* partition stores one placeholder row for each of its days, which is null but for that date.
"""

import re
from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.storage.raw import RawStore
from hashgraph_dagster.storage.raw_manifest import RowKind
from hashgraph_dagster.tables import RAW_ROWS, Table

# Up to this post count, computing such a table takes about a second, and its rows fit in memory.
MAX_VIRTUAL_POSTS = 1_000_000


def get_view_sources(table: Table) -> tuple[str, ...]:
    return table.deps if table.may_be_virtual else table.view_deps


def is_virtual(table: Table, raw: RawStore, settings: Settings) -> bool:
    """Return whether the partitions that are built now are virtual."""
    post_count = sum(file.row_count for file in raw.get_files(RowKind.POSTS))
    return table.may_be_virtual and not table.count_lookback_days(settings) and post_count <= MAX_VIRTUAL_POSTS


def select_placeholders(table: Table, days: Sequence[str]) -> str:
    return (
        f"({table.select_empty()}) union all by name select unnest({list(days)}::date[]) as {_get_date_column(table)}"
    )


def apply_view(table: Table, stored_rows: str, sources: Mapping[str, str], settings: Settings) -> str:
    """Return the select of `table`, given that of its files and one for each of `get_view_sources`."""
    if table.stored_columns:
        return _bind_sources(load_sql(f"views/{table.name}"), {"stored_rows": stored_rows, **sources})
    if not table.may_be_virtual:
        return stored_rows
    is_placeholder = f"{next(column.name for column in table.columns if column.type != 'DATE')} is null"
    days = f"select {_get_date_column(table)} from stored_rows where {is_placeholder}"
    # A view takes no parameters.
    select = re.sub(
        r"\$(\w+)", lambda match: repr(getattr(settings, match[1])), load_sql(f"{table.stage}/{table.name}")
    )
    return _bind_sources(
        f"from stored_rows where not {is_placeholder} union all by name {table.select_typed(f'({select})')}",
        {"stored_rows": stored_rows} | {name: f"from ({rows}) where day in ({days})" for name, rows in sources.items()},
    )


def select_indexed_rows(time_ranges: str, raw_rows: str) -> str:
    """Return the select of `raw_posts` with all columns of the raw store, given that of its index."""
    return _bind_sources(load_sql("shared/indexed_rows"), {"stored_rows": time_ranges, RAW_ROWS: raw_rows})


def index_raw_store(con: DuckDBPyConnection, raw: RawStore) -> str:
    """Index all of `raw` in the table `raw_index` and return `select_indexed_rows` of it."""
    raw_rows = raw.select_rows(RowKind.POSTS)
    time_ranges = _bind_sources(load_sql("sources/raw_posts"), {RAW_ROWS: raw_rows})
    con.execute(f"create or replace temp table raw_index as {time_ranges}", {"timezone": raw.timezone}).fetchall()
    return select_indexed_rows("from raw_index", raw_rows)


def _get_date_column(table: Table) -> str:
    return next(column.name for column in table.columns if column.type == "DATE")


def _bind_sources(select: str, sources: Mapping[str, str]) -> str:
    definitions = ", ".join(f"{name} as not materialized ({source})" for name, source in sources.items())
    return f"with {definitions} select * from ({select})"
