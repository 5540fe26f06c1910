"""What `--pseudonymise` keeps of a table. Text that is not listed here is left out, so a new column starts safe."""

import re

import duckdb
from duckdb.sqltypes import DuckDBPyType

from hashgraph_dagster.tables import Table

ACCOUNT = re.compile(r"(\w+_)?author_(id|name)")
IDENTIFIER = re.compile(r"(\w+_)?(id|hash|hashes|tokens)")  # of any type; token ids would spell out the text
# By name, in any table or nested in a column; or as `table.column`.
PUBLIC_TEXT = {
    *("hashtag", "hashtag_a", "hashtag_b", "neighbour", "spelling", "marked_hashtags"),
    *("language", "format", "span", "method", "side", "episode_id"),
    *("hijack_words.word", "hijack_episodes.reason", "hijack_verdicts.reason", "trending_hashtags.reason"),
}


def select_pseudonymous_columns(table: Table) -> dict[str, str]:
    """Return the SQL of each kept column of `table`. It needs the functions `pseudonym` and `mentioned`."""
    kept = {}
    for column in table.columns:
        if column.values or f"{table.name}.{column.name}" in PUBLIC_TEXT:
            kept[column.name] = column.name
        elif column.name == "text":
            kept["mentions"] = "if(contains(text, '@') or contains(text, '＠'), mentioned(text), '')"
        elif value := _select_safe_value(column.name, duckdb.sqltype(column.type), column.name):
            kept[column.name] = value
    return kept


def _select_safe_value(name: str, column_type: DuckDBPyType, value: str) -> str | None:
    if column_type.id == "list":
        item = _select_safe_value(name, _get_child_types(column_type)["child"], "item")
        return item and f"list_transform({value}, lambda item: {item})"
    if column_type.id == "struct":
        fields = (
            (field, _select_safe_value(field, field_type, f"({value}).{field}"))
            for field, field_type in _get_child_types(column_type).items()
        )
        field_list = ", ".join(f"'{field}': {kept}" for field, kept in fields if kept)
        return field_list and f"{{{field_list}}}"
    if ACCOUNT.fullmatch(name):
        return f"pseudonym({value}::varchar)"
    if column_type.id == "boolean" or name in PUBLIC_TEXT:
        return value
    is_number_or_time = re.search("int|double|float|decimal|date|time", column_type.id)
    return value if is_number_or_time and not IDENTIFIER.fullmatch(name) else None


def _get_child_types(column_type: DuckDBPyType) -> dict[str, DuckDBPyType]:
    return {name: child for name, child in column_type.children if isinstance(child, DuckDBPyType)}
