"""Great Expectations' Data Docs, from validating the published rows of each small table."""

import re
import shutil
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from hashgraph_dagster.engine import expectations
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.atomic_io import retry_while_in_use
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, Table

# Its URL is unique to each page, and so lets its server track who opens which.
LOGO_PATTERN = re.compile(r"<img[^>]*great-expectations-web-assets[^>]*>")


def write_data_docs(warehouse: Warehouse) -> Path:
    """Write the site to `data-docs/` in `warehouse`, and return its index page."""
    context, snapshot, site_directory = (
        expectations.create_context(),
        WarehouseSnapshot(warehouse),
        warehouse.root / "data-docs",
    )
    with warehouse.lock_temp_directory("data-docs") as temp_directory, catalog.open_connection(warehouse) as con:
        backend = {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(temp_directory / "site")}
        context.add_data_docs_site("checks", {"class_name": "SiteBuilder", "store_backend": backend})
        for table in TABLES.values():
            if 0 < expectations.count_published_rows(snapshot, table) <= expectations.MAX_ROW_COUNT:
                _validate_table(context, con, table)
        context.build_data_docs(["checks"])
        for page in temp_directory.rglob("*.html"):
            page.write_text(LOGO_PATTERN.sub("Great Expectations", page.read_text(encoding="utf-8")), encoding="utf-8")
        shutil.rmtree(site_directory, ignore_errors=True)
        retry_while_in_use((temp_directory / "site").rename, site_directory)
    return site_directory / "index.html"


def _validate_table(context: Any, con: DuckDBPyConnection, table: Table) -> None:
    """Only each row's day and checked values are loaded, so no page can show a post."""
    values = ", ".join(f'({check.value})::double as "{check.name}"' for check in expectations.get_row_checks(table))
    rows = con.sql(
        f"select {'day::varchar' if table.is_daily else repr('all')} as partition, {values} from {table.name}"
    )
    validation = expectations.import_great_expectations().ValidationDefinition(
        name=table.name,
        data=expectations.add_batch_definition(context, table),
        suite=context.suites.add(expectations.create_declared_suite(table)),
    )
    context.validation_definitions.add(validation).run(
        batch_parameters={"dataframe": rows.df()},
        result_format={"result_format": "COMPLETE", "unexpected_index_column_names": ["partition"]},
    )
