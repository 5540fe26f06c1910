"""All assets as one graph, with a step for each.

An asset output would record every day of a run's range as built, so none is ever yielded: each step logs events for
the partitions that it did build. Dagster skips a step only if all its inputs are missing, so each also takes the
output of `ingest`, which is always yielded.
"""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from hashgraph_dagster.engine.batches import can_shard
from hashgraph_dagster.engine.progress import Progress
from hashgraph_dagster.storage.locks import Shard
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

from .config import GRAPH_NAME, BuildConfig
from .ops import ASSET_OUTPUT, OpFactory
from .specs import ALERTS, REPORT


def create_assets(
    warehouse: Warehouse,
    specs: Sequence[dg.AssetSpec],
    check_specs: Sequence[dg.AssetCheckSpec],
    shard_count: int,
    progress: Progress,
) -> dg.AssetsDefinition:
    """`specs` must be in topological order. With `shard_count` above 1, that many steps share each large table."""
    factory = OpFactory(warehouse, progress)
    check_specs_by_output = {f"{spec.asset_key.to_user_string()}__{spec.name}": spec for spec in check_specs}
    keys_by_output = {spec.key.to_user_string(): spec.key for spec in specs}

    def map_config(config: dict[str, Any]) -> dict[str, Any]:
        return {node.name: {"config": config} for node in graph.nodes}

    @dg.graph(
        name=GRAPH_NAME,
        out={name: dg.GraphOut() for name in [*keys_by_output, *check_specs_by_output]},
        config=dg.ConfigMapping(map_config, BuildConfig.to_config_schema()),
    )
    def graph() -> dict[str, Any]:
        ingested = factory.create_ingest_op()()
        outputs: dict[str, Any] = {}
        for spec in specs:
            name = spec.key.to_user_string()
            upstream = [ingested, *(outputs[dep.asset_key.to_user_string()] for dep in spec.deps)]
            if name == ALERTS:
                outputs[name] = factory.create_alerts_op()(upstream)
            elif name == REPORT:
                reported = factory.create_report_op()(upstream)
                outputs[name] = factory.create_verify_op()([reported, *(outputs[n] for n in TABLES if n in outputs)])
            else:
                table = TABLES[name]
                if shard_count > 1 and can_shard(table):
                    shards = (Shard(number, shard_count) for number in range(1, shard_count + 1))
                    upstream = [factory.create_shard_op(table, shard)(upstream) for shard in shards]
                check_names = [check.name for check in check_specs if check.asset_key == spec.key]
                result = factory.create_table_op(table, check_names)(upstream)
                outputs[name] = getattr(result, ASSET_OUTPUT)
                outputs |= {f"{name}__{check_name}": getattr(result, check_name) for check_name in check_names}
        return outputs

    return dg.AssetsDefinition(
        node_def=graph,
        keys_by_input_name={},
        keys_by_output_name=keys_by_output,
        specs=specs,
        check_specs_by_output_name=check_specs_by_output,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
