"""Every post that was read is in `posts`, or is counted as a duplicate or as excluded."""

import shutil
import zoneinfo
from importlib import resources

import duckdb
import pytest
import pytz
from support.helpers import POST_TABLES, build_tables, fetch_rows, to_date, write_csv

from hashgraph_dagster.cli.summary import print_summary
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot


@pytest.fixture
def outdated_system_zones(tmp_path):
    """Python's data for America/Vancouver is an hour ahead of DuckDB's."""
    (tmp_path / "zones" / "America").mkdir(parents=True)
    shutil.copy(resources.files("tzdata") / "zoneinfo/America/Denver", tmp_path / "zones/America/Vancouver")
    zoneinfo.reset_tzpath([tmp_path / "zones"])
    zoneinfo.ZoneInfo.clear_cache()
    yield
    zoneinfo.reset_tzpath()
    zoneinfo.ZoneInfo.clear_cache()


def test_no_post_is_lost_where_the_system_zone_data_differs(warehouse, outdated_system_zones, hashgraph, monkeypatch):
    warehouse.update_settings({"timezone": "America/Vancouver"})
    rows = [("1", "a", "2021-03-02T07:30:00Z", "before midnight"), ("2", "a", "2021-03-02T20:00:00Z", "noon")]
    build_tables(warehouse, write_csv("a.csv", rows), tables=POST_TABLES)
    assert list(WarehouseSnapshot(warehouse).raw.days) == ["2021-03-01", "2021-03-02"]
    assert fetch_rows(warehouse, "select post_id, day from posts order by all") == [
        ("1", to_date(1)),
        ("2", to_date(2)),
    ]
    # pytz, which gives DuckDB's results their zone, is made to disagree too.
    monkeypatch.setitem(pytz._tzinfo_cache, "America/Vancouver", pytz.timezone("America/Denver"))
    output = hashgraph("sql", "select created_at from posts where post_id = '1'", "--format", "json").out
    assert "2021-03-01T23:30:00-08:00" in output


def test_the_summary_counts_duplicates_and_exclusions_and_reports_missing_posts(warehouse, capsys):
    warehouse.update_settings({"blocked_authors": ["bot"]})
    first_day = [(f"{n}", "ann", to_date(1), "#x") for n in (1, 2, 3)]
    second_day = (
        [("4", "ann", to_date(2), "#x")] * 2 + [("5", "bot", to_date(2), "#x")] * 2 + [("6", "bot", to_date(2), "#x")]
    )
    build_tables(warehouse, write_csv("a.csv", first_day), write_csv("b.csv", first_day + second_day))
    print_summary(warehouse)
    output = capsys.readouterr()
    assert "4 posts on 2 days" in output.out
    assert "Not counted: 5 duplicates, and 2 posts excluded by the settings." in output.out
    assert "unaccounted" not in output.err

    days_file = warehouse.root / "tables" / "days" / "all.parquet"
    duckdb.sql(f"from '{days_file}' where day != '{to_date(1)}'").pl().write_parquet(days_file)
    print_summary(warehouse)
    output = capsys.readouterr()
    assert "Not counted: 5 duplicates, and 2 posts excluded by the settings." in output.out
    assert "3 posts unaccounted for" in output.err
