"""What Dagster loads. `dagster dev` takes the warehouse from HASHGRAPH_WAREHOUSE, else `./warehouse`."""

from pathlib import Path

import dagster as dg

from hashgraph_dagster.assets.collectors import create_collector_sensor, create_collector_specs
from hashgraph_dagster.assets.graph import create_assets
from hashgraph_dagster.assets.jobs import JOB_NAME, create_build_job, create_data_docs_job, create_evaluate_job
from hashgraph_dagster.assets.partitions import create_daily_partitions
from hashgraph_dagster.assets.resources import create_resources
from hashgraph_dagster.assets.schedules import create_daily_schedule
from hashgraph_dagster.assets.sensors import create_inbox_sensor
from hashgraph_dagster.assets.specs import create_asset_specs, create_check_specs
from hashgraph_dagster.assets.state import add_current_state
from hashgraph_dagster.engine.progress import Progress, ignore_progress
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.instance.paths import is_cluster
from hashgraph_dagster.storage.warehouse import Warehouse, resolve_warehouse_path
from hashgraph_dagster.tables import TABLES


def create_definitions(
    warehouse: Warehouse, progress: Progress = ignore_progress, is_distributed: bool = False, with_state: bool = False
) -> dg.Definitions:
    """With `is_distributed`, the assets' steps run on the cluster's workers. Only the UI needs `with_state`."""
    snapshot = WarehouseSnapshot(warehouse)
    settings = snapshot.settings
    days = create_daily_partitions(snapshot.raw.days, settings.timezone)
    specs = create_asset_specs(warehouse, settings, days)
    if with_state:
        specs = list(add_current_state(specs, snapshot))
    tables = [table for table in TABLES.values() if table.is_enabled(settings)]
    check_specs = [spec for table in tables for spec in create_check_specs(warehouse, table)]
    executor = dg.in_process_executor  # DuckDB and the kernels use every core from one process.
    if is_distributed:
        from hashgraph_dagster.instance.celery_executor import create_executor

        executor = create_executor(warehouse)
    assets = create_assets(warehouse, specs, check_specs, settings.workers if is_distributed else 1, progress)
    sensors = [create_inbox_sensor(warehouse)]
    if settings.collectors:
        sensors.append(create_collector_sensor(warehouse, settings.collectors))
    return dg.Definitions(
        assets=[assets, *create_collector_specs(settings.collectors)],
        jobs=[create_build_job(), create_data_docs_job(warehouse), create_evaluate_job(warehouse)],
        sensors=sensors,
        schedules=[create_daily_schedule(settings.timezone, days)],
        resources=create_resources(warehouse, is_distributed),
        executor=executor,
    )


def load_distributed_job(root: str) -> dg.JobDefinition:
    """The entry point by which workers load a run of the command line."""
    return create_definitions(Warehouse.open(Path(root)), is_distributed=True).resolve_job_def(JOB_NAME)


@dg.definitions
def defs() -> dg.Definitions:
    warehouse = Warehouse.open_or_create(resolve_warehouse_path(None))
    return create_definitions(warehouse, is_distributed=is_cluster(warehouse), with_state=True)
