"""`hashgraph export`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hashgraph_dagster.cli.options import DayOption, ForceOption, FromOption, ToOption, WarehouseOption, open_warehouse
from hashgraph_dagster.cli.output import print_line, print_warning
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.outputs.dates import parse_day_range
from hashgraph_dagster.outputs.plurals import format_count

if TYPE_CHECKING:
    from hashgraph_dagster.outputs.exports.writing import ExportResult

LARGE_GRAPH_EDGES = 200_000

export = typer.Typer(name="export", help="Write a graph or a table to a file, with a manifest.", no_args_is_help=True)
PseudonymiseOption = Annotated[
    bool,
    typer.Option(
        "--pseudonymise",
        help="Replace accounts and mentions by keyed hashes. Leave out post ids, texts and file names.",
    ),
]


@export.command()
def graph(
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .gexf, .graphml or .csv file.", show_default=False)],
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    hashtag: Annotated[
        str | None, typer.Option(metavar="TAG", help="Only this hashtag, its neighbours and the edges among them.")
    ] = None,
    min_posts: Annotated[int, typer.Option(metavar="N", min=0, help="Only edges with so many posts.")] = 1,
    min_similarity: Annotated[float, typer.Option(metavar="X", min=0, help="Only edges that score so much.")] = 0,
    by: Annotated[
        Literal["direct", "indirect"] | None,
        typer.Option(case_sensitive=False, help="Which similarity. Else the setting `ranking`."),
    ] = None,
    dynamic: Annotated[bool, typer.Option("--dynamic", help="Keep the days apart, for Gephi's timeline.")] = False,
    pseudonymise: PseudonymiseOption = False,
    force: ForceOption = False,
    warehouse_path: WarehouseOption = None,
) -> None:
    """The hashtag graph of a day, of a range of days, or of all."""
    from hashgraph_dagster.outputs.exports.selection import GraphOptions
    from hashgraph_dagster.outputs.exports.writing import export_graph

    if not math.isfinite(min_similarity):
        raise UsageError(f"--min-similarity takes a number, not {min_similarity}.")
    options = GraphOptions(*parse_day_range(day, first, last), hashtag, min_posts, min_similarity, by, dynamic)
    result = export_graph(open_warehouse(warehouse_path), out.expanduser(), options, pseudonymise, force)
    _print_result(
        result, f"{format_count(result.details['nodes'], 'node')} and {format_count(result.details['edges'], 'edge')}"
    )
    if not result.details["edges"]:
        print_warning("The graph is empty: no pair on the chosen days passes the filters.")
    elif result.details["edges"] > LARGE_GRAPH_EDGES:
        print_warning("That is a lot to lay out in Gephi. --min-posts, --hashtag or fewer days make it smaller.")


@export.command()
def table(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Any table, such as posts or pair_variance.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .csv, .parquet or .xlsx file.", show_default=False)],
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    pseudonymise: PseudonymiseOption = False,
    force: ForceOption = False,
    warehouse_path: WarehouseOption = None,
) -> None:
    """A table, whole or on some days."""
    from hashgraph_dagster.outputs.exports.writing import export_table

    days = parse_day_range(day, first, last)
    result = export_table(open_warehouse(warehouse_path), name, out.expanduser(), *days, pseudonymise, force)
    _print_result(result, format_count(result.details["rows"], "row"))
    if result.details["left_out"]:
        print_warning(f"Left out: {', '.join(result.details['left_out'])}.")
    if out.suffix.lower() == ".csv" and not pseudonymise and any(c.endswith("_id") for c in result.details["columns"]):
        print_warning("A spreadsheet rounds long ids when it opens a CSV file. An .xlsx export keeps them.")


def _print_result(result: "ExportResult", size: str) -> None:
    print_line("\n  ".join([f"Wrote {size}:", *map(str, result.paths)]))
    if not result.is_up_to_date:
        print_warning("The tables are out of date, and so is this export. `hashgraph status` says why.")
