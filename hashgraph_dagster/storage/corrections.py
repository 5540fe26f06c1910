"""Removing the posts that a newer version of their file, or their author's edit, has replaced."""

from collections.abc import Collection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.storage.raw import get_adjacent_dates
from hashgraph_dagster.storage.raw_manifest import IngestionRecord, RowKind
from hashgraph_dagster.storage.raw_transaction import RawTransaction

Version = list[IngestionRecord]  # the members of one version of a file

NO_RESTRICTED_POSTS = "select '' as record_id, '' as id limit 0"


def supersede_record(transaction: RawTransaction, record: IngestionRecord) -> None:
    """Remove the posts and deletion notices of a file that a newer version only extends."""
    rejects = transaction.get_segment_hashes(RowKind.REJECTS, [record])
    record.segments, record.superseded_count = sorted(rejects), record.post_count


def apply_corrections(
    transaction: RawTransaction, added: Collection[IngestionRecord], restricted_posts: str = NO_RESTRICTED_POSTS
) -> None:
    """Remove the posts that a later version of the same file has too, where either version is among `added`.

    `restricted_posts` selects the `record_id` and `id` of the posts that `added` has only as notices.
    """
    added_ids, added_files = {record.id for record in added}, {record.file for record in added}
    scopes: dict[str, Version] = {}
    compared, newer_records = set(), set()
    for file, versions in transaction.manifest.group_versions().items():
        for index, older in enumerate(versions[:-1] if file in added_files else ()):
            later = versions[index + 1 :] if any(record.segments for record in older) else []
            for newer in (newer for newer in later if added_ids.intersection(r.id for r in older + newer)):
                older_hashes, newer_hashes = _choose_segments(transaction, older, newer, newer is later[0])
                if older_hashes:
                    scope, is_reparsed = older[0].id, older[0].options != newer[0].options
                    scopes[scope] = older
                    compared |= {(scope, hash_, False, is_reparsed) for hash_ in older_hashes}
                    compared |= {(scope, hash_, True, is_reparsed) for hash_ in newer_hashes}
                    newer_records |= {(scope, record.id) for record in newer}
    if not compared:
        return
    transaction.register_rows("compared_segments", "scope, segment_hash, is_newer, is_reparsed", compared)
    transaction.register_rows("newer_records", "scope, record_id", newer_records)
    rows = transaction.select_segments(RowKind.POSTS, {segment_hash for _, segment_hash, *_ in compared})
    select = f"""
        with compared_posts as (
            from ({rows}) join compared_segments using (segment_hash)
            union all by name
            select scope, id, true as platform_id, true as is_newer
            from ({restricted_posts}) join newer_records using (record_id)
        )
        from ({load_sql("store/corrected_posts")})"""
    transaction.change_rows(RowKind.POSTS, select, _count_superseded, scopes)


def apply_edits(transaction: RawTransaction) -> bool:
    """Keep only the latest text of each edited post, within a day of the staged posts. Return whether any changed."""
    files = transaction.manifest.files
    dates = get_adjacent_dates(f.partition_date for f in files if f.partition_date and f.id in transaction.staged_paths)
    segment_hashes = [
        segment_hash
        for segment_hash in transaction.get_segment_hashes(RowKind.POSTS)
        if transaction.segment_files[segment_hash].partition_date in dates
    ]
    if not any(transaction.get_segment(segment_hash).edit_count for segment_hash in segment_hashes):
        return False
    rows = transaction.select_segments(RowKind.POSTS, segment_hashes)
    select = f"with raw_rows as not materialized ({rows}) from ({load_sql('store/edited_posts')})"
    return transaction.change_rows(RowKind.POSTS, select, _count_superseded, None, ("text", "marked_hashtags"))


def _choose_segments(
    transaction: RawTransaction, older: Version, newer: Version, is_adjacent: bool
) -> tuple[set[str], set[str]]:
    """Supersede the segments that both versions have, and return those of each whose rows must be compared.

    Only adjacent versions are compared across dates, so that a file that is rotated daily costs one day's work.
    """
    older_hashes, newer_hashes = (transaction.get_segment_hashes(RowKind.POSTS, version) for version in (older, newer))
    for record in older:
        _count_superseded(record, transaction.count_rows(newer_hashes.intersection(record.segments)))
        record.segments = [segment_hash for segment_hash in record.segments if segment_hash not in newer_hashes]
    older_hashes, newer_hashes = older_hashes - newer_hashes, newer_hashes - older_hashes
    if is_adjacent:
        return older_hashes, newer_hashes
    dates = {transaction.segment_files[segment_hash].partition_date for segment_hash in newer_hashes}
    return {hash_ for hash_ in older_hashes if transaction.segment_files[hash_].partition_date in dates}, newer_hashes


def _count_superseded(record: IngestionRecord, row_count: int) -> None:
    record.superseded_count += row_count
