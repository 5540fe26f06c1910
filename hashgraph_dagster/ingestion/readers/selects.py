"""The selects that take the table `chunk` through a format's own select, and the clean-up that all formats share."""

import json
from collections.abc import Sequence
from functools import cache

from hashgraph_dagster.database import load_sql, quote_identifier, quote_literal
from hashgraph_dagster.ingestion.readers.format_detection import ACCOUNT_KEYS, ColumnOverrides, match_columns
from hashgraph_dagster.ingestion.readers.formats import OPTIONAL_FIELDS, Flat, Format, Nested
from hashgraph_dagster.ingestion.readers.json_documents import NOT_AN_OBJECT
from hashgraph_dagster.ingestion.readers.text import TOO_LONG, TOO_LONG_PROBLEM

_KEY_PREFIXES = ["", *(f"{key}." for key in ACCOUNT_KEYS)]
JSON_KEYS = f"""
    with key_lists as (
        select distinct try(json_keys(json, {["$", *(f"$.{key}" for key in ACCOUNT_KEYS)]})) as lists from chunk
    )
    select distinct prefix || unnest(keys)
    from (select unnest({_KEY_PREFIXES}) as prefix, unnest(lists) as keys from key_lists)"""


def select_records(format: Format, entries: str) -> str:
    absent = ", ".join(f"null::{kind} as {name}" for name, kind in OPTIONAL_FIELDS.items())
    true_fields = "".join(f", true as {name}" for name in format.true_fields.split())
    return f"""
        with entries as ({entries}),
        format_rows as (
            select source_location, author_id, created_at, text, {", ".join(OPTIONAL_FIELDS)}
            from (select * {true_fields} from ({format.select}) union all by name (select {absent} limit 0))
        ),
        timed_rows as ({load_sql("ingestion/times")})
        from ({load_sql("ingestion/records")})"""


def select_table_entries(format: Flat, present: Sequence[str]) -> str:
    fields = (
        quote_identifier(name) if name in present else f"null::varchar as {quote_identifier(name)}"
        for name in format.fields
    )
    return f"select {_format_source_location('problem', 'null::varchar')}, {', '.join(fields)} from chunk"


@cache
def select_nested_entries(format: Nested) -> str:
    return _select_parsed_json(f"from_json(json, {quote_literal(json.dumps(format.shape))})", "parsed.*")


def select_flat_json_entries(format: Flat, keys: Sequence[str], overrides: ColumnOverrides) -> str:
    """Each record supplies a field from the best of the keys that it has, whatever other records call that field."""
    found = match_columns(format, tuple(sorted({*keys, *(name for _, name in overrides if "." in name)})), overrides)
    pointers = {
        name: [pointer for key in found.get(name, []) for pointer in _get_pointers(key)] for name in format.fields
    }
    used = sorted({pointer for candidates in pointers.values() for pointer in candidates}) or ["/"]
    fields = (
        f"coalesce({''.join(f'parsed[{used.index(pointer) + 1}], ' for pointer in candidates)}null::varchar) "
        f"as {quote_identifier(name)}"
        for name, candidates in pointers.items()
    )
    return _select_parsed_json(f"json_extract_string(json, [{', '.join(map(quote_literal, used))}])", ", ".join(fields))


def _get_pointers(key: str) -> list[str]:
    """Return the JSON pointers that `key` may mean: `a.b` is a key of its own, or a path."""
    pointer = "/" + key.replace("~", "~0").replace("/", "~1")
    return [pointer, pointer.replace(".", "/")] if "." in key else [pointer]


def _select_parsed_json(call: str, fields: str) -> str:
    problem = f"""coalesce(problem, case
        when parsed is not null then null
        when starts_with(json, {quote_literal(TOO_LONG)}) then {quote_literal(TOO_LONG_PROBLEM)}
        else {quote_literal(NOT_AN_OBJECT)}
    end)"""
    return (
        f"select {_format_source_location(problem, 'json')}, {fields} from (select *, try({call}) as parsed from chunk)"
    )


def _format_source_location(problem: str, line: str) -> str:
    return f"{{'file': file, 'line': line, 'problem': {problem}, 'json': {line}}} as source_location"
