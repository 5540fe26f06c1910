"""`hashgraph status`."""

from hashgraph_dagster.cli.options import FormatOption, WarehouseOption, open_warehouse
from hashgraph_dagster.cli.output import RowFormat, format_json, format_list, print_line, print_rows
from hashgraph_dagster.outputs.plurals import format_count

# The attribute of an ingestion record that each column shows.
FILE_COLUMNS = {
    **{"path": "path", "format": "format", "status": "status", "records": "record_count", "posts": "post_count"},
    **{"notices": "notice_count", "rejected": "rejected_count", "problem": "error_message"},
}
MAX_LISTED_FILES = 20


def status(warehouse_path: WarehouseOption = None, row_format: FormatOption = RowFormat.TABLE) -> None:
    """Days covered, gaps, what is out of date, failed checks, and what became of each file's records."""
    from hashgraph_dagster.cli.descriptions import (
        describe_checks,
        describe_coverage,
        describe_outages,
        describe_stale,
        describe_untested_days,
    )
    from hashgraph_dagster.database import connect_in_memory, fetch_dicts
    from hashgraph_dagster.engine.detector_coverage import find_untested_days
    from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
    from hashgraph_dagster.ingestion.scanner import InputScanner
    from hashgraph_dagster.storage.integrity import find_damage

    snapshot = WarehouseSnapshot(open_warehouse(warehouse_path))
    records = sorted(snapshot.raw.records, key=lambda r: (r.status == "read", not r.rejected_count, r.path))
    files = [[getattr(record, name) for name in FILE_COLUMNS.values()] for record in records]
    pending_paths = list(InputScanner(snapshot.warehouse, snapshot.settings).find_changed_files())
    sections = {
        "damaged_files": [f"{path}: {problem}" for path, problem in find_damage(snapshot.warehouse).items()],
        "out_of_date": describe_stale(snapshot.warehouse, snapshot.settings),
        "failed_checks": describe_checks(snapshot, is_blocking=True),
        "warnings": describe_checks(snapshot, is_blocking=False),
    }
    with connect_in_memory() as con:  # Not the catalog, whose views fail on a damaged file.
        con.execute(f"create view days as {snapshot.select_partitions('days')}")
        coverage = describe_coverage(con) + describe_outages(snapshot) + describe_untested_days(snapshot)
        days = fetch_dicts(con.execute("from days order by day"))
    if row_format is RowFormat.JSON:
        file_records = [dict(zip(FILE_COLUMNS, values, strict=True)) for values in files]
        state = {"synthetic": snapshot.warehouse.is_demo, "days": days, "untested_days": find_untested_days(snapshot)}
        print_line(format_json(state | {"waiting": pending_paths, **sections, "files": file_records}))
        return
    if row_format is RowFormat.CSV:
        print_rows(list(FILE_COLUMNS), files, row_format)
        return
    print_line(
        "\n".join([f"{snapshot.warehouse.root}{' (synthetic demo)' if snapshot.warehouse.is_demo else ''}", *coverage])
    )
    if pending_paths:
        print_line(f"\n{format_count(len(pending_paths), 'file')} waiting to be read: {format_list(pending_paths)}")
    for name, lines in sections.items():
        if lines:
            print_line("\n  ".join([f"\n{name.replace('_', ' ').capitalize()}:", *lines]))
    needs_run = pending_paths or sections["out_of_date"] or sections["damaged_files"]
    print_line("\n`hashgraph run` brings it up to date.\n" if needs_run else "\nUp to date.\n")
    print_rows(list(FILE_COLUMNS), files[:MAX_LISTED_FILES], row_format)
    if len(files) > MAX_LISTED_FILES:
        print_line(f"and {len(files) - MAX_LISTED_FILES:,} more files: --format csv lists all.")
