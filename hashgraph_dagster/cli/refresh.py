"""Bringing a warehouse up to date from a command, also after an erasure."""

from hashgraph_dagster.cli.output import format_list, print_line, print_warning, show_progress
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.storage.warehouse import UNFINISHED_FORGET, Warehouse


def refresh_warehouse(warehouse: Warehouse, paths: list[str], replace: bool = False) -> None:
    """Read `paths` and the watched inputs, build what is out of date, and print the results."""
    from hashgraph_dagster.cli.summary import print_ingestion_results, print_summary
    from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
    from hashgraph_dagster.ingestion.scanner import InputScanner
    from hashgraph_dagster.pipeline.pending import find_pending_work

    known_ids = {record.id for record in WarehouseSnapshot(warehouse).raw.manifest.records}
    if replace:
        _replace_files(warehouse, paths)
    failure = None
    if find_pending_work(warehouse, paths):
        with show_progress() as progress:
            from hashgraph_dagster.cli.processes.launch import launch_refresh

            try:
                launch_refresh(warehouse, paths, progress)
            except HashgraphError as error:
                failure = error
    else:
        print_line("Everything is up to date.")
    raw = WarehouseSnapshot(warehouse).raw
    new_records = [record for record in raw.manifest.records if record.id not in known_ids]
    print_ingestion_results(warehouse, new_records)
    if unread := sorted({record.file for record in raw.records if record.pending_options}):
        print_warning(
            f"warning: still read with the old options, since the input is gone or has changed: {format_list(unread)}"
        )
    if raw.days and (not failure or _lacks_only_hijacks(warehouse)):
        print_summary(warehouse)
    if failure:
        raise failure
    if failed_count := sum(record.status == "failed" for record in new_records):
        raise HashgraphError(f"{format_count(failed_count, 'file')} could not be used.")
    scanner = InputScanner(warehouse, warehouse.load_settings(), paths)
    if suppressed := scanner.find_suppressed_files():
        print_warning(f"kept out, since `hashgraph forget --source` removed them: {format_list(suppressed)}")
    if paths and not scanner.has_named_posts():
        raise HashgraphError(f"There are no posts in {format_list(paths)}.")


def _replace_files(warehouse: Warehouse, paths: list[str]) -> None:
    from hashgraph_dagster.ingestion.ingest import connect_for_ingestion, read_inputs, replace_earlier_versions

    with connect_for_ingestion(warehouse) as con:
        with show_progress() as progress:
            read_inputs(warehouse, con, paths, progress=progress)
        removed_count = replace_earlier_versions(warehouse, con, paths)
        print_line(f"Removed {format_count(removed_count, 'post')} that only earlier versions had.")


def _lacks_only_hijacks(warehouse: Warehouse) -> bool:
    """Return whether the summary's other findings are current, as after a run without the embedding model."""
    from hashgraph_dagster.engine.detector_coverage import find_untested_days
    from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
    from hashgraph_dagster.engine.staleness_cache import get_warehouse_state

    snapshot, (stale_tables, damaged_paths) = WarehouseSnapshot(warehouse), get_warehouse_state(warehouse)
    names = ("pair_variance", "trending_hashtags")
    is_current = all(snapshot.get_manifest(name).published and name not in stale_tables for name in names)
    return is_current and not damaged_paths and bool(find_untested_days(snapshot))


def finish_pending_erasure(warehouse: Warehouse) -> None:
    """A killed erasure leaves tables with missing days, which no command may read."""
    from hashgraph_dagster.ingestion.ingest import connect_for_ingestion
    from hashgraph_dagster.privacy import erasure
    from hashgraph_dagster.storage.suppression import SuppressionList

    print_warning("Finishing an earlier erasure first.")
    with connect_for_ingestion(warehouse) as con:
        if SuppressionList(warehouse).is_unfinished:  # Else another process was still running it.
            erasure.resume_pending_erasure(warehouse, con)
            try:
                rebuild_after_erasure(warehouse)
            except HashgraphError as error:  # This command may be the one that repairs it.
                print_warning(f"warning: {error}")


def rebuild_after_erasure(warehouse: Warehouse) -> None:
    from hashgraph_dagster.cli.processes.launch import launch_refresh
    from hashgraph_dagster.engine.snapshot import find_stale_partitions

    try:
        with show_progress() as progress:
            launch_refresh(warehouse, progress=progress)
    except HashgraphError as error:
        raise HashgraphError(f"It is erased, but the run that rebuilds the tables failed: {error}") from None
    finally:
        if all(stale.has_failed for stale in find_stale_partitions(warehouse)):
            (warehouse.root / UNFINISHED_FORGET).unlink(missing_ok=True)
