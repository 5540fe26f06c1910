"""What `run` and `demo` print at the end: the files read, the findings, and suggested commands."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hashgraph_dagster.cli.descriptions import describe_checks, describe_coverage, describe_untested_days
from hashgraph_dagster.cli.output import format_list, print_line, print_warning
from hashgraph_dagster.cli.results import describe_no_hijack
from hashgraph_dagster.engine.accounting import PostCounts, count_posts
from hashgraph_dagster.engine.detector_coverage import has_hijack_results
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.outputs.queries import QueryService
from hashgraph_dagster.outputs.report.publishing import get_report_path
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.raw import open_raw_store
from hashgraph_dagster.storage.raw_manifest import IngestionRecord
from hashgraph_dagster.storage.warehouse import Warehouse, resolve_warehouse_path

MAX_LISTED_FILES, MAX_LISTED_EPISODES = 10, 5
ALL_PAIRS = 10**7
_PAIR = "#{hashtag_a} + #{hashtag_b}"


def print_ingestion_results(warehouse: Warehouse, records: Sequence[IngestionRecord]) -> None:
    """Print what became of the files that were just read. Problems go to standard error."""
    if read := [record for record in records if record.status == "read"]:
        record_count, notice_count, rejected_count, deletion_count, forgotten_count = (
            sum(getattr(record, f"{name}_count") for record in read)
            for name in ("record", "notice", "rejected", "deletion", "forgotten")
        )
        others = [format_count(notice_count, "notice")] * bool(notice_count)
        others += [f"{rejected_count:,} set aside"] * bool(rejected_count)
        of_which = f", of which {' and '.join(others)}" if others else ""
        print_line(f"Read {format_count(len(read), 'file')}: {format_count(record_count, 'record')}{of_which}.")
        if deletion_count:
            not_honoured = (
                "not honoured: their posts count but are never quoted. `--set honour_deletions=true` erases them"
            )
            outcome = "honoured" if warehouse.load_settings().honour_deletions else not_honoured
            print_line(f"{format_count(deletion_count, 'deletion notice')}, {outcome}.")
        if forgotten_count:
            print_line(f"{format_count(forgotten_count, 'forgotten record')} kept out.")
        _print_remaining_posts(warehouse, {record.file for record in read})
    code_pages = [record for record in read if record.encoding and not record.encoding.startswith("utf")]
    _print_files("decoded", [f"{r.path}: as {r.encoding}. If that is wrong: --set encoding=NAME" for r in code_pages])
    _print_files("warning", [f"{record.path}: {record.warning}" for record in read if record.warning])
    for status in ("skipped", "failed"):
        _print_files(status, [f"{r.path}: {r.error_message}" for r in records if r.status == status])
    if paths := [record.path for record in read if record.rejected_count]:
        select = (
            "select distinct * from rejected_records where path in (select unnest($paths)) order by all limit $limit"
        )
        with catalog.open_connection(warehouse) as con:
            for path, line, reason in con.execute(select, {"paths": paths, "limit": MAX_LISTED_FILES}).fetchall():
                print_warning(f"set aside: {path}, line {line}: {reason}")
        print_warning("The table rejected_records lists every record that was set aside.")


def _print_files(label: str, lines: list[str]) -> None:
    for line in lines[:MAX_LISTED_FILES]:
        print_warning(f"{label}: {line}")
    if len(lines) > MAX_LISTED_FILES:
        print_warning(f"{label}: {len(lines) - MAX_LISTED_FILES:,} more files, which the table source_files lists")


def _print_remaining_posts(warehouse: Warehouse, files: set[str]) -> None:
    """Warn of the posts that earlier versions of `files` have and their latest versions lack."""
    post_counts = {
        file: sum(record.post_count - record.superseded_count for version in versions[:-1] for record in version)
        for file, versions in open_raw_store(warehouse).manifest.group_versions().items()
        if file in files
    }
    if paths := sorted(file for file, post_count in post_counts.items() if post_count):
        print_warning(
            f"Kept {format_count(sum(post_counts.values()), 'post')} that only earlier versions of "
            f"{format_list(paths)} had, in case the file was rotated. "
            f"To remove them: hashgraph run --replace {shlex.quote(paths[0])}"
        )


def print_summary(warehouse: Warehouse) -> None:
    snapshot = WarehouseSnapshot(warehouse)
    with QueryService(warehouse, print_warning) as service:
        print_line("\n".join(describe_coverage(service.con)))
        _print_omitted_posts(count_posts(snapshot.raw, service.con))
        pairs = service.query_pairs(None, ALL_PAIRS).fetch_records()
        popular = service.query_trending(include_all=True).fetch_records()
        verdicts = service.query_hijacks(include_all=True).fetch_records() if has_hijack_results(snapshot) else []
        tested_count = service.count_tested_hashtags()
    hijacked = [row for row in verdicts if row["verdict"] == "hijacked"]
    findings = {
        "Lasting pairs": [_PAIR.format_map(row) for row in pairs if row["label"] == "lasting"],
        "Events": [_PAIR.format_map(row) for row in pairs if row["label"] == "event"],
        "Trending": [f"#{row['hashtag']}" for row in popular if row["trending"]],
        "Cyclic": [f"#{row['hashtag']} ({row['period_days']} days)" for row in popular if row["period_days"]],
    }
    print_line()
    for label, items in findings.items():
        if items:
            print_line(f"{label + ':':15}{format_list(items, 3)}")
    if has_hijack_results(snapshot):
        print_line(f"{'Hijacked:':15}{_describe_hijacks(hijacked, tested_count)}")
    for line in describe_untested_days(snapshot):
        print_line(line)
    if warnings := describe_checks(snapshot, is_blocking=False):
        print_warning("\n  ".join(["\nWarnings:", *warnings]))
    root = warehouse.root.relative_to(Path.cwd()) if warehouse.root.is_relative_to(Path.cwd()) else warehouse.root
    warehouse_option = (
        "" if warehouse.root == resolve_warehouse_path(None) else f" --warehouse {shlex.quote(str(root))}"
    )
    hijack_commands = [f"explain {shlex.quote(row['hashtag'])}" for row in hijacked[:1]] or ["hijacks --all"]
    commands = [*hijack_commands * bool(verdicts), "pairs", "trending", "ui"]
    if get_report_path(warehouse).exists():
        print_line(f"\nOpen the report in a browser: {root / get_report_path(warehouse).name}")
    print_line("\n  ".join(["\nNext:", *(f"hashgraph {command}{warehouse_option}" for command in commands)]))


def _describe_hijacks(episodes: list[dict[str, Any]], tested_count: int) -> str:
    if not episodes:
        return describe_no_hijack(tested_count)
    hashtag_count = len({episode["hashtag"] for episode in episodes})
    lines = [
        f"{hashtag_count:,} of {format_count(tested_count, 'hashtag')} tested, "
        f"in {format_count(len(episodes), 'episode')}"
    ]
    for episode in episodes[:MAX_LISTED_EPISODES]:
        days = " to ".join(map(str, sorted({episode["window_start"], episode["window_end"]})))
        lines.append(f"#{episode['hashtag']} ({days}): {episode['kind']}")
    if len(episodes) > MAX_LISTED_EPISODES:
        lines.append(f"and {len(episodes) - MAX_LISTED_EPISODES:,} more, which `hashgraph hijacks` lists")
    return f"\n{'':15}".join(lines)


def _print_omitted_posts(counts: PostCounts) -> None:
    reasons = {
        format_count(counts.duplicate_count, "duplicate"): counts.duplicate_count,
        f"{format_count(counts.excluded_count, 'post')} excluded by the settings": counts.excluded_count,
    }
    if any(reasons.values()):
        print_line(f"Not counted: {', and '.join(reason for reason, count in reasons.items() if count)}.")
    if counts.unaccounted_count:
        print_warning(
            f"warning: {format_count(counts.unaccounted_count, 'post')} unaccounted for: "
            f"of {counts.read_count:,} read, {counts.kept_count:,} are in the tables, "
            f"{counts.duplicate_count:,} are duplicates and {counts.excluded_count:,} are excluded."
        )
