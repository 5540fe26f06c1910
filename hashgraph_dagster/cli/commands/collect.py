"""`hashgraph collect`."""

import logging
import signal
import threading
from typing import Annotated, Any

import typer

from hashgraph_dagster.cli.options import WarehouseOption, open_warehouse
from hashgraph_dagster.cli.output import print_line, print_warning
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.settings import (
    DEFAULT_COLLECTOR_URLS,
    DEFAULT_FILE_SECONDS,
    CollectorSettings,
    validate_settings,
)
from hashgraph_dagster.storage.warehouse import SETTINGS_FILE, Warehouse, resolve_warehouse_path

collect = typer.Typer(name="collect", help="Follow Bluesky or Mastodon into the inbox.", no_args_is_help=True)
BuildOption = Annotated[bool, typer.Option(help="Bring the tables up to date after each file.")]


def collect_source(
    context: typer.Context,
    warehouse_path: WarehouseOption = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="The server.", show_default=False)] = None,
    hashtags: Annotated[
        list[str] | None, typer.Option("--hashtag", metavar="TAG", help="Keep only posts with one of these hashtags.")
    ] = None,
    languages: Annotated[
        list[str] | None, typer.Option("--language", metavar="CODE", help="Keep only posts in one of these, as en.")
    ] = None,
    keep_untagged: Annotated[bool, typer.Option("--keep-untagged", help="Keep posts without a hashtag too.")] = False,
    file_seconds: Annotated[float, typer.Option(help="How often a file is written.")] = DEFAULT_FILE_SECONDS,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Tells several collectors of one source apart.")
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Only save it, for `hashgraph ui` to run.")] = False,
    build: BuildOption = True,
) -> None:
    name = name or str(context.info_name)
    values: dict[str, Any] = {
        **{"source": context.info_name, "url": url, "hashtags": hashtags or [], "languages": languages or []},
        **{"keep_untagged": keep_untagged, "file_seconds": file_seconds},
    }
    settings = validate_settings({"collectors": {name: values}}, "collect").collectors[name]
    warehouse = _require_real_data(Warehouse.open_or_create(resolve_warehouse_path(warehouse_path)))
    if save:
        warehouse.update_settings({"collectors": warehouse.load_settings().collectors | {name: settings}})
        print_line(f"Saved the collector {name} in {warehouse.root / SETTINGS_FILE}. `hashgraph ui` runs it.")
    else:
        _run_until_signal(warehouse, name, settings, build)


for source, summary in {
    "bluesky": "Follow Bluesky's Jetstream v2, which needs no account.",
    "mastodon": "Follow a Mastodon server's hashtag timelines, or its public one. A token, if one is needed, is read "
    "from HASHGRAPH_MASTODON_TOKEN.",
}.items():
    collect.command(source, help=f"{summary} The default server is {DEFAULT_COLLECTOR_URLS[source]}.")(collect_source)


@collect.command("saved")
def collect_saved(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its name in the settings.")],
    warehouse_path: WarehouseOption = None,
    build: BuildOption = True,
) -> None:
    """Run a saved collector, without the UI."""
    warehouse = _require_real_data(open_warehouse(warehouse_path))
    collectors = warehouse.load_settings().collectors
    if name not in collectors:
        raise UsageError(f"There is no saved collector {name!r}. Saved: {', '.join(collectors) or 'none'}.")
    _run_until_signal(warehouse, name, collectors[name], build)


@collect.command("build", hidden=True)
def build_collected_files(warehouse_path: WarehouseOption = None) -> None:
    """Do what the UI's sensor would, for a collector that runs without it."""
    from hashgraph_dagster.assets.incremental import can_defer_full_run, has_incremental_work
    from hashgraph_dagster.cli.processes.launch import launch_refresh
    from hashgraph_dagster.cli.refresh import refresh_warehouse
    from hashgraph_dagster.pipeline.pending import find_pending_work

    warehouse = open_warehouse(warehouse_path)
    work = find_pending_work(warehouse)
    if has_incremental_work(work) and can_defer_full_run(warehouse, work):
        launch_refresh(warehouse, is_incremental=True)
        work = find_pending_work(warehouse)
    if work and not can_defer_full_run(warehouse, work):
        refresh_warehouse(warehouse, [])


def _require_real_data(warehouse: Warehouse) -> Warehouse:
    if warehouse.is_demo:
        raise UsageError(f"{warehouse.root} holds the synthetic demo, which takes no posts. Name another --warehouse.")
    return warehouse


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_warning(self.format(record))


def _run_until_signal(warehouse: Warehouse, name: str, settings: CollectorSettings, build: bool) -> None:
    from hashgraph_dagster.cli.processes.collectors import build_in_background
    from hashgraph_dagster.collectors.runner import run_collector

    logger = logging.getLogger("hashgraph_dagster.collectors")
    logger.handlers, logger.level = [_WarningHandler()], logging.INFO
    stop_event = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        # From a thread, since the interrupted code may hold the event's lock.
        signal.signal(signal_number, lambda *_: threading.Thread(target=stop_event.set).start())
    print_warning(f"{name}: collecting from {settings.url}, with a file every {settings.file_seconds:g} s.")
    if build:
        with build_in_background(warehouse) as request_build:
            run_collector(warehouse, name, settings, stop_event, request_build)
        print_warning("Stopped. `hashgraph run` reads the last file.")
    else:
        run_collector(warehouse, name, settings, stop_event)
