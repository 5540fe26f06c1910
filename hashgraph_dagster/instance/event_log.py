"""Dagster's SQLite event log, made cheap enough for an event per asset and day.

It overrides private methods of Dagster, so `tests/instance/test_dagster_internals.py` pins what it needs.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlEventLogStorageTable
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher


def batch_materializations(instance: dg.DagsterInstance) -> AbstractContextManager[None]:
    """Store the materializations that this context logs, all of one asset, in one transaction at its end."""
    event_log = instance.event_log_storage
    return event_log.buffer_materializations() if isinstance(event_log, PooledSqliteEventLog) else nullcontext()


class PooledSqliteEventLog(ConsolidatedSqliteEventLogStorage):
    """The stock class creates an engine, inspects the schema and commits twice for each event."""

    _buffer: list[dg.EventLogEntry] | None = None

    @contextmanager
    def buffer_materializations(self) -> Iterator[None]:
        events: list[dg.EventLogEntry] = []
        self._buffer = events
        try:
            yield
        finally:
            self._buffer = None
            if events:
                self._store_materializations(events)

    def store_event(self, event: dg.EventLogEntry) -> None:
        if self._buffer is not None and event.asset_materialization:
            self._buffer.append(event)
        else:
            super().store_event(event)

    def _store_materializations(self, events: Sequence[dg.EventLogEntry]) -> None:
        """Compress each event, since `forget` never searches these: they hold no post, account or hashtag."""
        rows = [row | {"event": zlib.compress(row["event"].encode())} for row in map(self._event_to_row, events)]
        insert = SqlEventLogStorageTable.insert().returning(SqlEventLogStorageTable.c.id)
        with self._connect() as con:
            # Ids ascend in the order of insertion, though SQLite may return them in another.
            event_ids = sorted(con.execute(insert, rows).scalars())
            self._store_asset_event_tags(con, events, event_ids)
            self._store_asset_event(con, events[-1], event_ids[-1])

    def _event_to_row(self, event: dg.EventLogEntry) -> dict[str, Any]:
        """Omit `logging_tags`, which Dagster never reads, and `step_handle` where it restores it from `node_handle`."""
        if (details := event.dagster_event) and details.step_key == str(details.node_handle):
            event = event._replace(dagster_event=details._replace(logging_tags={}, step_handle=None))
        return super()._event_to_row(event)

    @cached_property
    def _engine(self) -> sqlalchemy.Engine:
        url = sqlalchemy.URL.create("sqlite", database=self.get_db_path())  # type: ignore[no-untyped-call]
        engine = sqlalchemy.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)
        sqlalchemy.event.listen(engine, "connect", _configure_connection)
        return engine

    def _connect(self) -> AbstractContextManager[sqlalchemy.Connection]:  # type: ignore[override]
        return self._engine.begin()

    @cached_property
    def _inspector(self) -> sqlalchemy.Inspector:
        """It caches the schema. Only a migration changes that, and then the process exits."""
        return sqlalchemy.inspect(self._engine)

    def has_table(self, table_name: str) -> bool:
        return self._inspector.has_table(table_name)

    def _has_asset_key_col_on_connection(self, conn: sqlalchemy.Connection, column_name: str) -> bool:
        return any(column["name"] == column_name for column in self._inspector.get_columns("asset_keys"))

    def get_asset_tags_to_index(self, tag_keys: set[str]) -> set[str]:
        """Dagster looks up no other tag of ours by index, and each costs a row for each partition."""
        return tag_keys & {"dagster/data_version"}

    # The stock class watches the database file, which does not change while a connection is open.
    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        return SqlPollingEventWatcher(self)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self._engine.dispose()


def _configure_connection(con: sqlite3.Connection, _pool_entry: object) -> None:
    # With a write-ahead log this cannot corrupt the file. A power failure may lose the last events.
    con.execute("pragma synchronous = normal")
    con.row_factory = _decompress_row


def _decompress_row(_cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> tuple[Any, ...]:
    """Dagster's schema has no binary column, so each `bytes` value is a compressed event."""
    return tuple(zlib.decompress(value).decode() if isinstance(value, bytes) else value for value in row)
