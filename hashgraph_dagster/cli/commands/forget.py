"""`hashgraph forget`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hashgraph_dagster.cli.options import WarehouseOption, open_warehouse
from hashgraph_dagster.cli.output import format_list, print_line, print_warning
from hashgraph_dagster.cli.refresh import rebuild_after_erasure
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.outputs.plurals import format_count

if TYPE_CHECKING:
    from hashgraph_dagster.privacy.erasure_plan import ErasurePlan


def forget(
    authors: Annotated[list[str] | None, typer.Option("--author", metavar="ID", help="An id or a handle.")] = None,
    posts: Annotated[list[str] | None, typer.Option("--post", metavar="ID", help="A post's id.")] = None,
    sources: Annotated[
        list[str] | None, typer.Option("--source", metavar="PATH", help="An input file, directory or glob.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Required without a terminal.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be removed, and stop.")] = False,
    warehouse_path: WarehouseOption = None,
) -> None:
    """Erase authors, posts or sources for good, and rebuild what depended on them. Each option may be repeated."""
    from hashgraph_dagster.ingestion.ingest import connect_for_ingestion, read_inputs
    from hashgraph_dagster.privacy import erasure, inbox
    from hashgraph_dagster.privacy.erasure_plan import PLANNED_HASHES, plan_erasure

    authors, posts, sources = [a.strip() for a in authors or []], [p.strip() for p in posts or []], sources or []
    names = [*authors, *posts, *sources]
    if not names or not all(name.strip("@ ") for name in names):
        raise UsageError("Say what to forget: --author ID, --post ID or --source PATH. None may be empty.")
    warehouse = open_warehouse(warehouse_path)
    if not (yes or dry_run or sys.stdin.isatty()):
        raise UsageError("Standard input is not a terminal, so forget needs --yes. --dry-run shows what it removes.")
    with connect_for_ingestion(warehouse) as con:
        if (authors or posts) and not dry_run:  # A waiting file may link an id to a handle.
            read_inputs(warehouse, con)
        plan = plan_erasure(warehouse, con, authors, posts, sources)
        inbox_files = inbox.list_inbox_files(warehouse, None if authors or posts else plan.sources)
        archive_directory = inbox.get_archive_directory(warehouse)
        _print_plan(plan, bool(authors or posts), inbox_files, archive_directory)
        if dry_run:
            return
        if not yes:
            typer.confirm("This cannot be undone. Go on?", abort=True, err=True)
        inbox.move_inbox_files(warehouse, inbox_files, archive_directory, plan.sources)
        erasure.erase_subjects(warehouse, con, PLANNED_HASHES, plan.sources)
        rebuild_after_erasure(warehouse)
    outcome = "Erased, and" if plan.post_count or plan.rejected_count or plan.records else "Nothing to erase, but"
    print_line(f"{outcome} kept out from now on. Input files, exports and backups outside the warehouse are unchanged.")


def _print_plan(plan: "ErasurePlan", records_named: bool, inbox_files: list[Path], target: Path) -> None:
    if plan.accounts:
        print_line(f"Ids and handles: {format_list(plan.accounts, 20)}")
    if plan.post_count or plan.rejected_count:
        posts, rejected = format_count(plan.post_count, "post"), format_count(plan.rejected_count, "rejected record")
        print_line(f"To remove: {posts}, reposts included, and {rejected}.")
    elif records_named:
        print_warning("No post in the warehouse matches. Check the spelling; posts that match later are kept out.")
    if plan.sources:
        files = sorted({record.file for record in plan.records})
        records = format_count(sum(record.record_count for record in plan.records), "record")
        print_line(
            f"To remove: {records} from {format_count(len(files), 'file')}: {format_list(files) or 'none was read yet'}"
        )
    if inbox_files:
        print_line(
            f"To move out of the warehouse, unchanged: {format_count(len(inbox_files), 'file')} of the inbox, "
            f"to {target}"
        )
    if plan.matching_file_names:
        print_warning(
            f"The account is in the name of {format_list(plan.matching_file_names)}. "
            "Only --source removes a file's name."
        )
    for handle in plan.shared_handles:
        print_warning(
            f"Another account has had the handle {handle} too, so it is not matched. --author {handle} removes both."
        )
