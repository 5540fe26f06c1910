"""The options and arguments that several commands share, and opening what they name."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashgraph_dagster.cli.output import RowFormat, print_warning
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.storage.warehouse import Warehouse, is_warehouse, resolve_warehouse_path

if TYPE_CHECKING:
    from hashgraph_dagster.outputs.queries import QueryService


def open_warehouse(path: Path | None) -> Warehouse:
    """Open an existing warehouse. If there is none at `path`, the error suggests one nearby."""
    root, cwd = resolve_warehouse_path(path), Path.cwd()
    if not is_warehouse(root):
        nearby = (cwd, *cwd.parents, root / "warehouse", *sorted(cwd.glob("*warehouse*")), cwd.parent / "warehouse")
        for directory in filter(is_warehouse, nearby):
            option = shlex.quote(os.path.relpath(directory))
            raise UsageError(f"There is no warehouse at {root}. For the one nearby, add --warehouse {option}")
    return Warehouse.open(root)


def resolve_input(path: str) -> str:
    from hashgraph_dagster.ingestion.readers.discovery import expand_glob, make_absolute

    if not path or not expand_glob(make_absolute(path)):
        raise UsageError(f"There is no file or directory {path!r}.")
    return make_absolute(path)


def _resume_pending_erasure(path: Path | None) -> Path | None:
    from hashgraph_dagster.storage.suppression import SuppressionList

    if is_warehouse(root := resolve_warehouse_path(path)) and SuppressionList(Warehouse.open(root)).is_unfinished:
        from hashgraph_dagster.cli.refresh import finish_pending_erasure

        finish_pending_erasure(Warehouse.open(root))
    return path


WarehouseOption = Annotated[
    Path | None,
    typer.Option(
        "--warehouse",
        metavar="DIR",
        help="Else HASHGRAPH_WAREHOUSE, else ./warehouse.",
        show_default=False,
        callback=_resume_pending_erasure,
    ),
]
FormatOption = Annotated[RowFormat, typer.Option("--format", case_sensitive=False, help="How to print rows.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace a file that is yours, or that you have edited.")]
TagArgument = Annotated[str, typer.Argument(metavar="TAG", help="A hashtag in any spelling, with or without #.")]
DayOption = Annotated[str | None, typer.Option("--day", metavar="DAY", help="Only this day, as 2021-03-04.")]
FromOption = Annotated[str | None, typer.Option("--from", metavar="DAY", help="The first day.")]
ToOption = Annotated[str | None, typer.Option("--to", metavar="DAY", help="The last day, inclusive.")]


def open_query_service(path: Path | None) -> "QueryService":
    from hashgraph_dagster.outputs.queries import QueryService

    return QueryService(open_warehouse(path), print_warning)
