"""Removing what may show forgotten posts from Dagster's history, and from the free space of its databases.

Deleting the runs would turn every partition grey, and Dagster has no call that edits all copies of an event. So the
stored JSON is edited over the instance's own connections, which is the same for SQLite and PostgreSQL.
"""

import json
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa
from dagster import DagsterInstance

from hashgraph_dagster.errors import HashgraphError

# The columns that hold events, run configurations and errors, in each of Dagster's storages.
EVENTS = {"event_logs": "event", "asset_keys": "last_materialization", "asset_check_executions": "evaluation_event"}
RUNS = {"runs": "run_body", "bulk_actions": "body"}
TICKS = {"job_ticks": "tick_body"}
TABLE_CLASS, ERROR_CLASS, PATHS_KEY = "TableMetadataEntryData", "SerializableErrorInfo", "paths"
ERASED_MESSAGE = "This message was erased, since it may have quoted something that was forgotten."
PAGE_ROWS = 1000

Connect = Callable[[], AbstractContextManager[sa.Connection]]


def erase_history(instance: DagsterInstance, fingerprints: Collection[str], watched: Collection[str]) -> None:
    """Redact `instance`, keeping the previews of the partitions in `fingerprints` and the paths in `watched`."""
    storages: list[tuple[Connect, dict[str, str]]] = [
        (instance.event_log_storage.index_connection, EVENTS),  # type: ignore[attr-defined]
        (instance.run_storage.connect, RUNS),  # type: ignore[attr-defined]
        (instance.schedule_storage.connect, TICKS),  # type: ignore[union-attr]
    ]
    for connect, columns in storages:
        for table, column in columns.items():
            _rewrite_column(connect, table, column, lambda value: _redact_json(value, fingerprints, watched))
        _vacuum_tables(connect, columns)


def _redact_json(value: Any, fingerprints: Collection[str], watched: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_redact_json(item, fingerprints, watched) for item in value if not _is_table_metadata(item)]
    if not isinstance(value, dict):
        return value
    if value.get("__class__") == "AssetMaterialization" and value["tags"].get("dagster/data_version") in fingerprints:
        return value
    if value.get("__class__") == ERROR_CLASS:
        return value | {"message": ERASED_MESSAGE, "cause": None, "context": None}
    if isinstance(value.get(PATHS_KEY), list):
        return value | {PATHS_KEY: [path for path in value[PATHS_KEY] if path in watched]}
    return {
        name: _redact_json(item, fingerprints, watched) for name, item in value.items() if not _is_table_metadata(item)
    }


def _is_table_metadata(value: Any) -> bool:
    """Metadata is stored as a mapping, or as a list of labelled entries."""
    return isinstance(value, dict) and value.get("entry_data", value).get("__class__") == TABLE_CLASS


def _rewrite_column(connect: Connect, name: str, column: str, transform: Callable[[Any], Any]) -> None:
    table = sa.table(name, sa.column("id"), sa.column(column))
    row_id, body = table.c
    may_need_edit = sa.or_(*(body.contains(f'"{word}"') for word in (TABLE_CLASS, ERROR_CLASS, PATHS_KEY)))
    # An event that a run replaced meanwhile is left as it is.
    update = table.update().where(row_id == sa.bindparam("row"), body == sa.bindparam("old"))
    last_id = 0
    while True:
        with connect() as con:
            rows = con.execute(
                table.select().where(row_id > last_id, may_need_edit).order_by(row_id).limit(PAGE_ROWS)
            ).all()
        if not rows:
            return
        parsed = ((row, text, json.loads(text)) for row, text in rows)
        edits = [
            {"row": row, "old": text, column: json.dumps(new)}
            for row, text, old in parsed
            if (new := transform(old)) != old
        ]
        if edits:
            with connect() as con:
                con.execute(update, edits)
        last_id = rows[-1].id


def _vacuum_tables(connect: Connect, tables: Collection[str]) -> None:
    """A database keeps replaced rows in its files until it rewrites them."""
    with connect() as con:
        engine = con.engine
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as con:
        if engine.dialect.name != "sqlite":
            con.exec_driver_sql(f"vacuum full {', '.join(tables)}")
            return
        con.exec_driver_sql("vacuum")
        if con.exec_driver_sql("pragma wal_checkpoint(truncate)").scalar():
            raise HashgraphError(
                "Another program is reading the run history. Close it; the next command then finishes."
            )
