"""The warehouse's current state in the asset specs: what is stale, previews and plots.

`hashgraph ui` reloads the definitions when a run has changed a table. Unlike events they are not stored, so a
preview leaves no post in the run history.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import dagster as dg
import duckdb

from hashgraph_dagster.database import fetch_dicts
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.outputs.report import ADDRESS_VARIABLE
from hashgraph_dagster.pipeline.pending import find_stale_assets
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.tables import TABLES, Table

from .formatting import format_code_block, format_keys
from .plots import render_plot_markdown
from .specs import REPORT

PREVIEW_ROW_COUNT, PREVIEW_COLUMN_COUNT = 10, 6


def add_current_state(specs: Sequence[dg.AssetSpec], snapshot: WarehouseSnapshot) -> Iterator[dg.AssetSpec]:
    stale_keys: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, key, reason in find_stale_assets(snapshot.warehouse):
        stale_keys[name][reason].append(key)
    with catalog.open_connection(snapshot.warehouse) as con:
        for spec in specs:
            name = spec.key.to_user_string()
            if name in stale_keys:
                spec = _mark_stale(spec, stale_keys[name])
            if name in TABLES and snapshot.get_manifest(name).published:
                with suppress(duckdb.Error):  # The files may be of an earlier release, or be replaced right now.
                    render = _render_plots if TABLES[name].plotted_columns else _render_preview
                    spec = _append_description(spec, render(con, snapshot, TABLES[name]))
            if name == REPORT and (address := os.environ.get(ADDRESS_VARIABLE)):
                spec = _append_description(spec, f"[Open the report]({address})")
            yield spec


def _mark_stale(spec: dg.AssetSpec, keys_by_reason: dict[str, list[str]]) -> dg.AssetSpec:
    """Dagster never compares an unpartitioned asset with the days that it reads, but it does compare code versions."""
    reasons = "; ".join(f"{format_keys(keys)} ({reason})" for reason, keys in keys_by_reason.items())
    spec = _append_description(spec, f"**Out of date:** {reasons}.")
    return spec if spec.partitions_def else spec.replace_attributes(code_version=f"{spec.code_version}-stale")


def _render_plots(con: duckdb.DuckDBPyConnection, snapshot: WarehouseSnapshot, table: Table) -> str:
    """Dagster's own plots show only the 120 days before today."""
    select = (
        f"select day, {', '.join(table.plotted_columns)} from ({snapshot.select_partitions(table.name)}) order by day"
    )
    return render_plot_markdown(fetch_dicts(con.execute(select)), table.plotted_columns)


def _render_preview(con: duckdb.DuckDBPyConnection, snapshot: WarehouseSnapshot, table: Table) -> str:
    """Show the first rows of `table`, or of its last day with rows. The metadata panel is too narrow for them."""
    keys = sorted(key for key, record in snapshot.get_manifest(table.name).published.items() if record.row_count)
    title, names = "First rows:", [column.name for column in table.columns]
    if table.is_daily and keys:
        title, keys, names = f"First rows of {keys[-1]}:", keys[-1:], [name for name in names if name != "day"]
    columns = ", ".join(table.preview_columns or names[:PREVIEW_COLUMN_COUNT])
    order = table.preview_order or ", ".join(table.key)
    source = snapshot.select_partitions(table.name, keys)
    select = f"select {columns} from ({source}) order by {order} limit {PREVIEW_ROW_COUNT}"
    rows = fetch_dicts(con.execute(select))
    return f"{title}\n\n{format_code_block(rows)}" if rows else "It has no rows."


def _append_description(spec: dg.AssetSpec, markdown: str) -> dg.AssetSpec:
    return spec.replace_attributes(description=f"{spec.description}\n\n{markdown}")
