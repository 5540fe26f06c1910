"""Which partitions are stale, and why. The command line, the sensor and the assets all use this module."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from hashgraph_dagster.database import read_parquet
from hashgraph_dagster.engine.code_version import compute_table_version
from hashgraph_dagster.settings import Settings
from hashgraph_dagster.storage import views
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.storage.outages import load_outages
from hashgraph_dagster.storage.partition_manifest import (
    PartitionManifest,
    PartitionRecord,
    Provenance,
    describe_staleness,
)
from hashgraph_dagster.storage.raw import format_day_filter, get_adjacent_dates, open_raw_store, select_rows
from hashgraph_dagster.storage.raw_manifest import RowKind
from hashgraph_dagster.storage.table_files import choose_file_key, find_interrupted_files, is_month_file
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import RAW_ROWS, TABLES, UNPARTITIONED_KEY, Partitioning, Table


@dataclass(frozen=True)
class PartitionTask:
    """A partition whose inputs are published, so that it can be built."""

    key: str
    days: list[str]  # the days that it is computed from
    inputs: dict[str, list[str]]  # the partition keys that it reads, by table
    provenance: Provenance


@dataclass(frozen=True)
class StalePartition:
    table: Table
    key: str
    reason: str
    has_failed: bool = False  # the same inputs have failed a check, so a retry would fail too


class WarehouseSnapshot:
    """The settings, the raw store and the manifests of a warehouse, each read once."""

    def __init__(self, warehouse: Warehouse, settings: Settings | None = None) -> None:
        self.warehouse = warehouse
        self.settings = settings or warehouse.load_settings()
        self.raw = open_raw_store(warehouse, self.settings.timezone)
        self._manifests: dict[str, PartitionManifest] = {}

    @cached_property
    def lost_days(self) -> set[str]:
        """Nothing is built from the posts of these days, so the counts that were built before the damage stay."""
        return self.raw.find_lost_days()

    @cached_property
    def outages(self) -> list[dict[str, str]]:
        return load_outages(self.warehouse)

    def get_manifest(self, name: str) -> PartitionManifest:
        if name not in self._manifests:
            manifest = self._manifests[name] = PartitionManifest(self.warehouse, TABLES[name])
            for key in self._find_unreadable_keys(TABLES[name], manifest.published):
                manifest.published.pop(key, None)
        return self._manifests[name]

    def select_partitions(self, name: str, keys: Sequence[str] | None = None) -> str:
        """Return the select of the published partitions `keys` of table `name`, by default of all."""
        keys = list(self.get_manifest(name).published) if keys is None else keys
        if not keys:
            return TABLES[name].select_empty()
        return self.apply_view(TABLES[name], self.select_stored_rows(name, keys), keys)

    def select_stored_rows(self, name: str, keys: Sequence[str]) -> str:
        """Return the select of the published partitions `keys` as their files hold them. `keys` is not empty."""
        manifest, table = self.get_manifest(name), TABLES[name]
        records = [manifest.published[key] for key in keys]
        file_keys = dict.fromkeys(record.file_key for record in records)
        # An index has far fewer rows than `row_count`.
        row_count = None if RAW_ROWS in table.view_deps else sum(record.row_count for record in records)
        select = f"from {read_parquet(map(manifest.get_file_path, file_keys), row_count)}"
        if any(is_month_file(table, file_key) for file_key in file_keys):
            return f"{select} where {format_day_filter(keys)}"
        return select

    def apply_view(self, table: Table, stored_rows: str, keys: Sequence[str]) -> str:
        """Return the select of the partitions `keys` of `table`, given that of their files, which may be staged."""
        sources = {name: self._select_view_source(table, name, keys) for name in views.get_view_sources(table)}
        return f"from ({views.apply_view(table, stored_rows, sources, self.settings)})"

    def _select_view_source(self, table: Table, name: str, keys: Sequence[str]) -> str:
        if name == RAW_ROWS:
            return self.select_raw_rows(keys)
        return self.select_partitions(
            name, sorted(self.get_manifest(name).published.keys() & keys) if table.is_daily else None
        )

    def _find_unreadable_keys(self, table: Table, keys: Collection[str]) -> set[str]:
        """Return those of `keys` whose view lacks a source, so that nothing is built from them."""
        unreadable: set[str] = set()
        for name in views.get_view_sources(table):
            if name == RAW_ROWS:
                unreadable |= self.lost_days
            elif table.is_daily:
                unreadable |= set(keys) - self.get_manifest(name).published.keys()
            elif self.get_manifest(name).damaged:
                unreadable |= set(keys)
        return unreadable

    def select_raw_rows(self, days: Sequence[str]) -> str:
        """Return the select of the raw rows that an index of `days` can name, replaced data files included."""
        dates = get_adjacent_dates(days)
        paths = [path for partition_date in dates for path in self._raw_paths.get(partition_date, ())]
        return select_rows(RowKind.POSTS, paths, sum(self.raw.count_posts(day) for day in days if day in self.raw.days))

    @cached_property
    def _raw_paths(self) -> dict[str, list[Path]]:
        damaged_names, paths = {file.name for file in self.raw.find_damaged_files()}, defaultdict(list)
        for path in (self.warehouse.raw / RowKind.POSTS).glob("*.parquet"):
            if path.name not in damaged_names:
                paths[path.name.partition("_")[0]].append(path)
        return paths

    def get_keys_for_day(self, table: Table, day: str) -> list[str]:
        """Return the keys of the partitions of `table` that depend on `day`."""
        return (
            self.get_shard_keys()
            if table.partitioning is Partitioning.SHARD
            else [table.partitioning.get_key(day, self.settings.term_weight_span)]
        )

    def get_shard_keys(self) -> list[str]:
        count = self.settings.workers
        return [f"shard-{number + 1}-of-{count}" for number in range(count)] if count > 1 else [UNPARTITIONED_KEY]

    def get_expected_keys(self, table: Table) -> set[str]:
        """Return the keys of the partitions that `table` has when it is completely built."""
        if not table.is_enabled(self.settings):
            return set()
        if table.from_raw_store and not table.is_daily:
            return {UNPARTITIONED_KEY} if self.raw.records else set()
        return {key for day in self.raw.days for key in self.get_keys_for_day(table, day)}

    def get_tasks(self, table: Table) -> list[PartitionTask]:
        """Return the partitions of `table` that can be built. Days that a dependency lacks are left out."""
        if not table.is_enabled(self.settings):
            return []
        if table.from_raw_store:
            return [self._create_raw_task(table, key) for key in sorted(self.get_expected_keys(table) - self.lost_days)]
        inputs = [TABLES[name] for name in table.deps]
        days = [
            day
            for day in self.raw.days
            if all(
                key in self.get_manifest(source.name).published
                for source in inputs
                for key in self.get_keys_for_day(source, day)
            )
        ]
        days_by_key: defaultdict[str, list[str]] = defaultdict(list)
        for index, day in enumerate(days):
            for key in self.get_keys_for_day(table, day):
                days_by_key[key] += [*self._get_earlier_days(table, days, index), day]
        tasks = [self._create_task(table, key, input_days) for key, input_days in days_by_key.items()]
        return _chain_provenance(tasks) if table.is_recursive else tasks

    def get_stale_reason(self, table: Table, task: PartitionTask) -> str | None:
        """Return why the partition of `task` needs building, or None if it is up to date."""
        manifest = self.get_manifest(table.name)
        record = manifest.published.get(task.key)
        return describe_staleness(record, task.provenance, record is None and task.key in manifest.damaged)

    def get_obsolete_keys(self, table: Table) -> set[str]:
        """Return the keys of the partitions and files with rows that a complete table does not have."""
        manifest, expected_keys = self.get_manifest(table.name), self.get_expected_keys(table)
        recorded_keys = manifest.published.keys() | manifest.failed.keys() | manifest.damaged.keys()
        if unrecorded_files := manifest.list_file_keys() - manifest.files.keys():
            unrecorded_files -= {choose_file_key(table, key, self.raw) for key in expected_keys - recorded_keys}
        return (recorded_keys - expected_keys) | unrecorded_files | find_interrupted_files(manifest)

    def _get_earlier_days(self, table: Table, days: list[str], index: int) -> list[str]:
        earlier: list[str] = []
        day_count, published = table.count_lookback_days(self.settings), self.get_manifest(table.deps[0]).published
        for earlier_index in range(index - 1, -1, -1):
            if len(earlier) == day_count:
                break
            if published[days[earlier_index]].row_count:
                earlier.insert(0, days[earlier_index])
        return earlier

    def _create_task(self, table: Table, key: str, days: list[str]) -> PartitionTask:
        inputs, versions = {}, {}
        for name in table.deps:
            input_days, published = [key] if name in table.same_day_deps else days, self.get_manifest(name).published
            source = TABLES[name]
            inputs[name] = (
                input_days
                if source.is_daily
                else sorted({k for d in input_days for k in self.get_keys_for_day(source, d)})
            )
            # The chain of a recursive table's provenance already covers the earlier days.
            versioned = [key] if table.is_recursive else inputs[name]
            versions[name] = compute_digest({k: published[k].provenance.fingerprint for k in versioned})
        if table.reads_outages:
            versions["the list of outages"] = compute_digest(self.outages)
        return PartitionTask(key, days, inputs, self._create_provenance(table, versions))

    def _create_raw_task(self, table: Table, key: str) -> PartitionTask:
        version = self.raw.get_version(key if table.is_daily else None)
        return PartitionTask(
            key, [key] if table.is_daily else [], {}, self._create_provenance(table, {"the input": version})
        )

    def _create_provenance(self, table: Table, inputs: dict[str, str]) -> Provenance:
        model_checksums = table.model.checksums if table.model else {}
        return Provenance(
            compute_table_version(table), self.settings.get_values(table.settings), inputs | model_checksums
        )


def _chain_provenance(tasks: list[PartitionTask]) -> list[PartitionTask]:
    """Make each day's provenance depend on that of the day before, and so on all earlier days."""
    chained = tasks[:1]
    for task in tasks[1:]:
        inputs = task.provenance.inputs | {"an earlier day": chained[-1].provenance.fingerprint}
        chained.append(replace(task, provenance=replace(task.provenance, inputs=inputs)))
    return chained


def find_stale_partitions(warehouse: Warehouse, settings: Settings | None = None) -> list[StalePartition]:
    """Return all that a run would build, by simulating it on the manifests in memory."""
    snapshot, stale = WarehouseSnapshot(warehouse, settings), []
    for table in TABLES.values():
        manifest = snapshot.get_manifest(table.name)
        stale += [StalePartition(table, key, "no longer needed") for key in sorted(snapshot.get_obsolete_keys(table))]
        for task in snapshot.get_tasks(table):
            failure = manifest.failed.get(task.key)
            if failure and failure.provenance == task.provenance:
                stale.append(StalePartition(table, task.key, "it failed its checks", has_failed=True))
            elif reason := snapshot.get_stale_reason(table, task) or (failure and "an earlier build failed its checks"):
                stale.append(StalePartition(table, task.key, reason))
                manifest.published[task.key] = PartitionRecord(task.provenance, row_count=1)
    return stale
