"""Writing an export. Its files appear whole or not at all, and never replace the user's data."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.ingestion.readers.discovery import MANIFEST_SUFFIX
from hashgraph_dagster.outputs.exports import graph_files, table_files
from hashgraph_dagster.outputs.exports.destination import check_destination, validate_suffix
from hashgraph_dagster.outputs.exports.manifest import create_manifest, matches_manifest
from hashgraph_dagster.outputs.exports.selection import ExportSession, GraphOptions, resolve_table
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms
from hashgraph_dagster.storage.atomic_io import publish_path
from hashgraph_dagster.storage.warehouse import Warehouse

GRAPH_SUFFIXES = (".gexf", ".graphml", ".csv")
GRAPH_TABLES = ("pair_similarity", "graph_nodes", "hashtag_counts", "hashtags", "days")


@dataclass
class ExportResult:
    paths: list[Path]  # the manifest last
    details: dict[str, Any] = field(default_factory=dict)
    is_up_to_date: bool = True


def export_graph(
    warehouse: Warehouse, out: Path, options: GraphOptions, pseudonymise: bool, force: bool
) -> ExportResult:
    suffix = validate_suffix(out, GRAPH_SUFFIXES)
    if options.dynamic and suffix != ".gexf":
        raise UsageError("Only GEXF can be dynamic: name a .gexf file.")
    export = ExportResult([out, out.with_name(f"{out.stem}.nodes{out.suffix}")] if suffix == ".csv" else [out])
    with _stage_export(warehouse, export, GRAPH_TABLES, pseudonymise, force) as (session, temp_paths):
        session.create_graph_tables(options)
        if suffix == ".gexf":
            graph_files.write_gexf(session.con, temp_paths[0], options.dynamic)
        elif suffix == ".graphml":
            graph_files.write_graphml(session.con, temp_paths[0])
        else:
            graph_files.write_csv_lists(session.con, *temp_paths)
        sizes = {name: session.con.sql(f"from {name}").shape[0] for name in ("nodes", "edges")}
        export.details = {"graph": asdict(options), **sizes}
    return export


def export_table(
    warehouse: Warehouse, name: str, out: Path, first: date | None, last: date | None, pseudonymise: bool, force: bool
) -> ExportResult:
    table, write = resolve_table(name), table_files.WRITERS[validate_suffix(out, table_files.WRITERS)]
    if not table.is_enabled(warehouse.load_settings()):
        raise UsageError(f"{table.name} is not built under this warehouse's settings. {table.description}")
    export = ExportResult([out])
    with _stage_export(warehouse, export, [table.name], pseudonymise, force) as (session, [temp_path]):
        select = session.select_table(
            table, first, last, Pseudonyms.from_warehouse(warehouse) if pseudonymise else None
        )
        kept = session.con.sql(select).columns
        export.details = {
            "table": table.name,
            "first": first,
            "last": last,
            "rows": write(session.con, select, temp_path),
            "columns": {column.name: column.description for column in table.columns if column.name in kept},
            "left_out": [column.name for column in table.columns if column.name not in kept],
        }
    return export


@contextmanager
def _stage_export(
    warehouse: Warehouse, export: ExportResult, tables: Sequence[str], pseudonymised: bool, force: bool
) -> Iterator[tuple[ExportSession, list[Path]]]:
    """Yield a temporary path for each of `export.paths`. The block writes them and sets `export.details`."""
    snapshot, out = WarehouseSnapshot(warehouse), export.paths[0]
    export.paths.append(out.with_name(out.name + MANIFEST_SUFFIX))
    for path in export.paths:
        check_destination(snapshot, path, partial(matches_manifest, export.paths[-1]), force)
    if not any(snapshot.get_manifest(name).published for name in tables):
        raise HashgraphError("There is nothing to export yet. `hashgraph run YOUR_FILES` builds the tables.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=out.parent) as directory, ExportSession(warehouse) as session:
        session.raise_if_damaged()
        *temp_paths, manifest_path = (Path(directory, path.name) for path in export.paths)
        try:
            yield session, temp_paths
        except duckdb.IOException as error:  # a full disk
            raise HashgraphError(str(error)) from None
        contents = create_manifest(snapshot, session.con, export.details, temp_paths, tables, pseudonymised)
        manifest_path.write_text(json.dumps(contents, indent=2, default=str) + "\n", encoding="utf-8")
        export.is_up_to_date = contents["up_to_date"]
        for path in reversed(export.paths):  # The manifest keeps a watched directory's export from being read as input.
            publish_path(Path(directory, path.name), path)
