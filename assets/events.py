"""The materializations and check evaluations that steps log. None holds a post, an account or a hashtag."""

from collections.abc import Iterator, Sequence

import dagster as dg

from hashgraph_dagster.engine.build import PartitionResult
from hashgraph_dagster.engine.expectations import validate_user_suite
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.tables import Table

from .config import get_selected_days
from .formatting import create_table_metadata, format_list
from .specs import BLOCKING_CHECK, USER_SUITE_CHECK, compute_code_version, get_dependencies, is_partitioned

DATA_VERSION_TAG = "dagster/data_version"
MAX_LISTED_FAULTS = 100
UP_TO_DATE = "up to date; not rebuilt"


def get_provenance_tags(context: dg.OpExecutionContext, asset_name: str, settings: Settings) -> dict[str, str]:
    """Return the tags that Dagster gives an asset output's materialization, and computes stale marks from."""
    tags = {"dagster/code_version": compute_code_version(asset_name, settings)}
    for name in get_dependencies(asset_name):
        for record in context.instance.fetch_materializations(dg.AssetKey(name), limit=1).records:
            assert record.asset_materialization
            data_version = (record.asset_materialization.tags or {}).get(DATA_VERSION_TAG, "INITIAL")
            tags[f"dagster/input_data_version/{name}"] = data_version
            tags[f"dagster/input_event_pointer/{name}"] = str(record.storage_id)
    return tags


def create_partition_events(
    context: dg.OpExecutionContext, results: Sequence[PartitionResult], settings: Settings
) -> Iterator[dg.AssetMaterialization]:
    """Yield a materialization for each published day of one batch."""
    tags = get_provenance_tags(context, results[0].table.name, settings)
    for result in results:
        if result.is_published:
            yield dg.AssetMaterialization(
                result.table.name,
                partition=result.key,
                tags=tags | {DATA_VERSION_TAG: result.fingerprint},
                metadata={"dagster/partition_row_count": result.checks.row_count, **result.metrics},
            )


def create_closing_events(
    context: dg.OpExecutionContext, snapshot: WarehouseSnapshot, table: Table, request: BuildRequest
) -> Iterator[dg.AssetMaterialization]:
    """Yield the materialization of an unpartitioned asset, or those of the selected days that were up to date.

    If a run fails, Dagster marks as failed all that the run selected and did not record, even if it needed no work.
    """
    manifest, days = snapshot.get_manifest(table.name), get_selected_days(context)
    if is_partitioned(table) and not days:
        return
    tags = get_provenance_tags(context, table.name, snapshot.settings)
    current_keys = {
        target.key for target in snapshot.get_tasks(table) if not snapshot.get_stale_reason(table, target)
    } - set(manifest.failed)
    built_keys = {key for key, record in manifest.published.items() if record.requested_at == request.requested_at}
    if days and is_partitioned(table):
        for key in sorted(key for key in current_keys - built_keys if days[0] <= key <= days[1]):
            record = manifest.published[key]
            yield dg.AssetMaterialization(
                table.name,
                partition=key,
                description=UP_TO_DATE,
                tags=tags | {DATA_VERSION_TAG: record.provenance.fingerprint},
                metadata={"dagster/partition_row_count": record.row_count},
            )
    elif current_keys:
        # A new file must not mark every day of `raw_posts` as stale.
        data_version = "append-only" if table.name == "source_files" else manifest.fingerprint
        yield dg.AssetMaterialization(
            table.name,
            description=None if built_keys else UP_TO_DATE,
            tags=tags | {DATA_VERSION_TAG: data_version},
            metadata={"dagster/row_count": sum(record.row_count for record in manifest.published.values())},
        )


def create_check_evaluations(
    snapshot: WarehouseSnapshot, table: Table, check_names: Sequence[str]
) -> Iterator[dg.AssetCheckEvaluation]:
    """Yield the state of each check over the latest build of every partition, whichever run made it."""
    manifest = snapshot.get_manifest(table.name)
    records = manifest.published | manifest.failed
    messages: dict[str, list[str]] = {name: [] for name in check_names}
    for key, record in sorted(records.items(), reverse=True):
        for name, message in record.check_messages.items():
            check_name = name if name in messages else BLOCKING_CHECK
            messages[check_name].append(f"{key}: {message}" if table.is_daily else message)
    if USER_SUITE_CHECK in messages and records:
        messages[USER_SUITE_CHECK] = validate_user_suite(snapshot, table)
    for name, faults in messages.items() if records else ():
        # `forget --source` erases file names from table metadata, but not from descriptions.
        description = "The metadata names the files." if table.name == "source_files" else format_list(faults, " ")
        yield dg.AssetCheckEvaluation(
            dg.AssetKey(table.name),
            name,
            passed=not faults,
            severity=dg.AssetCheckSeverity.ERROR if name == BLOCKING_CHECK else dg.AssetCheckSeverity.WARN,
            description=description if faults else None,
            metadata={"faults": create_table_metadata([{"fault": text} for text in faults[:MAX_LISTED_FAULTS]])}
            if faults
            else {},
        )
