"""Past `memory_limit`, work spills to disk."""

import duckdb
import pytest
from support.helpers import fetch_rows

from hashgraph_dagster.database import limit_memory
from hashgraph_dagster.errors import UsageError


def fetch_limit(con):
    return con.sql("select parse_formatted_bytes(current_setting('memory_limit'))").fetchall()[0][0]


def test_the_default_is_at_most_half_of_what_duckdb_finds(con, tmp_path):
    found = fetch_limit(con) / 0.8
    limit_memory(con, "auto", tmp_path)
    once = fetch_limit(con)
    limit_memory(con, "auto", tmp_path)
    assert 0 < fetch_limit(con) == once <= 0.51 * found


def test_work_past_the_limit_spills(tmp_path):
    with duckdb.connect() as con:
        limit_memory(con, "60MB", tmp_path / "spill")
        con.execute("create table large as select md5(range::varchar) as text from range(2_000_000)").fetchall()
        assert list((tmp_path / "spill").iterdir())
        limit_memory(con, "70MB", tmp_path / "spill")
        assert con.sql("select count(text) from large").fetchall() == [(2_000_000,)]


def test_the_setting_takes_sizes_as_people_type_them(warehouse):
    for typed in ("1,5 gb", "1.5G", "1500 MB"):
        warehouse.update_settings({"memory_limit": typed})
        assert fetch_rows(warehouse, "select current_setting('memory_limit')") == [("1.3 GiB",)]
    for typed in ("4", "1MB", "lots"):
        with pytest.raises(UsageError, match="memory_limit"):
            warehouse.update_settings({"memory_limit": typed})
