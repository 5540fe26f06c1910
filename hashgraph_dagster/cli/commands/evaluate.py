"""`hashgraph evaluate`."""

from dataclasses import astuple, fields
from typing import Annotated

import typer

from hashgraph_dagster.cli.options import FormatOption, WarehouseOption, open_warehouse, resolve_input
from hashgraph_dagster.cli.output import RowFormat, format_sparkline, print_line, print_rows, show_progress


def evaluate(
    warehouse_path: WarehouseOption = None,
    donors: Annotated[
        str | None, typer.Option(metavar="INPUT", help="Posts to plant. Else those of unrelated hashtags.")
    ] = None,
    share: Annotated[
        float, typer.Option(min=0.001, max=10, help="Planted posts, as a share of a hashtag's own.")
    ] = 0.05,
    trials: Annotated[int, typer.Option(min=1, help="How often to plant anew.")] = 3,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the first trial.")] = 1,
    row_format: FormatOption = RowFormat.TABLE,
) -> None:
    """Plant hijacks in a copy of the posts, and compare the methods at finding them. The warehouse is not changed."""
    warehouse, donor_path = open_warehouse(warehouse_path), resolve_input(donors) if donors else None
    with show_progress() as progress:
        from hashgraph_dagster.evaluation.experiment import TOPICS, Result, run_experiment

        results = run_experiment(warehouse, share, trials, seed, donor_path, progress)
    if row_format is not RowFormat.TABLE:
        print_rows([field.name for field in fields(Result)], map(astuple, results), row_format)
        return
    lines: dict[str, list[Result]] = {}
    for result in results:
        window = f", {result.window_days}-day window" if result.window_days else ""
        lines.setdefault(result.method + window, []).append(result)
    print_line(f"AUC with its 95% interval, on {results[0].hijacked} hijacked and {results[0].clean} clean cases.\n")
    cells = {name: [f"{r.auc:.3f} ({r.auc_low:.2f}–{r.auc_high:.2f})" for r in row] for name, row in lines.items()}
    rows = [[name, *row * (len(TOPICS) // len(row))] for name, row in cells.items()]
    print_rows(["method", *(f"{topics} topics" for topics in TOPICS)], rows, row_format)
    print_line("\nAUC on other kinds of hijack, with the most topics.\n")
    others = [
        [name, *("" if auc is None else f"{auc:.3f}" for auc in (row[-1].auc_majority, row[-1].auc_flood))]
        for name, row in lines.items()
    ]
    print_rows(["method", "takeover that outnumbers the hashtag", "flood"], others, row_format)
    print_line("\nROC curves, with the most topics: hijacks found as false alarms go from none to all.\n")
    curves = [[name, format_sparkline(row[-1].roc, 1), f"{row[-1].roc[1]:.0%}"] for name, row in lines.items()]
    print_rows(["method", "curve", "found at 5% false alarms"], curves, row_format)
