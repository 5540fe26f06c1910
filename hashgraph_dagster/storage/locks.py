"""Probing a lock, and the locks that keep two processes from writing the same partition of a table."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from hashgraph_dagster.storage.warehouse import Warehouse


class Shard(NamedTuple):
    """One of `total` disjoint subsets of a table's partitions. `number` counts from 1."""

    number: int
    total: int


WHOLE_TABLE = Shard(1, 1)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Yield whether the lock file at `path` was free. If so, it is held for the block."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path, timeout=0))
        except Timeout:
            yield False
        else:
            yield True


@contextmanager
def lock_table(warehouse: Warehouse, table_name: str, shard: Shard = WHOLE_TABLE) -> Iterator[Path]:
    """Lock `shard` of a table, and yield an empty temporary directory.

    Shards with the same `total` are disjoint, so they can be locked at once. All others exclude each other.
    """
    suffix = f"-of-{shard.total}"
    with ExitStack() as stack:
        with warehouse.lock_temp_directory(table_name) as gate:
            for path in gate.parent.glob(f"{table_name}-shard-*.lock"):
                if not path.stem.endswith(suffix):
                    with FileLock(path):
                        pass
            directory = stack.enter_context(warehouse.lock_temp_directory(f"{table_name}-shard-{shard.number}{suffix}"))
        yield directory
