"""The DuckDB connection that a process's steps share."""

import uuid
from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import CONNECTION_CONFIG, configure_connection
from hashgraph_dagster.instance.liveness import hold_liveness_lock
from hashgraph_dagster.storage.warehouse import Warehouse


def create_resources(warehouse: Warehouse, is_distributed: bool) -> dict[str, Any]:
    @dg.resource(required_resource_keys={"duckdb"})
    def connection(context: dg.InitResourceContext) -> Iterator[DuckDBPyConnection]:
        """A DuckDB connection with hashgraph's macros and the warehouse's `memory_limit`."""
        assert context.run
        # In one process the resource lasts as long as the run. On a worker it lasts for one step.
        lock = (
            hold_liveness_lock(warehouse, "task", uuid.uuid4().hex)
            if is_distributed
            else hold_liveness_lock(warehouse, "run", context.run.run_id)
        )
        with lock as temp_directory, context.resources.duckdb.get_connection() as con:
            configure_connection(con, warehouse.load_settings().memory_limit, temp_directory)
            yield con

    return {
        "duckdb": DuckDBResource(database=":memory:", connection_config=CONNECTION_CONFIG),
        "connection": connection,
    }
