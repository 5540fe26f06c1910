"""`hashgraph verify`."""

from typing import Annotated

import typer

from hashgraph_dagster.cli.options import WarehouseOption, open_warehouse
from hashgraph_dagster.cli.output import print_line
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.storage.warehouse import Warehouse


def verify(
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild damaged files, from the inputs if need be.")
    ] = False,
    discard_lost: Annotated[
        bool, typer.Option("--discard-lost", help="With --repair, go on without the posts that no input has any more.")
    ] = False,
    warehouse_path: WarehouseOption = None,
) -> None:
    """Check every stored file against its checksum."""
    if discard_lost and not repair:
        raise UsageError("--discard-lost needs --repair.")
    warehouse = open_warehouse(warehouse_path)
    problems = _find_problems(warehouse)
    for problem in problems:
        print_line(problem)
    if problems and repair:
        _repair_files(warehouse, discard_lost)
        problems = _find_problems(warehouse)
    if problems:
        advice = "" if repair else " `hashgraph verify --repair` rebuilds what it can."
        raise HashgraphError(f"Found {format_count(len(problems), 'missing or damaged file')}.{advice}")
    print_line("Every stored file matches its checksum.")


def _find_problems(warehouse: Warehouse) -> list[str]:
    from hashgraph_dagster.outputs.report.publishing import get_report_path, is_report_damaged
    from hashgraph_dagster.storage.integrity import find_damage
    from hashgraph_dagster.storage.raw_manifest import find_outdated_copies
    from hashgraph_dagster.storage.suppression import SuppressionList

    SuppressionList(warehouse).verify_files()
    problems = find_damage(warehouse, use_checksums=True)
    problems |= dict.fromkeys(find_outdated_copies(warehouse), "differs from the other copy")
    if is_report_damaged(warehouse):
        problems[get_report_path(warehouse)] = "missing, or wrong checksum"
    return [f"{path.relative_to(warehouse.root)}: {problem}" for path, problem in sorted(problems.items())]


def _repair_files(warehouse: Warehouse, discard_lost: bool) -> None:
    from hashgraph_dagster.cli.refresh import refresh_warehouse
    from hashgraph_dagster.ingestion.ingest import connect_for_ingestion, read_inputs
    from hashgraph_dagster.storage.integrity import discard_lost_rows, remove_damaged_files

    remove_damaged_files(warehouse, use_checksums=True)
    if discard_lost:
        with connect_for_ingestion(warehouse) as con:
            read_inputs(warehouse, con)
            discard_lost_rows(warehouse, con)
    refresh_warehouse(warehouse, [])
