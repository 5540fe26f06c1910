"""Each check is made to fail."""

import re
import shutil

import pytest
from support.helpers import (
    build_tables,
    dump_tables,
    fetch_rows,
    make_random_posts,
    make_spam,
    make_warehouse,
    to_date,
    write_csv,
)

from hashgraph_dagster.engine import build as building
from hashgraph_dagster.engine.checks import run_checks
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot, find_stale_partitions
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

BREAKAGES = {
    "file_books": "select * replace (posts + 1 as posts) from good",
    "day_books": "from good offset 1",
    "pair_order": "select * replace (hashtag_b as hashtag_a, hashtag_a as hashtag_b) from good",
    "authors_posted": "select * replace (posts + 1 as authors) from good",
    "within_hashtag_counts": "select * replace (1000 as cooccurrence_posts) from good",
    "window_order": "select * replace (date '2021-03-02' as window_start, date '2021-03-01' as window_end) from good",
    "key": "from good union all from good",
}
BLOCKING = [(table, check) for table in TABLES.values() for check in table.get_all_checks() if check.blocking]


def get_breakage(table, check):
    column, _, kind = check.name.rpartition("_")
    if kind == "range":
        return f"select * replace ({check.low - 1 if check.high is None else check.high + 1} as {column}) from good"
    if kind == "values":
        return f"select * replace ('other' as {column}) from good"
    if check.name == "nulls":
        required = [column.name for column in table.columns if not column.nullable][-1]
        return f"select * replace (null as {required}) from good"
    return BREAKAGES[check.name]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    warehouse = make_warehouse(directory / "warehouse", popular_min_posts=5, hourly_similarity=True, sliding_days=2)
    rows = [*make_random_posts(1, range(1, 11)), *make_spam(10), ("1", "a", "soon", "x")]
    build_tables(warehouse, write_csv(directory / "a.csv", rows))
    return warehouse


@pytest.fixture
def built(template, tmp_path):
    return Warehouse.open(shutil.copytree(template.root, tmp_path / "copy"))


@pytest.mark.parametrize(("table", "check"), BLOCKING, ids=[f"{t.name}-{c.name}" for t, c in BLOCKING])
def test_each_blocking_check_can_fail(template, con, table, check):
    snapshot = WarehouseSnapshot(template)
    target = snapshot.get_tasks(table)[-1]
    parameters = building.open_inputs(snapshot, con, table, [target])
    con.execute(f"create view good as {snapshot.select_partitions(table.name, [target.key])}")
    con.execute(f"create view staged as {table.select_typed(f'({get_breakage(table, check)})')}")
    failures = run_checks(con, table, [target.key], parameters)[target.key].failures
    [failure] = [failure for failure in failures if failure.check == check]
    assert failure.failing_row_count >= len(failure.faults) > 0
    assert not re.search(r"word\d|user\d|tag\d|` failed", failure.message), failure.message


def break_pairs_on(monkeypatch, number):
    real = building.load_sql
    broken = (
        f"select * replace (if(day = '{to_date(number)}', 999, authors) as authors) from ({real('graph/pair_counts')})"
    )
    monkeypatch.setattr(building, "load_sql", lambda name: broken if name == "graph/pair_counts" else real(name))


def test_a_failed_day_keeps_its_last_good_rows_and_the_others_go_on(built, monkeypatch):
    def fetch_pairs(number):
        return fetch_rows(built, f"from pair_counts where day = '{to_date(number)}' order by all")

    before = fetch_pairs(3), fetch_pairs(4)
    with monkeypatch.context() as patch, pytest.raises(HashgraphError, match=r"pair_counts \(2021-03-03\) was not"):
        break_pairs_on(patch, 3)
        build_tables(built, write_csv("late.csv", make_random_posts(2, [3, 4])))
    assert fetch_pairs(3) == before[0]
    assert fetch_pairs(4) != before[1]
    assert [(item.table.name, item.key, item.has_failed) for item in find_stale_partitions(built)] == [
        ("pair_counts", "2021-03-03", True)
    ]
    build_tables(built)
    assert fetch_pairs(3) != before[0]
    assert find_stale_partitions(built) == []


def test_a_virtual_table_is_read_from_its_cache_only_if_it_passed(built, monkeypatch):
    expected, load_sql = fetch_rows(built, "from term_weights order by all"), building.load_sql
    broken = f"select * replace (-posts as posts) from ({load_sql('graph/hashtag_counts')})"
    monkeypatch.setattr(building, "load_sql", lambda name: broken if name == "graph/hashtag_counts" else load_sql(name))
    with pytest.raises(HashgraphError, match="hashtag_counts"):
        build_tables(built, tables=["hashtag_counts", "term_weights"], force=True)
    assert not WarehouseSnapshot(built).get_manifest("term_weights").failed
    assert fetch_rows(built, "from term_weights order by all") == expected


def test_a_day_that_never_passed_is_no_day_of_zeros(built, monkeypatch):
    constant = [(f"{n}", "a", f"{to_date(n)}", "#p #q") for n in range(1, 12)]
    break_pairs_on(monkeypatch, 11)
    with pytest.raises(HashgraphError):
        build_tables(built, write_csv("new.csv", constant))
    assert fetch_rows(built, "select direct_variance from pair_variance where hashtag_a = 'p'") == [(0,)]


def get_warnings(warehouse):
    snapshot = WarehouseSnapshot(warehouse)
    records = ((key, record) for name in TABLES for key, record in snapshot.get_manifest(name).published.items())
    return {(check, key): message for key, record in records for check, message in record.check_messages.items()}


def test_each_warning_can_be_raised_and_blocks_nothing(warehouse):
    warehouse.update_settings({"max_hashtags_per_post": 5})
    build_tables(warehouse, write_csv("good.csv", make_random_posts(1, [1, 2, 3], per_day=200)))
    assert get_warnings(warehouse) == {}

    rows = (
        make_random_posts(2, [5], per_day=200)
        + make_random_posts(2, [6], per_day=40)
        + make_random_posts(2, [7], per_day=900)
    )
    rows += [(*row[:3], "untagged") for row in make_random_posts(2, [8], per_day=200)]
    rows += make_spam(7)
    rows += [("1", "a", f"{to_date(2)}", "#a #b #c #d #e #f")]
    flawed = write_csv("flawed.csv", rows + [("1", "a", "soon", "x")] * 100)
    duplicates = write_csv("duplicates.csv", rows[:1] * 3)
    build_tables(warehouse, flawed, duplicates, write_csv("other.csv", [], ("item", "price")))
    expected = {
        ("gap", "2021-03-05"), ("partial_day", "2021-03-06"), ("volume_change", "2021-03-06"),
        ("volume_change", "2021-03-07"), ("tagged_share_change", "2021-03-08"), ("late_data", "2021-03-02"),
        ("stuffed_posts", "2021-03-02"), ("reject_rate", "all"), ("usable", "all"), ("no_new_alert", "all"),
        ("suspected_misread", "all"),
    }  # fmt: skip
    warnings = get_warnings(warehouse)
    assert warnings.keys() == expected
    assert warnings["gap", "2021-03-05"] == "No posts on 2021-03-04."
    assert warnings["partial_day", "2021-03-06"] == "40 posts, usually 200."
    assert warnings["stuffed_posts", "2021-03-02"].startswith("1 of 201 posts have more hashtags")
    assert re.fullmatch(r"0% of posts have a hashtag, usually \d+%\.", warnings["tagged_share_change", "2021-03-08"])
    assert "other.csv could not be used" in warnings["usable", "all"]
    assert {name for name, _ in expected} == {c.name for t in TABLES.values() for c in t.checks if not c.blocking}
    assert all(dump_tables(warehouse)[name] for name in ("posts", "graph_stats", "pair_variance"))
