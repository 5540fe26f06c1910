"""Changing the raw store. New data files wait in a temporary directory, and one new manifest commits them all.

A commit deletes nothing, since published partitions may still index the replaced files: see `garbage.py`.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import write_partitions
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.atomic_io import compute_checksum, publish_path, sync_path
from hashgraph_dagster.storage.raw import (
    CONTENT_COLUMNS,
    find_damaged_files,
    get_file_path,
    get_stored_columns,
    select_rows,
)
from hashgraph_dagster.storage.raw_manifest import (
    DataFile,
    IngestionRecord,
    RowKind,
    Segment,
    parse_manifest,
    read_manifest_bytes,
    write_manifest,
)
from hashgraph_dagster.storage.warehouse import Warehouse

ALL_RECORDS = ""  # the `scope` of a change that applies to every record with the segment

_POST_STATISTICS = """count_if(edited_at is not null or replaced_ids is not null), bool_or(not zoned),
    epoch(min(time) filter (where zoned)), epoch(max(time) filter (where zoned))"""
_ENCODED_POST_COLUMNS = {
    "author_name": "if(author_name = author_id, '', author_name)",
    # The `post_id` that it has unless its time is local to a zone other than UTC.
    "content_id": "if(id is null, content_id(author_id, time, text), null)",
}


class RawTransaction:
    """The caller holds `lock_store`, whose temporary directory is `directory`. `con` needs `prepare`."""

    def __init__(self, warehouse: Warehouse, con: DuckDBPyConnection, directory: Path) -> None:
        self.warehouse, self.con, self._directory = warehouse, con, directory
        self.manifest = parse_manifest(read_manifest_bytes(warehouse))
        self.segment_files = {segment_hash: file for file in self.manifest.files for segment_hash in file.segments}
        self.damaged_ids = {file.id for file in find_damaged_files(warehouse, self.manifest.files)}
        self.staged_paths: dict[int, Path] = {}  # by file id

    def is_readable(self, segment_hash: str) -> bool:
        return segment_hash in self.segment_files and self.segment_files[segment_hash].id not in self.damaged_ids

    def get_segment(self, segment_hash: str) -> Segment:
        return self.segment_files[segment_hash].segments[segment_hash]

    def get_segment_hashes(self, kind: RowKind, records: Iterable[IngestionRecord] | None = None) -> set[str]:
        """Return the segments of `kind` in `records`, by default in all."""
        records = self.manifest.records if records is None else records
        return {hash_ for record in records for hash_ in record.segments if self.segment_files[hash_].kind == kind}

    def select_segments(self, kind: RowKind, segment_hashes: Iterable[str]) -> str:
        """Select the rows of the readable ones of `segment_hashes`."""
        readable = list(filter(self.is_readable, segment_hashes))
        files = {self.segment_files[segment_hash].id: self.segment_files[segment_hash] for segment_hash in readable}
        rows = select_rows(kind, map(self._get_path, files.values()), sum(file.row_count for file in files.values()))
        return f"from ({rows}) where segment_hash in (select unnest(string_split('{' '.join(readable)}', ' ')))"

    def add_rows(self, kind: RowKind, select: str) -> dict[str, list[str]]:
        """Store the rows of `select` as segments, unless equal ones are stored. Return the segments of each `owner`."""
        is_posts = kind is RowKind.POSTS
        rows = f"select *, {'time' if is_posts else 'null'}::date as partition_date from ({select})"
        content = f"sum(hash(hash({', '.join(CONTENT_COLUMNS[kind])})))"
        tallies = self.con.execute(f"""
            select owner, partition_date::varchar, left(md5(concat_ws(' ', '{kind}', count(*), {content})), 20),
                count(*), {_POST_STATISTICS if is_posts else "0, false"}
            from ({rows}) group by owner, partition_date order by all""").fetchall()
        owned: defaultdict[str, list[str]] = defaultdict(list)
        files: dict[str | None, DataFile] = {}
        new_segments = []
        for owner, partition_date, segment_hash, row_count, edit_count, has_local_times, *instants in tallies:
            owned[owner].append(segment_hash)
            if not self.is_readable(segment_hash):
                file = files.get(partition_date) or files.setdefault(partition_date, _create_file(kind, partition_date))
                segment = Segment(row_count, edit_count, has_local_times, tuple(filter(None, instants)))
                self._assign_segment(segment_hash, segment, file)
                new_segments.append((owner, partition_date, segment_hash, file.id))
        if new_segments:
            self.register_rows("new_segments", "owner, segment_date, segment_hash, file_id", new_segments)
            self._write_files(
                kind,
                files.values(),
                f"""select added.*, new_segments.segment_hash, new_segments.file_id from ({rows}) as added
                join new_segments on added.owner = new_segments.owner
                    and added.partition_date is not distinct from new_segments.segment_date::date""",
            )
        return owned

    def change_rows(
        self,
        kind: RowKind,
        select: str,
        on_removal: Callable[[IngestionRecord, int], None],
        scopes: Mapping[str, Collection[IngestionRecord]] | None = None,
        replaced_columns: Collection[str] = (),
    ) -> bool:
        """Remove the rows that `select` names by `scope`, `segment_hash` and `file_row_number`. Return if it names any.

        A row leaves the records in `scopes[scope]`, and `on_removal` gets each with the number of rows that it lost.
        A row that `select` marks with `is_replaced` stays, with the values that it gives for `replaced_columns`.
        """
        self.con.execute(f"create or replace temp table changed_rows as {select}")
        changed = set(self.con.execute("select distinct scope, segment_hash from changed_rows").fetchall())
        if not changed:
            return False
        segment_hashes = {segment_hash for _, segment_hash in changed}
        self._verify_checksums(segment_hashes)
        columns = [
            f"if(change.is_replaced, change.{name}, stored.{name}) as {name}"
            if name in replaced_columns
            else f"stored.{name}"
            for name in get_stored_columns(kind)
            if name not in ("file_id", "segment_hash")
        ]
        remainders = self.add_rows(
            kind,
            f"""select part.scope || part.segment_hash as owner, {", ".join(columns)}
            from ({self.select_segments(kind, segment_hashes)}) as stored
            join (select distinct scope, segment_hash from changed_rows) as part using (segment_hash)
            left join changed_rows as change using (scope, segment_hash, file_row_number)
            where change.scope is null or {"change.is_replaced" if replaced_columns else "false"}""",
        )
        for scope, records in (scopes or {ALL_RECORDS: self.manifest.records}).items():
            for record in records:
                if old := [segment_hash for segment_hash in record.segments if (scope, segment_hash) in changed]:
                    new = [remainder for segment_hash in old for remainder in remainders[scope + segment_hash]]
                    record.segments = [hash_ for hash_ in record.segments if hash_ not in old] + new
                    on_removal(record, self.count_rows(old) - self.count_rows(new))
        return True

    def count_rows(self, segment_hashes: Iterable[str]) -> int:
        return sum(self.get_segment(segment_hash).row_count for segment_hash in segment_hashes)

    def register_rows(self, name: str, column_names: str, rows: Collection[tuple[object, ...]]) -> None:
        """Make `rows`, of which there is at least one, available to SQL as the view `name`."""
        columns = [pa.array(values) for values in zip(*rows, strict=True)]
        self.con.register(name, pa.table(columns, names=column_names.split(", ")))

    def commit(self) -> None:
        used = {segment_hash for record in self.manifest.records for segment_hash in record.segments}
        for file in self.manifest.files:
            file.segments = {hash_: segment for hash_, segment in file.segments.items() if hash_ in used}
        for kind in RowKind:
            self._compact_files(kind)
        self.manifest.files = [file for file in self.manifest.files if file.segments]
        if staged := [file for file in self.manifest.files if file.id in self.staged_paths]:
            if not read_manifest_bytes(self.warehouse):  # Data files without any manifest would mean its loss.
                write_manifest(self.warehouse, parse_manifest(b""))
            for file in staged:
                (self.warehouse.raw / file.kind).mkdir(parents=True, exist_ok=True)
                publish_path(self.staged_paths.pop(file.id), get_file_path(self.warehouse, file))
            for directory in {*(self.warehouse.raw / file.kind for file in staged), self.warehouse.raw}:
                sync_path(directory)
        write_manifest(self.warehouse, self.manifest)

    def _compact_files(self, kind: RowKind) -> None:
        """Copy the segments that are still used out of each file that also has other rows."""
        segment_hashes = [
            segment_hash
            for file in self.manifest.files
            if file.kind == kind and file.id not in self.damaged_ids and self.count_rows(file.segments) < file.row_count
            for segment_hash in file.segments
        ]
        if not segment_hashes:
            return
        self._verify_checksums(segment_hashes)
        rows, files = self.select_segments(kind, segment_hashes), {}
        sources = [(hash_, self.segment_files[hash_]) for hash_ in segment_hashes]
        for segment_hash, source in sources:
            if source.partition_date not in files:
                files[source.partition_date] = _create_file(kind, source.partition_date)
            self._assign_segment(segment_hash, source.segments[segment_hash], files[source.partition_date])
        moves = [(hash_, source.id, self.segment_files[hash_].id) for hash_, source in sources]
        self.register_rows("moves", "segment_hash, file_id, new_file_id", moves)
        moved = f"select * replace (new_file_id as file_id) from ({rows}) join moves using (segment_hash, file_id)"
        self._write_files(kind, files.values(), moved)

    def _assign_segment(self, segment_hash: str, segment: Segment, file: DataFile) -> None:
        if previous := self.segment_files.get(segment_hash):
            del previous.segments[segment_hash]
        self.segment_files[segment_hash], file.segments[segment_hash] = file, segment
        file.row_count += segment.row_count

    def _write_files(self, kind: RowKind, files: Collection[DataFile], select: str) -> None:
        encoded = _ENCODED_POST_COLUMNS if kind is RowKind.POSTS else {}
        columns = [
            f"({encoded.get(name, name)})::{type_} as {name}" for name, type_ in get_stored_columns(kind).items()
        ]
        paths = write_partitions(
            self.con,
            f"select {', '.join(columns)} from ({select})",
            self._directory / secrets.token_hex(8),
            "file_id",
            [str(file.id) for file in files],
            row_count=max(file.row_count for file in files),
        )
        for file in files:
            path = self.staged_paths[file.id] = paths[str(file.id)]
            file.size, file.checksum = path.stat().st_size, compute_checksum(path)
            self.manifest.files.append(file)

    def _verify_checksums(self, segment_hashes: Iterable[str]) -> None:
        """A copy of damaged rows would get a valid checksum."""
        for file in {self.segment_files[hash_].id: self.segment_files[hash_] for hash_ in segment_hashes}.values():
            if file.id not in self.staged_paths and compute_checksum(path := self._get_path(file)) != file.checksum:
                raise HashgraphError(f"{path} does not match its checksum. Run `hashgraph verify --repair`.")

    def _get_path(self, file: DataFile) -> Path:
        return self.staged_paths.get(file.id) or get_file_path(self.warehouse, file)


def _create_file(kind: RowKind, partition_date: str | None) -> DataFile:
    """Ids ascend with `partition_date`, so that a join on them skips the files of other dates by their statistics."""
    ordinal = date.fromisoformat(partition_date).toordinal() - date(1999, 1, 1).toordinal() if partition_date else 0
    return DataFile(kind, ordinal << 48 | secrets.randbits(48), partition_date, 0, "", 0, {})
