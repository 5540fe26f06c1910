"""Removing what the suppression list names from the raw store."""

from collections.abc import Collection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.storage.raw_manifest import IngestionRecord, RowKind
from hashgraph_dagster.storage.raw_transaction import RawTransaction


def select_suppressed_rows(kind: RowKind, rows: str) -> str:
    """Select those of `rows` that match the view `forgotten`."""
    return f"with raw_rows as not materialized ({rows}) from ({load_sql(f'erasure/forgotten_{kind}')})"


def delete_suppressed_rows(transaction: RawTransaction, records: Collection[IngestionRecord]) -> bool:
    """Return whether `records` had suppressed rows. The connection needs `SuppressionList.define_views`."""
    has_changed = False
    for kind, on_removal in ((RowKind.POSTS, _count_erased_posts), (RowKind.REJECTS, _count_erased_rejects)):
        rows = transaction.select_segments(kind, transaction.get_segment_hashes(kind, records))
        select = f"select '' as scope, segment_hash, file_row_number from ({select_suppressed_rows(kind, rows)})"
        has_changed |= transaction.change_rows(kind, select, on_removal)
    for record in (record for record in records if record.error_message):
        if transaction.con.execute(load_sql("erasure/quotes_forgotten"), [record.error_message]).fetchall():
            record.error_message = "it cannot be used, for a reason that would quote a forgotten account"
            has_changed = True
    return has_changed


def _count_erased_posts(record: IngestionRecord, row_count: int) -> None:
    record.post_count -= row_count
    record.forgotten_count += row_count


def _count_erased_rejects(record: IngestionRecord, row_count: int) -> None:
    record.rejected_count -= row_count
    record.forgotten_count += row_count
    record.error_message = record.error_message and "none of its records can be used"
