"""What Dagster shows of an asset before it is built: its lineage, partitions, columns, checks and code version."""

from functools import cache

import dagster as dg

from hashgraph_dagster.engine.code_version import compute_table_version, get_source_path
from hashgraph_dagster.engine.expectations import get_user_suite_path
from hashgraph_dagster.outputs.report.contents import REPORT_DEPS
from hashgraph_dagster.outputs.report.publishing import compute_report_version, get_report_path
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, Column, Table

ALERTS, REPORT = "alerts", "report"
# One check stands for all the blocking ones of a table, since each check costs an event in each run.
BLOCKING_CHECK = "sound"
USER_SUITE_CHECK = "expectations"


@cache
def is_partitioned(table: Table) -> bool:
    """A daily table that reads a whole-history table is rebuilt for each new day, so Dagster sees it as a whole."""
    return table.is_daily and (table.from_raw_store or all(is_partitioned(TABLES[name]) for name in table.deps))


@cache
def find_ancestors(table_name: str) -> frozenset[str]:
    parents = TABLES[table_name].deps
    return frozenset(parents).union(*map(find_ancestors, parents))


def get_dependencies(asset_name: str) -> tuple[str, ...]:
    return (
        TABLES[asset_name].deps if asset_name in TABLES else REPORT_DEPS if asset_name == REPORT else ("hijack_alerts",)
    )


def compute_code_version(asset_name: str, settings: Settings) -> str:
    """Hash the code and settings of an asset and its ancestors, since Dagster compares only direct inputs."""
    if asset_name not in TABLES:
        return compute_report_version() if asset_name == REPORT else "1"
    # The raw store stands between `source_files` and the other tables.
    names = sorted(find_ancestors(asset_name) - {"source_files"} | {asset_name})
    return compute_digest(
        [(compute_table_version(TABLES[name]), settings.get_values(TABLES[name].settings)) for name in names]
    )


def create_asset_specs(warehouse: Warehouse, settings: Settings, days: dg.PartitionsDefinition) -> list[dg.AssetSpec]:
    """Return a spec for each table that `settings` enable, the alerts and the report, in topological order."""
    specs = [_create_table_spec(table, settings, days) for table in TABLES.values() if table.is_enabled(settings)]
    for name, description, metadata in (
        (ALERTS, "The delivery of new hijack alerts to `webhook_url`.", {}),
        (REPORT, "The findings as one HTML file that works offline.", {"path": get_report_path(warehouse)}),
    ):
        specs.append(
            dg.AssetSpec(
                name,
                deps=get_dependencies(name),
                description=description,
                group_name="outputs",
                kinds={"python"},
                code_version=compute_code_version(name, settings),
                skippable=True,
                metadata=metadata,
            )
        )
    return specs


def create_check_specs(warehouse: Warehouse, table: Table) -> list[dg.AssetCheckSpec]:
    """Each check covers all partitions, so that a warning on one day stays visible until that day is mended."""
    rules = "\n".join(f"- {check.description}" for check in table.get_all_checks() if check.blocking)
    descriptions = {BLOCKING_CHECK: f"What fails any of these is not published.\n\n{rules}"}
    descriptions |= {check.name: check.description for check in table.checks if not check.blocking}
    if (suite_path := get_user_suite_path(warehouse, table)).exists():
        descriptions[USER_SUITE_CHECK] = f"The Great Expectations suite in `expectations/{suite_path.name}` is met."
    return [dg.AssetCheckSpec(name, asset=table.name, description=text) for name, text in descriptions.items()]


def _create_table_spec(table: Table, settings: Settings, days: dg.PartitionsDefinition) -> dg.AssetSpec:
    columns = [
        dg.TableColumn(column.name, column.type, column.description, dg.TableColumnConstraints(column.nullable))
        for column in table.columns
    ]
    lineage = {column.name: sources for column in table.columns if (sources := _find_source_columns(table, column))}
    return dg.AssetSpec(
        table.name,
        deps=table.deps,
        description=table.description,
        group_name=table.stage,
        kinds={"duckdb", "python" if get_source_path(table).suffix == ".py" else "sql"},
        code_version=compute_code_version(table.name, settings),
        partitions_def=days if is_partitioned(table) else None,
        skippable=True,
        metadata={
            "dagster/table_name": table.name,
            "dagster/column_schema": dg.TableSchema(columns),
            **({"dagster/column_lineage": dg.TableColumnLineage(lineage)} if lineage else {}),
            **({"settings": ", ".join(table.settings)} if table.settings else {}),
        },
    )


def _find_source_columns(table: Table, column: Column) -> list[dg.TableColumnDep]:
    same_name_columns = [
        f"{name}.{column.name}"
        for name in table.deps
        if not table.from_raw_store and any(other.name == column.name for other in TABLES[name].columns)
    ]
    pairs = (source.split(".") for source in column.sources or same_name_columns)
    return [dg.TableColumnDep(dg.AssetKey(name), source_column) for name, source_column in pairs]
