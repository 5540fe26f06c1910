"""Reading the pending input files into the raw store, a batch at a time."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import configure_connection, connect_in_memory, fetch_dicts, load_sql
from hashgraph_dagster.engine.code_version import compute_reader_version
from hashgraph_dagster.engine.progress import Progress, ignore_progress
from hashgraph_dagster.errors import InputFileError, UnrecognizedFormatError
from hashgraph_dagster.ingestion.reader_options import apply_option_change
from hashgraph_dagster.ingestion.readers.entries import InputPart
from hashgraph_dagster.ingestion.readers.file_checks import check_text, describe_suspicious_result
from hashgraph_dagster.ingestion.readers.file_options import infer_file_options
from hashgraph_dagster.ingestion.readers.files import Chunks, InputFile
from hashgraph_dagster.ingestion.readers.staging import Staging
from hashgraph_dagster.ingestion.scanner import (
    InputScanner,
    PendingFile,
    compute_content_hash,
    escape_surrogates,
    get_stat_signature,
)
from hashgraph_dagster.settings import READER_OPTIONS
from hashgraph_dagster.storage import corrections
from hashgraph_dagster.storage.raw import lock_store
from hashgraph_dagster.storage.raw_manifest import IngestionRecord, RawManifest, RowKind
from hashgraph_dagster.storage.raw_transaction import RawTransaction
from hashgraph_dagster.storage.row_deletion import delete_suppressed_rows
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.warehouse import Warehouse

BATCH_BYTES = 1 << 27
EMPTY_SAMPLE = {"texts": [], "tagged_count": 0, "missed_count": 0}  # for a file with no row in `text_samples.sql`

_ROWS = {
    RowKind.POSTS: "from classified_records where outcome = 'post'",
    RowKind.REJECTS: "from classified_records where outcome = 'rejected'",
    # Also while `honour_deletions` is off: they keep deleted text out of reports, and turning it on needs no input.
    RowKind.DELETIONS: "select record_id, keyed_hash(deletes) as mark from classified_records where deletes != ''",
}
_RESTRICTED_POSTS = "select record_id, id from classified_records where restricted"


@contextmanager
def connect_for_ingestion(warehouse: Warehouse) -> Iterator[DuckDBPyConnection]:
    """For a command that changes the raw store outside a run."""
    with warehouse.lock_temp_directory("store-command") as directory, connect_in_memory() as con:
        yield configure_connection(con, warehouse.load_settings().memory_limit, directory)


def read_inputs(
    warehouse: Warehouse,
    con: DuckDBPyConnection,
    named: Sequence[str] = (),
    min_file_age_seconds: float = 0,
    progress: Progress = ignore_progress,
    read_at: str = "",
) -> list[IngestionRecord]:
    """Read the inbox, the watched paths and those `named`, as far as they are new. Return the new records."""
    with lock_store(warehouse) as directory:
        apply_option_change(warehouse, named)
        scanner = InputScanner(warehouse, settings := warehouse.load_settings(), named, min_file_age_seconds)
        pending, read_at = scanner.find_pending_files(), read_at or datetime.now(UTC).isoformat()
        scanner.save_cache()
        opened_counts, records = iter(range(len(pending))), []
        for files in _split_into_batches(pending):
            transaction = RawTransaction(warehouse, con, directory)
            transaction.manifest.options = transaction.manifest.options or settings.get_values(READER_OPTIONS)
            records += _read_batch(
                transaction,
                files,
                directory,
                read_at,
                lambda: progress("reading files", next(opened_counts), len(pending)),
            )
        return records


def replace_earlier_versions(warehouse: Warehouse, con: DuckDBPyConnection, named: Sequence[str]) -> int:
    """Remove all versions of the `named` files but the present one, if that was read. Return how many posts left."""
    with lock_store(warehouse) as directory:
        scanner, transaction = (
            InputScanner(warehouse, warehouse.load_settings(), named),
            RawTransaction(warehouse, con, directory),
        )
        manifest = transaction.manifest
        present = {escape_surrogates(path): scanner.get_content_hash(path) for path in scanner.named_files}
        statuses = {(r.file, r.status) for r in manifest.records if present.get(r.file) == r.content_hash}
        files = {file for file, status in statuses if status == "read" and (file, "failed") not in statuses}
        if replaced := [r for r in manifest.records if r.file in files and r.content_hash != present[r.file]]:
            replaced_ids = {record.id for record in replaced}
            manifest.records = [record for record in manifest.records if record.id not in replaced_ids]
            transaction.commit()
        return sum(record.post_count - record.superseded_count for record in replaced)


def _split_into_batches(files: Sequence[PendingFile]) -> Iterator[list[PendingFile]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        if (size := size + file.size) >= BATCH_BYTES or file is files[-1]:
            yield batch
            batch, size = [], 0


def _read_batch(
    transaction: RawTransaction, files: list[PendingFile], directory: Path, read_at: str, on_open: Callable[[], None]
) -> list[IngestionRecord]:
    con, suppressions = transaction.con, SuppressionList(transaction.warehouse)
    inputs = [
        InputFile(file.path, tuple(file.options["columns"].items()), file.options["encoding"], directory)
        for file in files
    ]
    earlier_versions = transaction.manifest.group_versions()
    with Staging(con) as staging:
        has_rows = staging.stage_chunks(_iter_chunks(inputs, on_open))
        parts = [
            pair
            for file, input_file in zip(files, inputs, strict=True)
            for pair in _create_records(file, input_file, read_at)
        ]
        records = [record for _, record in parts]
        has_rows = has_rows and _classify_records(con, parts)
        restricted_count = _store_rows(transaction, records, suppressions) if has_rows else 0
        _add_records(transaction.manifest, records)
        _supersede_extended_versions(transaction, files)
        corrections.apply_corrections(
            transaction, records, _RESTRICTED_POSTS if restricted_count else corrections.NO_RESTRICTED_POSTS
        )
    # After the corrections and edits, so that a forgotten post still takes its earlier versions with it.
    has_private_text = corrections.apply_edits(transaction) or restricted_count > 0
    if suppressions.has_subjects():
        suppressions.define_views(con)
        has_private_text |= delete_suppressed_rows(transaction, records)
    previous = ((earlier_versions[r.file][-1][0], r) for r in records if r.file in earlier_versions)
    if has_private_text and any(
        (old.options, old.reader_version) != (r.options, r.reader_version) for old, r in previous
    ):
        suppressions.request_erasure()  # Other options or an older reader may have let it through.
    transaction.commit()
    return records


def _iter_chunks(inputs: list[InputFile], on_open: Callable[[], None]) -> Chunks:
    for input_file in inputs:
        on_open()
        yield from input_file.iter_chunks()


def _create_records(
    file: PendingFile, input_file: InputFile, read_at: str
) -> Iterator[tuple[InputPart, IngestionRecord]]:
    # The hash of a file that changed meanwhile is not that of what was read.
    content_hash = file.content_hash if get_stat_signature(file.path) == file.stat_signature else secrets.token_hex(16)
    for part in input_file.parts:
        record = IngestionRecord(
            id=secrets.token_hex(8),
            file=file.recorded_path,
            member=escape_surrogates(part.member),
            version=file.version,
            content_hash=content_hash,
            size=file.size,
            read_at=read_at,
            reader_version=compute_reader_version(),
            options=file.options,
            format=part.format.name if part.format else None,
            encoding=part.encoding,
        )
        if part.error:
            is_skipped = isinstance(part.error, UnrecognizedFormatError) and (part.member or not file.is_explicit)
            record.status = "skipped" if is_skipped else "failed"
            record.error_message = escape_surrogates(str(part.error))
        yield part, record


def _classify_records(con: DuckDBPyConnection, parts: list[tuple[InputPart, IngestionRecord]]) -> bool:
    """Define the view `classified_records` of the usable files' staged rows. Return whether any file is usable."""
    statistics = {row["file"]: row for row in fetch_dicts(con.execute(load_sql("ingestion/file_statistics")))}
    samples = {row["file"]: row for row in fetch_dicts(con.execute(load_sql("ingestion/text_samples")))}
    usable = []
    for part, record in parts:
        try:
            if part.number in statistics and not part.error:
                row = statistics[part.number] | samples.get(part.number, EMPTY_SAMPLE)
                check_text(part, row["texts"], record.options["encoding"])
                inferred = infer_file_options(part, row, record.options["date_order"])
                record.warning = describe_suspicious_result(part, row, inferred["closed_topics"])
                read_at = datetime.fromisoformat(record.read_at)
                usable.append(inferred | {"file": part.number, "record_id": record.id, "read_at": read_at})
        except InputFileError as error:
            record.status, record.error_message = "failed", str(error)
    if usable:
        con.register("files", pa.Table.from_pylist(usable))
        con.execute(f"create or replace temp view classified_records as {load_sql('ingestion/classified_records')}")
    return bool(usable)


def _store_rows(transaction: RawTransaction, records: list[IngestionRecord], suppressions: SuppressionList) -> int:
    """Store `classified_records`, and fill in the counts of `records`. Return the number of restricted posts."""
    by_id, restricted_total = {record.id: record for record in records}, 0
    for counts in fetch_dicts(transaction.con.execute(load_sql("ingestion/record_counts"))):
        record, first_reject = by_id[counts.pop("record_id")], counts.pop("first_reject")
        restricted_total += counts.pop("restricted_count")
        vars(record).update(counts)
        if record.rejected_count == record.record_count:
            record.status, record.error_message = "failed", f"none of its records can be used ({first_reject})"
    kinds = {RowKind.POSTS} | {RowKind.REJECTS for record in records if record.rejected_count}
    if any(record.deletion_count for record in records):
        suppressions.pin_key()
        suppressions.define_macros(transaction.con)
        kinds.add(RowKind.DELETIONS)
    for kind in sorted(kinds):
        rows = f"select record_id as owner, * from ({_ROWS[kind]})"
        for record_id, segment_hashes in transaction.add_rows(kind, rows).items():
            by_id[record_id].segments += segment_hashes
    return restricted_total


def _add_records(manifest: RawManifest, records: list[IngestionRecord]) -> None:
    """Reading a content again replaces its record, but only if that succeeds. A retry replaces any failure."""
    versions = {(record.file, record.content_hash): record.version for record in records}
    files, content_hashes = ({key[index] for key in versions} for index in (0, 1))
    successes = {(record.path, record.content_hash) for record in records if record.status == "read"}
    manifest.records = [
        old
        for old in manifest.records
        if (old.path, old.content_hash) not in successes
        and (old.status == "read" or (old.file not in files and old.content_hash not in content_hashes))
    ]
    for old in manifest.records:
        if (old.file, old.content_hash) in versions:
            old.pending_options = None
    manifest.records += records


def _supersede_extended_versions(transaction: RawTransaction, files: list[PendingFile]) -> None:
    """A file that has only grown replaces its previous version whole, even if it is now read with other options."""
    versions = transaction.manifest.group_versions()
    for file in (file for file in files if len(versions.get(file.recorded_path, ())) > 1):
        *_, (previous, *_), (latest, *_) = versions[file.recorded_path]
        is_candidate = latest.version == file.version and not (previous.member or latest.member)
        if is_candidate and previous.content_hash == compute_content_hash(file.path, previous.size):
            corrections.supersede_record(transaction, previous)
