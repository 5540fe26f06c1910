"""Finding all that must be erased with what the user names. This changes nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.ingestion.readers.discovery import find_files, make_absolute
from hashgraph_dagster.ingestion.scanner import compute_content_hash
from hashgraph_dagster.storage.raw import RawStore, open_raw_store
from hashgraph_dagster.storage.raw_manifest import IngestionRecord, RowKind
from hashgraph_dagster.storage.row_deletion import select_suppressed_rows
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.views import index_raw_store
from hashgraph_dagster.storage.warehouse import Warehouse

PLANNED_HASHES = "from planned_hashes"
MAX_LISTED_CHOICES = 10


@dataclass(frozen=True)
class ErasurePlan:
    accounts: list[str]  # each id and handle
    shared_handles: list[str]  # not erased, since another account has had them too
    matching_file_names: list[str]  # input files that are named after an account, and stay
    post_count: int  # with the reposts
    rejected_count: int
    sources: set[str]  # paths and content hashes
    records: list[IngestionRecord]  # of those sources


def plan_erasure(
    warehouse: Warehouse, con: DuckDBPyConnection, authors: Sequence[str], posts: Sequence[str], sources: Sequence[str]
) -> ErasurePlan:
    """`PLANNED_HASHES` then selects the keyed hashes of `authors` and `posts` on `con`."""
    raw = open_raw_store(warehouse, warehouse.load_settings().timezone)
    SuppressionList(warehouse).define_views(con)
    con.execute(f"create or replace temp view raw_posts as {index_raw_store(con, raw)}")
    rows = con.execute(load_sql("erasure/named_accounts"), {"names": authors}).fetchall() if authors else []
    accounts, shared = ([subject for subject, is_shared in sorted(rows) if is_shared == flag] for flag in (False, True))
    con.execute("create or replace temp table accounts as select unnest(?::varchar[]) as subject", [accounts])
    con.execute(f"create or replace temp table named_posts as {load_sql('erasure/named_posts')}", {"ids": posts})
    _refuse_ambiguous_ids(con)
    con.execute(
        f"""create or replace temp table planned_hashes as select keyed_hash(subject) as mark from (
            from accounts union ({load_sql("erasure/post_subjects")}) union select post_subject(unnest(?::varchar[])))
        where subject is not null""",
        [posts],
    )
    counts = _count_matching_rows(con, raw) if authors or posts else (0, 0)
    all_sources, records = _resolve_sources(raw, sources)
    names, shared_names = ([subject.removeprefix("account ") for subject in group] for group in (accounts, shared))
    file_names = _find_files_named_after(names, {record.file for record in raw.manifest.records} - all_sources)
    return ErasurePlan(names, shared_names, file_names, *counts, all_sources, records)


def _find_files_named_after(accounts: list[str], files: set[str]) -> list[str]:
    word = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, accounts))})(?![a-z0-9])")
    return sorted(file for file in files if accounts and word.search(Path(file).name.lower()))


def _refuse_ambiguous_ids(con: DuckDBPyConnection) -> None:
    choices = "list(distinct identity || ' (' || author_id || ', ' || day || ')')"
    select = (
        f"select typed_id, {choices} from named_posts group by typed_id having count(distinct identity) > 1 limit 1"
    )
    for typed_id, matches in con.sql(select).fetchall():
        choice_lines = "".join(f"\n  {choice}" for choice in sorted(matches)[:MAX_LISTED_CHOICES])
        raise UsageError(
            f"{len(matches):,} different posts have the id {typed_id}. Name one by its full id:{choice_lines}"
        )


def _count_matching_rows(con: DuckDBPyConnection, raw: RawStore) -> tuple[int, int]:
    con.execute(f"create or replace temp view forgotten as {PLANNED_HASHES}")
    posts, rejects = (select_suppressed_rows(kind, raw.select_rows(kind)) for kind in (RowKind.POSTS, RowKind.REJECTS))
    [counts] = con.sql(f"select (select count(distinct identity) from ({posts})), count(*) from ({rejects})").fetchall()
    return counts[0], counts[1]


def _resolve_sources(raw: RawStore, sources: Sequence[str]) -> tuple[set[str], list[IngestionRecord]]:
    """A file may since have been moved, changed or deleted, so both its path and its content count."""
    resolved: set[str] = set()
    for source in sources:
        pattern, directory = make_absolute(source), Path(source).expanduser().resolve()
        files = {path: compute_content_hash(path) for path in find_files([pattern])}
        ingested = [
            r for r in raw.manifest.records if Path(r.file).is_relative_to(directory) or fnmatchcase(r.file, pattern)
        ]
        if not files and not ingested:
            raise UsageError(f"No file {source!r} exists or was read. `hashgraph status` lists those that were.")
        resolved |= {pattern, *files, *files.values(), *(record.content_hash for record in ingested)}
    records = [record for record in raw.manifest.records if record.content_hash in resolved]
    return resolved | {record.file for record in records}, records
