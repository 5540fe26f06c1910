"""`hashgraph report`."""

from pathlib import Path
from typing import Annotated

import typer

from hashgraph_dagster.cli.options import ForceOption, WarehouseOption, open_warehouse
from hashgraph_dagster.cli.output import print_line, print_warning

PSEUDONYMISED_PATH = Path("report-pseudonymised.html")


def report(
    warehouse_path: WarehouseOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help=f"Else report.html in the warehouse, or ./{PSEUDONYMISED_PATH}.", show_default=False
        ),
    ] = None,
    pseudonymise: Annotated[
        bool,
        typer.Option(
            "--pseudonymise", help="Replace accounts by keyed hashes. Leave out posts' texts and ids, and file names."
        ),
    ] = False,
    force: ForceOption = False,
) -> None:
    """Write the findings as one HTML file that works offline."""
    from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
    from hashgraph_dagster.outputs.exports.destination import check_destination, is_report, validate_suffix
    from hashgraph_dagster.outputs.report.publishing import get_report_path, publish_report, render_report
    from hashgraph_dagster.storage.atomic_io import write_text

    warehouse = open_warehouse(warehouse_path)
    path = (out or (PSEUDONYMISED_PATH if pseudonymise else get_report_path(warehouse))).expanduser().resolve()
    if path == get_report_path(warehouse) and not pseudonymise:
        with publish_report(warehouse):
            pass
    else:
        validate_suffix(path, (".html", ".htm"))
        check_destination(snapshot := WarehouseSnapshot(warehouse), path, is_report, force)
        html = render_report(snapshot, pseudonymise)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, html)
    if find_stale_partitions(warehouse):
        print_warning("Some tables are out of date, and so is this report. `hashgraph status` says why.")
    print_line(str(path))
