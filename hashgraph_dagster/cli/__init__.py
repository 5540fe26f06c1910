"""The `hashgraph` command. Each command imports what it needs when it runs, so that queries start quickly."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from hashgraph_dagster.cli.commands import (
    collect,
    coordinator,
    data_docs,
    demo,
    evaluate,
    explain,
    export,
    forget,
    hijacks,
    pair,
    pairs,
    related,
    report,
    run,
    sql,
    status,
    trending,
    ui,
    verify,
    worker,
)
from hashgraph_dagster.cli.output import print_line, print_warning
from hashgraph_dagster.errors import HashgraphError

app = typer.Typer(
    help="Daily hashtag graphs, lasting associations and hijacked hashtags. Start with `hashgraph demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Build": (demo.demo, run.run, status.status, verify.verify, forget.forget),
    "Ask about pairs": (related.related, pair.pair, pairs.pairs),
    "Ask about hijacks": (trending.trending, hijacks.hijacks, explain.explain, evaluate.evaluate),
    "Keep it running": (ui.ui, coordinator.coordinator, worker.worker),
    "Take results away": (sql.sql, report.report, data_docs.data_docs),
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(collect.collect, rich_help_panel="Keep it running")
app.add_typer(export.export, rich_help_panel="Take results away")


@app.callback(invoke_without_command=True)
def handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print_line(f"hashgraph {metadata.version('hashgraph-dagster')}")
        raise typer.Exit


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Hashtags come in every script. A terminal may only know ASCII, and Windows redirects in a legacy code page.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    gc.set_threshold(50_000)  # Dagster has many long-lived objects, which make frequent collections slow.
    try:
        app(prog_name="hashgraph")
    except HashgraphError as error:
        print_warning(f"error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:  # a full disk, a directory without write permission
        print_warning(f"error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # The collection at exit would take longer than some commands do.
