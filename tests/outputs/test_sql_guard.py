"""`hashgraph sql` and `Hashgraph.sql` run any select, and write no file."""

import json
import re
from pathlib import Path

import pytest
from support.helpers import POST_TABLES, build_tables, make_warehouse, write_csv

from hashgraph_dagster.api import Hashgraph
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.outputs.sql_guard import DYNAMIC_SQL_FUNCTIONS

COPY_CTE = "with x as (copy (select 1) to $path) select 'ann'"
SERIALIZED_COPY = "from json_execute_serialized_sql(json_serialize_sql($inner$ " + COPY_CTE + " $inner$))"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sql_guard")
    warehouse = make_warehouse(directory / "warehouse")
    rows = [("1", "ann", "2021-03-01", "a copy #x"), ("2", "bob", "2021-03-01", "#x"), ("3", "bob", "2021-03-01", "#y")]
    build_tables(warehouse, write_csv(directory / "posts.csv", rows), tables=POST_TABLES)
    return warehouse.root


@pytest.mark.parametrize(
    "template",
    [
        "copy posts to $path",
        "select 1; copy posts to $path",
        "export database $path",
        "attach $path as other (read_write)",
        "with x as (copy (select 1) to $path) from x",
        "with é as materialized (/* é */\u00a0COPY (select 1) to $path) from é",
        "copy (pivot posts on author_id) to $path",
        "explain analyze copy (pivot posts on author_id) to $path",
        "create temp table t as pivot posts on author_id",
        f"pivot posts on author_id in ({COPY_CTE})",
        "with x as (copy (select 1) to $path) pivot posts on author_id",
        SERIALIZED_COPY,
        f'from system.main."QUERY" -- comment\n($outer$ {SERIALIZED_COPY} $outer$)',
        f"/* ' */; from query\u200b($outer$ {SERIALIZED_COPY} $outer$)",
        "from enable_logging(storage = 'file', storage_path = $path)",
        "from enable_profiling(format = 'json', save_location = $path)",
        "drop view posts",
        "",
    ],
)
def test_a_query_neither_creates_nor_overwrites_a_file(hashgraph, root, template):
    partition = root / "tables" / "posts" / "2021-03.parquet"
    original_bytes = partition.read_bytes()
    for path in (partition, Path("new.json").resolve()):
        sql = template.replace("$path", f"'{path}'")
        assert hashgraph("sql", sql, "--warehouse", root).status == 2
        with pytest.raises(UsageError):
            Hashgraph(root).sql(sql)
    assert partition.read_bytes() == original_bytes
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("pivot (select author_id from posts) on author_id; -- counts", {"ann": 1, "bob": 2}),
        ("with p as (pivot (select author_id from posts) on author_id) select bob from p", {"bob": 2}),
        (
            """select count(*) as "copy", 1 as query from posts where text like '%copy%' -- copy""",
            {"copy": 1, "query": 1},
        ),
        ("select count(*) as n from (describe select day, text from posts)", {"n": 2}),
        ("select team from posts join 'teams.csv' using (author_id)", {"team": "red"}),
    ],
)
def test_a_select_or_pivot_is_answered(hashgraph, root, sql, expected):
    write_csv("teams.csv", [("ann", "red")], ("author_id", "team"))
    assert json.loads(hashgraph("sql", sql, "--warehouse", root, "--format", "json").out) == [expected]
    assert Hashgraph(root).sql(sql).to_dicts() == [expected]


def test_every_table_function_of_duckdb_is_classified(con):
    """Fails when an upgrade of DuckDB adds a table function, which must then be checked for writes."""
    readers = r"(read|duckdb|pragma|parquet|test|python|arrow)_\w+|\w+_(scan|names)|json_(each|tree)|glob|sniff_csv"
    generators = "generate_series|range|repeat|repeat_row|unnest|summary|query_table|which_secret"
    in_memory_state = r"(en|dis)able_(logging|profiling)|(force_)?checkpoint|truncate_duckdb_logs|\w+_grammar_extension"
    classified = "|".join([readers, generators, in_memory_state, DYNAMIC_SQL_FUNCTIONS.pattern])
    names = con.sql("select function_name from duckdb_functions() where function_type = 'table'").fetchall()
    assert [name for (name,) in names if not re.fullmatch(classified, name)] == []
