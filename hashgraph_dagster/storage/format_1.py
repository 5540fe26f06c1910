"""Converting a raw store of format version 1.

It had a directory for each batch of inputs: `readings.json`, with a *piece* for each input and date, and the rows in
`posts/filed_under=<date>/`, `rejected.parquet` and `deletions.parquet`. It kept the rows of a file that was read again.
"""

import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hashgraph_dagster.database import read_parquet
from hashgraph_dagster.storage.atomic_io import read_cache, read_json
from hashgraph_dagster.storage.raw_manifest import DataFile, IngestionRecord, RowKind, Segment
from hashgraph_dagster.storage.raw_transaction import RawTransaction

Reading = dict[str, Any]

COUNT_FIELDS = {
    **{"posts": "post_count", "notices": "notice_count", "rejected": "rejected_count"},
    **{"deletions": "deletion_count", "forgotten": "forgotten_count"},
}


def convert_raw_store(root: Path, transaction: RawTransaction) -> None:
    """Add what the warehouse at `root` has read to `transaction`. The rows of damaged files are recorded as lost."""
    # An interrupted erasure has left the successors of some batches in `forgotten/editions`.
    batches = {path.stem: path for path in [*root.glob("raw/[0-9]*"), *root.glob("forgotten/editions/*")]}
    history = [reading for name in sorted(batches) for reading in read_json(batches[name] / "readings.json", None)]
    readings = _drop_replaced_readings(history)
    piece_hashes = {piece["content"] for reading in readings for piece in reading["pieces"]}
    holders = {
        piece["content"]: (reading["id"], piece["filed_under"])
        for reading in reversed(history)
        for piece in reading["pieces"]
        if piece["stored"] and piece["content"] in piece_hashes
    }
    segments: dict[str, list[str]] = {}
    for batch in batches.values():
        posts = "reading || filed_under as owner, null::timestamp as edited_at, null::varchar[] as replaced_ids"
        segments |= _add_files(transaction, RowKind.POSTS, batch.glob("posts/*/*.parquet"), posts)
        for kind, name in ((RowKind.REJECTS, "rejected.parquet"), (RowKind.DELETIONS, "deletions.parquet")):
            segments |= _add_files(transaction, kind, batch.glob(name), f"reading || '{kind}' as owner")
    sizes = {content: signature[0] for signature, content in read_cache(root / "seen-files.json", {}).values()}
    versions = {_get_batch(reading): number for number, reading in enumerate(history, 1)}
    for reading in readings:
        record = _convert_reading(reading, versions[_get_batch(reading)], sizes.get(reading["content"], 0))
        for piece in reading["pieces"]:
            instants = tuple(filter(None, (piece["first_instant"], piece["last_instant"])))
            expected = Segment(piece["posts"], 0, piece["has_local_times"], instants)
            found = segments.get("".join(holders.get(piece["content"], ())), [])
            record.segments += _fill_segments(transaction, found, expected, RowKind.POSTS, piece["filed_under"])
        for kind, row_count in ((RowKind.REJECTS, record.rejected_count), (RowKind.DELETIONS, record.deletion_count)):
            found = segments.get(reading["id"] + kind, [])
            record.segments += _fill_segments(transaction, found, Segment(row_count), kind, None)
        transaction.manifest.records.append(record)


def has_parquet_footer(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return file.read() == b"PAR1" and file.tell() > 8


def _get_batch(reading: Reading) -> str:
    return str(reading["id"].partition("/")[0])


def _get_file(reading: Reading) -> str:
    return str(reading["path"].removesuffix(reading["member"]))


def _drop_replaced_readings(history: list[Reading]) -> list[Reading]:
    """A successful record replaces earlier ones of the same content, and any later record replaces a failed one."""
    kept: dict[tuple[str, str], Reading] = {}
    for reading in history:
        earlier = kept.get(key := (reading["content"], reading["member"]))
        if earlier is None or reading["status"] == "read" or earlier["status"] != "read":
            kept[key] = reading
    last_batches = {_get_file(reading): _get_batch(reading) for reading in history}
    return [r for r in kept.values() if r["status"] == "read" or last_batches[_get_file(r)] == _get_batch(r)]


def _add_files(transaction: RawTransaction, kind: RowKind, paths: Iterable[Path], columns: str) -> dict[str, list[str]]:
    intact = list(filter(has_parquet_footer, paths))
    return transaction.add_rows(kind, f"select *, {columns} from {read_parquet(intact)}") if intact else {}


def _convert_reading(reading: Reading, version: int, size: int) -> IngestionRecord:
    return IngestionRecord(
        id=secrets.token_hex(8),
        file=_get_file(reading),
        version=version,
        content_hash=reading["content"],
        size=size,
        reader_version=reading["code"],
        error_message=reading["problem"],
        **{name: reading[name] for name in ("member", "read_at", "options", "format", "status")},
        **{new_name: reading[name] for name, new_name in COUNT_FIELDS.items()},
    )


def _fill_segments(
    transaction: RawTransaction, found: list[str], expected: Segment, kind: RowKind, partition_date: str | None
) -> list[str]:
    """Return `found`, with a segment in a file that does not exist for the rows that it lacks of `expected`."""
    if (lost_count := expected.row_count - transaction.count_rows(found)) <= 0:
        return found
    segment_hash, segment = secrets.token_hex(10), Segment(lost_count, 0, expected.has_local_times, expected.instants)
    file = DataFile(kind, secrets.randbits(48), partition_date, 0, "", lost_count, {segment_hash: segment})
    transaction.manifest.files.append(file)
    transaction.segment_files[segment_hash] = file
    transaction.damaged_ids.add(file.id)
    return [*found, segment_hash]
