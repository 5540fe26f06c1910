"""Detecting the format of a record or a header, and the error for one that has none."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from hashgraph_dagster.errors import UnrecognizedFormatError
from hashgraph_dagster.ingestion.readers.formats import Flat, Format, Record
from hashgraph_dagster.ingestion.readers.formats.flat import FLAT, PLAIN
from hashgraph_dagster.ingestion.readers.formats.nested import NESTED

ColumnOverrides = tuple[tuple[str, str], ...]  # the user's `--column` choices, as pairs of field and name
REQUIRED_FIELDS = ("author_id", "created_at", "text")
ACCOUNT_KEYS = ("author", "user", "account", "authorMeta")  # whose inner keys count as columns, such as `author.id`


@lru_cache(maxsize=1 << 12)
def normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


@lru_cache(maxsize=1 << 8)
def match_columns(format: Flat, names: tuple[str, ...], overrides: ColumnOverrides) -> Mapping[str, list[str]]:
    """Return, for each field of `format`, those of `names` that supply it, best first. `overrides` rank highest."""
    present: dict[str, list[str]] = {}
    for name in names:
        present.setdefault(normalise_name(name), []).append(name)
    matches = {}
    for field, default_names in format.fields.items():
        spellings = [name for override_field, name in overrides if override_field == field] + default_names.split()
        if matching := [name for spelling in spellings for name in present.get(normalise_name(spelling), [])]:
            matches[field] = matching
    return matches


@lru_cache(maxsize=1 << 8)
def detect_header_format(names: tuple[str, ...], overrides: ColumnOverrides) -> Flat | None:
    present = set(map(normalise_name, names))
    for format in FLAT:
        has_signature = present.issuperset(map(normalise_name, format.signature_columns.split()))
        required = set(REQUIRED_FIELDS) - ({"author_id"} if format.has_one_author else set())
        if has_signature and match_columns(format, names, overrides).keys() >= required:
            return format
    return None


def detect_format(record: Record, overrides: ColumnOverrides) -> Format | None:
    for format in NESTED:
        if format.matches_record(record):
            # Naming a key that the format would ignore selects the plain format.
            is_overridden = any(name in record and name not in format.shape for _, name in overrides)
            return (is_overridden and detect_header_format(_get_columns(record, overrides), overrides)) or format
    return detect_header_format(_get_columns(record, overrides), overrides)


def list_paths(value: Any, prefix: str = "", depth: int = 6) -> list[str]:
    """Return the path of each scalar in `value`, such as `caption.text`. A list stands for its first item."""
    children = list(value.items() if isinstance(value, Mapping) else enumerate(value[:1]))
    paths = [f"{prefix}{key}" for key, child in children if not isinstance(child, dict | list)]
    for key, child in children:
        if depth and isinstance(child, dict | list):
            paths += list_paths(child, f"{prefix}{key}.", depth - 1)
    return paths


def _get_columns(record: Record, overrides: ColumnOverrides) -> tuple[str, ...]:
    columns = [name for name, value in record.items() if not isinstance(value, dict | list)]
    for key in ACCOUNT_KEYS:
        if isinstance(record.get(key), dict):
            columns += list_paths(record[key], f"{key}.", depth=0)
    if named_paths := {name for _, name in overrides if "." in name}:
        columns += sorted(named_paths.intersection(list_paths(record)))
    return tuple(columns)


def create_format_error(headers: Iterable[Sequence[str]], overrides: ColumnOverrides) -> UnrecognizedFormatError:
    """Return an error that says why none of `headers` was recognised, based on the closest match."""
    matches = {names: match_columns(PLAIN, names, overrides) for names in map(tuple, headers)}
    if not matches:
        return UnrecognizedFormatError("it is empty")
    nearest = max(matches, key=lambda names: (len(matches[names]), min(len(names), 2)))
    missing = [field for field in REQUIRED_FIELDS if field not in matches[nearest]]
    column_list = ", ".join(name[:60] for name in nearest[:25]) + (", …" if len(nearest) > 25 else "")
    if not (column_list and missing):
        return UnrecognizedFormatError("its records are in no known format")
    return UnrecognizedFormatError(
        f"found the columns {column_list}; posts need {', '.join(REQUIRED_FIELDS)}, "
        f"and nothing matches {', '.join(missing)}. If one of them does, name it: --column {missing[0]}=NAME"
        + (". If all posts are by one account, add a column with its name" if missing == ["author_id"] else "")
    )
