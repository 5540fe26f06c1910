"""Running an erasure. The suppression list is written first, and every later step can be repeated after a kill."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.ingestion.scanner import InputScanner
from hashgraph_dagster.instance.paths import get_local_home, is_cluster
from hashgraph_dagster.privacy import derived
from hashgraph_dagster.storage.atomic_io import delete_file
from hashgraph_dagster.storage.garbage import QUARANTINE_SUFFIX, collect_garbage, list_unlisted_files
from hashgraph_dagster.storage.integrity import remove_damaged_files
from hashgraph_dagster.storage.locks import lock_table
from hashgraph_dagster.storage.raw import lock_store, open_raw_store
from hashgraph_dagster.storage.raw_manifest import RowKind
from hashgraph_dagster.storage.raw_transaction import RawTransaction
from hashgraph_dagster.storage.row_deletion import delete_suppressed_rows
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.warehouse import DEMO_POSTS, UNFINISHED_FORGET, Warehouse
from hashgraph_dagster.tables import TABLES


def erase_subjects(warehouse: Warehouse, con: DuckDBPyConnection, select: str, sources: Iterable[str]) -> None:
    """Erase the keyed hashes that `select` gives, and `sources`. The next run rebuilds the tables."""
    # A path in the inbox is not suppressed, since a later file may reuse its name.
    sources = [source for source in sources if not Path(source).is_relative_to(warehouse.inbox)]
    remove_damaged_files(warehouse)
    with lock_store(warehouse) as directory:
        suppressions = SuppressionList(warehouse)
        (warehouse.root / UNFINISHED_FORGET).touch()
        suppressions.define_views(con)
        suppressions.add_subjects(con, select, sources, directory)
        _apply_erasure(suppressions, con, directory, may_have_traces=True)


def resume_pending_erasure(warehouse: Warehouse, con: DuckDBPyConnection) -> None:
    """Finish an erasure that was interrupted, or that an ingestion has requested."""
    suppressions = SuppressionList(warehouse)
    if suppressions.pending_marker.exists():
        remove_damaged_files(warehouse)
        with lock_store(warehouse) as directory:
            if suppressions.pending_marker.exists():  # Else another process was still running it.
                _apply_erasure(suppressions, con, directory, may_have_traces=True)


def honour_deletions(warehouse: Warehouse, con: DuckDBPyConnection) -> None:
    """Erase what the deletion notices name, if the setting asks for it."""
    if not (warehouse.load_settings().honour_deletions and open_raw_store(warehouse).get_files(RowKind.DELETIONS)):
        return
    with lock_store(warehouse) as directory:
        suppressions = SuppressionList(warehouse)
        suppressions.define_views(con)
        new = f"(select mark from ({open_raw_store(warehouse).select_rows(RowKind.DELETIONS)}) except from forgotten)"
        if con.sql(f"from {new} limit 1").fetchall():
            was_pending = suppressions.pending_marker.exists()
            suppressions.add_subjects(con, new, (), directory)
            _apply_erasure(suppressions, con, directory, may_have_traces=was_pending)


def _apply_erasure(
    suppressions: SuppressionList, con: DuckDBPyConnection, directory: Path, may_have_traces: bool
) -> None:
    warehouse = suppressions.warehouse
    with ExitStack() as locks:
        for name in TABLES:  # No build may publish what it read before.
            locks.enter_context(lock_table(warehouse, name))
        has_changed = _erase_from_raw_store(suppressions, con, directory)
        # A replaced data file that a stale partition still indexes may have the rows too.
        has_changed |= _remove_from_blocked_authors(warehouse, con) or bool(list_unlisted_files(warehouse))
        if has_changed or may_have_traces:
            fingerprints = derived.drop_stale_partitions(warehouse)
            collect_garbage(warehouse)
            for path in warehouse.raw.glob(f"*/*{QUARANTINE_SUFFIX}"):
                delete_file(path)
            derived.drop_pages(warehouse)
            derived.drop_temp_files(warehouse)
            delete_file(warehouse.root / DEMO_POSTS)
            InputScanner(warehouse, warehouse.load_settings()).save_cache()
            _erase_history(warehouse, fingerprints)
        suppressions.pending_marker.unlink()


def _erase_from_raw_store(suppressions: SuppressionList, con: DuckDBPyConnection, directory: Path) -> bool:
    """Return whether the store had anything to erase, or may have had in a damaged file."""
    suppressions.define_views(con)
    transaction = RawTransaction(suppressions.warehouse, con, directory)
    manifest, record_count = transaction.manifest, len(transaction.manifest.records)
    manifest.records = [record for record in manifest.records if not suppressions.has_source(record.content_hash)]
    has_changed = delete_suppressed_rows(transaction, manifest.records) or len(manifest.records) < record_count
    for file in [file for file in manifest.files if file.id in transaction.damaged_ids]:
        file.id += 1  # Under its old name, a copy from a backup would be accepted with the erased rows in it.
        transaction.damaged_ids.add(file.id)
        has_changed = True
    if has_changed:
        transaction.commit()
    return has_changed


def _remove_from_blocked_authors(warehouse: Warehouse, con: DuckDBPyConnection) -> bool:
    """A forgotten account needs no blocking, and the setting would keep its name."""
    blocked = warehouse.load_settings().blocked_authors
    select = "from unnest(?::varchar[]) as t (name) where keyed_hash(account_subject(name)) in (from forgotten)"
    if erased := {name for (name,) in con.execute(select, [blocked]).fetchall()}:
        warehouse.update_settings({"blocked_authors": [name for name in blocked if name not in erased]})
    return bool(erased)


def _erase_history(warehouse: Warehouse, fingerprints: set[str]) -> None:
    if get_local_home(warehouse).exists() or is_cluster(warehouse):
        from hashgraph_dagster.instance.factory import iter_instances
        from hashgraph_dagster.privacy.run_history import erase_history

        for instance in iter_instances(warehouse):
            erase_history(instance, fingerprints, warehouse.load_settings().watch)
