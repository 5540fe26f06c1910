"""Which partitions of a table a request builds, and which of them share a query."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import accumulate, dropwhile, takewhile

from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import PartitionTask, WarehouseSnapshot
from hashgraph_dagster.storage.locks import WHOLE_TABLE, Shard
from hashgraph_dagster.tables import Partitioning, Table

# Small days share a query, since each query has a fixed cost.
MAX_BATCH_POSTS, MAX_BATCH_DAYS = 1_000_000, 366


def can_shard(table: Table) -> bool:
    return table.partitioning is Partitioning.SHARD or (table.is_daily and not table.is_recursive)


def find_pending_tasks(
    snapshot: WarehouseSnapshot, table: Table, request: BuildRequest, shard: Shard = WHOLE_TABLE
) -> list[PartitionTask]:
    """Return the partitions in `shard` of `table` that `request` has yet to build, in order."""
    return [
        task
        for task in snapshot.get_tasks(table)
        if _is_in_shard(snapshot, table, task.key, shard) and _is_pending(snapshot, table, task, request)
    ]


def iter_batches(
    snapshot: WarehouseSnapshot, table: Table, pending: Sequence[PartitionTask]
) -> Iterator[list[PartitionTask]]:
    """Split `pending` into batches. The caller records each batch in `snapshot` before it takes the next."""
    all_tasks = snapshot.get_tasks(table) if table.is_recursive else []
    while buildable := _take_consecutive(snapshot, table, all_tasks, pending) if table.is_recursive else pending:
        batch = _take_batch(snapshot, table, buildable)
        yield batch
        pending = pending[len(batch) :]


def _is_in_shard(snapshot: WarehouseSnapshot, table: Table, key: str, shard: Shard) -> bool:
    """The assignment depends on `key` alone, so that overlapping runs agree on it."""
    if shard == WHOLE_TABLE:
        return True
    index = date.fromisoformat(key).toordinal() if table.is_daily else snapshot.get_shard_keys().index(key)
    return index % shard.total == shard.number - 1


def _is_pending(snapshot: WarehouseSnapshot, table: Table, task: PartitionTask, request: BuildRequest) -> bool:
    if not request.includes_partition(table, task.key):
        is_prerequisite = table.is_recursive and task.key < request.first_day
        return is_prerequisite and snapshot.get_stale_reason(table, task) is not None
    manifest = snapshot.get_manifest(table.name)
    record = manifest.failed.get(task.key) or manifest.published.get(task.key)
    if record is None or record.provenance != task.provenance:
        return True
    return (request.force or task.key in manifest.failed) and record.requested_at != request.requested_at


def _take_consecutive(
    snapshot: WarehouseSnapshot, table: Table, all_tasks: list[PartitionTask], pending: Sequence[PartitionTask]
) -> list[PartitionTask]:
    """Return the first consecutive days of `pending`, or none if an earlier day, which they read, is stale."""
    keys = {task.key for task in pending}
    rest = dropwhile(lambda task: task.key not in keys and not snapshot.get_stale_reason(table, task), all_tasks)
    return list(takewhile(lambda task: task.key in keys, rest))


def _take_batch(snapshot: WarehouseSnapshot, table: Table, tasks: Sequence[PartitionTask]) -> list[PartitionTask]:
    if not table.is_daily:
        return [tasks[0]]
    post_counts = (snapshot.raw.count_posts(task.key) for task in tasks[:MAX_BATCH_DAYS])
    return list(tasks[: max(1, sum(total <= MAX_BATCH_POSTS for total in accumulate(post_counts)))])
