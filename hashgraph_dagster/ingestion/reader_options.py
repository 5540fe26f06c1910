"""Which files a change of `columns`, `date_order` or `encoding` applies to.

A run that names inputs changes the options for those, since another file may have other columns or another order of
day and month. Any other change is a correction, and applies to every table that was read.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from hashgraph_dagster.ingestion.readers.discovery import find_files
from hashgraph_dagster.ingestion.readers.formats.nested import NESTED
from hashgraph_dagster.ingestion.scanner import escape_surrogates
from hashgraph_dagster.settings import READER_OPTIONS
from hashgraph_dagster.storage.raw import open_raw_store
from hashgraph_dagster.storage.raw_manifest import parse_manifest, read_manifest_bytes, write_manifest
from hashgraph_dagster.storage.warehouse import Warehouse


@dataclass(frozen=True)
class OptionChange:
    applied_paths: list[str]  # to be read again
    unaffected_paths: list[str]  # not named, so they keep their options


def apply_option_change(warehouse: Warehouse, named: Sequence[str]) -> OptionChange:
    """Record a change of the options in the settings, if there is one. The caller holds `lock_store`."""
    change = OptionChange([], [])
    if not open_raw_store(warehouse).has_other_options(warehouse.load_settings()):
        return change
    manifest, options = (
        parse_manifest(read_manifest_bytes(warehouse)),
        warehouse.load_settings().get_values(READER_OPTIONS),
    )
    changed = {name: value for name, value in options.items() if manifest.options and manifest.options[name] != value}
    named_paths = set(map(escape_surrogates, find_files(named)))
    nested_formats = {format.name for format in NESTED}
    for file, versions in manifest.group_versions().items():
        records = [
            record
            for version in versions
            for record in version
            if (version is versions[-1] or record.post_count > record.superseded_count)
            and record.format not in nested_formats
            and not changed.items() <= (record.pending_options or record.options).items()
        ]
        if records and named_paths and file not in named_paths:
            change.unaffected_paths.append(file)
        elif records:
            change.applied_paths.append(file)
            for record in records:
                record.pending_options = (record.pending_options or record.options) | changed
    manifest.options = options
    write_manifest(warehouse, manifest)
    return change
