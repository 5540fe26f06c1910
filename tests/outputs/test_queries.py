"""`related`, `pair` and `pairs`, on the command line and in Python."""

import json
import shutil
import subprocess
import sys
from datetime import datetime

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import build_tables, fetch_rows, make_random_posts, make_warehouse, to_date, write_csv

from hashgraph_dagster.api import Hashgraph
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.storage.warehouse import Warehouse

DAYS = [*range(27, 34), 35, 36]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("questions")
    chosen = {"top_pairs": 5, "hourly_similarity": True, "sliding_days": 3, "term_weight_span": "month"}
    warehouse = make_warehouse(directory / "warehouse", timezone="Asia/Kolkata", **chosen)
    rows = make_random_posts(1, DAYS, per_day=60)
    rows += [(f"{n}", "bot", f"{to_date(30)}", "#Straße #\x1b[2J #Sale") for n in range(30)] + [
        ("0", "a", to_date(30), "#alone")
    ]
    build_tables(warehouse, write_csv(directory / "posts.csv", rows))
    return warehouse


@settings(max_examples=12)
@given(
    st.lists(st.integers(0, 11), min_size=2, max_size=2, unique=True),
    st.sampled_from([("pair", "day", 1), ("hourly", "hour", 1), ("window", "day", 3)]),
)
def test_a_pair_scored_on_demand_equals_the_tables(built, numbers, how):
    (table, by, window), (a, b) = how, sorted(f"tag{n}" for n in numbers)
    found = Hashgraph(built.root).pair(b, a, by=by, window=window)
    stored = f"select {by}, posts, direct_sim, indirect_sim from {table}_similarity"
    stored = {row[0]: row[1:] for row in fetch_rows(built, f"{stored} where hashtag_a = '{a}' and hashtag_b = '{b}'")}
    series = {row[0]: row[1:] for row in found.series.rows()}
    assert stored.keys() <= series.keys()
    assert list(series) == sorted(series)
    assert series == {period: pytest.approx(stored.get(period, (0, 0, 0))) for period in series}
    assert found.neighbours.is_empty() or found.neighbours["share"].sum() == pytest.approx(1)


def test_related_equals_the_stored_affinity_set_and_takes_a_day(built):
    api = Hashgraph(built.root)
    stored = "select neighbour, posts, direct_sim, indirect_sim, label, rests_on from affinity_sets"
    assert api.related("#TAG1").rows() == fetch_rows(built, f"{stored} where hashtag = 'tag1' order by rank")
    edges = f"from pair_similarity where day = '{to_date(28)}' and 'tag1' in (hashtag_a, hashtag_b)"
    expected = [score for (score,) in fetch_rows(built, f"select indirect_sim {edges} order by 1 desc limit 3")]
    for typed in (to_date(28), datetime(2021, 3, 28, 9), "2021/3/28", "28.03.2021", "March 28, 2021"):
        found = api.related("tag1", day=typed, by="indirect", limit=3)
        assert found["indirect_sim"].to_list() == pytest.approx(expected)


def test_the_commands_print_what_the_api_returns(built, hashgraph):
    def run_command(*arguments):
        return hashgraph(*arguments, "--warehouse", built.root)

    api = Hashgraph(built.root)
    assert json.loads(run_command("related", "STRASSE", "--format", "json").out) == api.related("straße").to_dicts()
    assert json.loads(run_command("pairs", "--format", "json").out) == api.pairs().to_dicts() != []
    assert run_command("pair", "tag0", "tag1", "--format", "csv").out.startswith("day,posts,direct_sim,indirect_sim\n")
    story = run_command("pair", "#sale", "straße").out
    assert "#Sale + #Straße: event. 30 posts by 1 account on 1 day.\nIt rests on a handful of accounts." in story
    assert "▁▁▁█▁" in story
    assert "A bar is the peak of 3 hours" in run_command("pair", "tag0", "tag1", "--by", "hour").out
    assert run_command("pair", "alone", "sale").out == "#alone + #Sale: no post joins them.\n"
    assert "shares no post" in run_command("related", "alone").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("related strase", "Did you mean #Straße?"),
        ("related tag0 --day 03/04/2021", "year-month-day"),
        ("related tag0 --day 2020-01-01", "The data runs from 2021-03-27"),
        ("related tag0 --from 2021-04-02 --to 2021-04-01", "after it ends"),
        ("related tag0 --day 2021-04-02 --to 2021-04-03", "either one day or a range"),
        ("pair tag0 #TAG0", "needs two different hashtags"),
        ("pair tag0 tag1 --by hour --window 2", "got window=2, by=hour"),
    ],
)
def test_an_invalid_query_is_refused_with_a_message(built, hashgraph, arguments, message):
    result = hashgraph(*arguments.split(), "--warehouse", built.root)
    assert result.status == 2
    assert message in result.err


def test_the_api_refuses_wrong_choices_and_writes(built):
    api = Hashgraph(built.root)
    assert api.sql("select day from days order by day desc")["day"].is_sorted(descending=True)
    for call in (
        lambda: api.pairs("eventful"),
        lambda: api.pair("tag0", "tag1", by="1; --"),
        lambda: api.sql("copy days to 'x'"),
        lambda: api.sql("from nowhere"),
    ):
        with pytest.raises(UsageError):
            call()


def test_a_table_that_is_not_built_raises_an_error(hashgraph, warehouse):
    build_tables(warehouse, write_csv("a.csv", make_random_posts(1, [1])), tables=["source_files", "raw_posts"])
    for question in ("hijacks", "trending", "pairs", "related tag0", "pair tag0 tag1", "explain tag0"):
        result = hashgraph(*question.split())
        assert (result.status, result.out, "is not built" in result.err) == (1, "", True)
    with pytest.raises(HashgraphError, match="hijack_episodes is not built"):
        Hashgraph().hijacks()


def test_a_query_warns_of_stale_tables(hashgraph, built, tmp_path):
    warehouse = Warehouse.open(shutil.copytree(built.root, tmp_path / "warehouse"))
    assert hashgraph("pairs").err == ""
    warehouse.update_settings({"top_pairs": 6})
    assert "Out of date: pair_variance" in hashgraph("pairs").err
    assert hashgraph("related", "tag0").err == ""
    with pytest.warns(UserWarning, match="Out of date: top_pairs"):
        Hashgraph().sql("from Top_Pairs")
    build_tables(warehouse, tables=["top_pairs", "pair_variance"])
    assert hashgraph("pairs").err == ""
    build_tables(warehouse, write_csv("more.csv", make_random_posts(2, [37])), tables=["source_files"])
    assert "Out of date" in hashgraph("related", "tag0").err


def test_a_query_imports_nothing_heavy(built):
    command = [sys.executable, "-X", "importtime", "-m", "hashgraph_dagster", "pair", "tag0", "tag1", "--warehouse"]
    log = subprocess.run([*command, built.root], capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"dagster", "numpy", "pandas", "polars", "pyarrow"}


def test_a_notebook_can_query_while_it_has_the_catalog_open(warehouse, tmp_path):
    build_tables(warehouse, write_csv(tmp_path / "first.csv", make_random_posts(1, [1], per_day=5)))
    with duckdb.connect(warehouse.catalog, read_only=True) as own:
        memory = own.sql("select current_setting('memory_limit')").fetchall()
        build_tables(warehouse, write_csv(tmp_path / "second.csv", make_random_posts(2, [2], per_day=5)))
        assert Hashgraph(warehouse.root).sql("select count(distinct day) from raw_posts").item() == 2
        assert own.sql("select current_setting('memory_limit')").fetchall() == memory
