"""Computing the rows of virtual partitions once for a connection, however many tables of a run read them."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyConnection

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.partition_manifest import Provenance
from hashgraph_dagster.storage.views import is_virtual
from hashgraph_dagster.tables import TABLES


def get_cache_name(table_name: str, provenances: Mapping[str, Provenance]) -> str:
    """Return the name of the temporary table for some partitions, given the provenance of each by key."""
    return f"{table_name}_{compute_digest({key: provenance.fingerprint for key, provenance in provenances.items()})}"


def select_cached(snapshot: WarehouseSnapshot, con: DuckDBPyConnection, table_name: str, keys: Sequence[str]) -> str:
    """Like `snapshot.select_partitions`, but a virtual table's rows come from a temporary table of `con`."""
    select = snapshot.select_partitions(table_name, keys)
    if not is_virtual(TABLES[table_name], snapshot.raw, snapshot.settings):
        return select
    published = snapshot.get_manifest(table_name).published
    cache_name = get_cache_name(table_name, {key: published[key].provenance for key in keys})
    con.execute(f"create temp table if not exists {cache_name} as {select}")
    return f"from {cache_name}"
