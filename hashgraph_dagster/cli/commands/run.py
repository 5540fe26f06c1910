"""`hashgraph run`."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hashgraph_dagster.cli.options import WarehouseOption, resolve_input
from hashgraph_dagster.cli.output import format_list, print_line, print_warning
from hashgraph_dagster.cli.refresh import refresh_warehouse
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.storage.warehouse import SETTINGS_FILE, Warehouse, is_warehouse, resolve_warehouse_path

if TYPE_CHECKING:
    from hashgraph_dagster.settings import Settings


def run(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Files, directories or globs. Later runs watch them.", show_default=False),
    ] = None,
    warehouse_path: WarehouseOption = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Write a setting to hashgraph.toml.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", metavar="FIELD=NAME", help="Name a column, as in text=body.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove the posts that only earlier versions of the INPUT files had.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be built, and change nothing.")] = False,
) -> None:
    """Read posts, and bring every table up to date."""
    from hashgraph_dagster import settings

    root = resolve_warehouse_path(warehouse_path)
    # Before the inputs, since `--set webhook_url URL` would be reported as a missing file, with the URL.
    changes: dict[str, Any] = {
        name: settings.parse_value(name, value) for name, value in _parse_assignments(assignments, "--set")
    }
    paths = list(dict.fromkeys(map(resolve_input, inputs or [])))
    if replace and not paths:
        raise UsageError("--replace needs the files to replace: hashgraph run --replace FILE")
    existing = Warehouse.open(root) if is_warehouse(root) else None
    if existing and existing.is_demo and paths:
        raise UsageError(f"{root} holds the synthetic demo, which takes no files. Name another --warehouse.")
    new_settings = settings.merge_settings(root / SETTINGS_FILE, changes)
    if columns:
        changes["columns"] = new_settings.columns | dict(_parse_assignments(columns, "--column"))
    if set(paths) - set(new_settings.watch):
        changes["watch"] = list(dict.fromkeys(new_settings.watch + paths))
    new_settings = settings.merge_settings(root / SETTINGS_FILE, changes)
    if dry_run:
        _print_pending_work(existing or Warehouse(root, is_demo=False), new_settings, paths)
        return
    if not (existing or changes or (root / SETTINGS_FILE).exists() or (root / "inbox").exists()):
        raise UsageError(f"There is no warehouse at {root} yet. Name the posts to read: hashgraph run YOUR_FILES")
    warehouse = Warehouse.open_or_create(root)
    _update_settings(warehouse, changes, new_settings, paths)
    refresh_warehouse(warehouse, paths, replace)


def _update_settings(warehouse: Warehouse, changes: dict[str, Any], settings: "Settings", paths: list[str]) -> None:
    """Write `changes`, which give `settings`, and print which files new reader options apply to."""
    from hashgraph_dagster.storage.raw import lock_store, open_raw_store

    if not open_raw_store(warehouse).has_other_options(settings):
        if changes:
            warehouse.update_settings(changes)
        return
    from hashgraph_dagster.ingestion.reader_options import apply_option_change

    with lock_store(warehouse):  # Else the sensor's run could apply them first, and to all files.
        warehouse.update_settings(changes)
        change = apply_option_change(warehouse, paths)
    if change.applied_paths:
        print_warning(f"The new options apply to what was read from {format_list(change.applied_paths)}.")
    if change.unaffected_paths:
        print_warning(
            f"The new options do not apply to {format_count(len(change.unaffected_paths), 'file')} that this run "
            f"does not name: {format_list(change.unaffected_paths)}. "
            "To read one again with them: hashgraph run FILE"
        )


def _print_pending_work(warehouse: Warehouse, new_settings: "Settings", paths: list[str]) -> None:
    from hashgraph_dagster.cli.descriptions import describe_stale
    from hashgraph_dagster.ingestion.scanner import InputScanner

    pending_paths = [file.path for file in InputScanner(warehouse, new_settings, paths).find_pending_files()]
    stale = describe_stale(warehouse, new_settings)
    if pending_paths:
        print_line(
            f"Would read {format_count(len(pending_paths), 'file')}, and build the days they touch: "
            f"{format_list(pending_paths)}"
        )
    if stale:
        print_line("\n  ".join(["Would build:", *stale]))
    if not pending_paths and not stale:
        print_line("Everything is up to date.")


def _parse_assignments(assignments: list[str] | None, option: str) -> list[tuple[str, str]]:
    for text in assignments or []:
        name = re.split(r"[^\w-]", text.strip())[0]  # The rest may be a secret.
        if not text.strip().removeprefix(name).lstrip().startswith("="):
            raise UsageError(f"{option} takes NAME=VALUE, but no = follows {name!r}.")
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in assignments or [])]
