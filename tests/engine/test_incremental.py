"""After any order of arrivals, every table equals a clean build; and only what depends on a change is rebuilt."""

import random
import shutil
from itertools import pairwise

import pytest
from support.helpers import build_tables, dump_tables, fetch_rows, make_random_posts, make_warehouse, to_date, write_csv

from hashgraph_dagster.engine import batches, code_version
from hashgraph_dagster.engine.snapshot import find_stale_partitions
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

DAYS = [*range(26, 31), *range(32, 38)]  # across the end of March, with a gap
PER_DAY = {"raw_posts", "posts", "post_hashtags", "hashtag_counts", "pair_counts", "graph_stats"}
WEIGHTED = {"term_weights", "pair_similarity", "pair_totals", "top_pairs", "pair_variance", "affinity_sets"}
WEIGHTED |= {"distributions", "distribution_fits", "preferential_attachment", "dataset_summary"}


def to_keys(*numbers):
    return {to_date(number).isoformat() for number in numbers}


def dump_clean_build(root, files, **settings):
    warehouse = make_warehouse(root, **settings)
    build_tables(warehouse, *files)
    return dump_tables(warehouse)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    warehouse = make_warehouse(directory / "warehouse", popular_min_posts=5)
    build_tables(warehouse, write_csv(directory / "first.csv", make_random_posts(1, DAYS)))
    return warehouse


@pytest.fixture
def built(template, tmp_path):
    return Warehouse.open(shutil.copytree(template.root, tmp_path / "it's a [copy]=1"))


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (1, {}),
        pytest.param(2, {"term_weight_span": "month"}, marks=pytest.mark.extended),
        pytest.param(3, {"timezone": "Asia/Kolkata"}, marks=pytest.mark.extended),
        pytest.param(4, {"count_reposts": False}, marks=pytest.mark.extended),
    ],
)
def test_any_order_of_arrivals_equals_a_clean_build(tmp_path, seed, settings, monkeypatch):
    rng = random.Random(seed)
    rows = make_random_posts(seed, DAYS)
    rows += [(id, author, time, f"{text} #longer") for id, author, time, text in rng.sample(rows, 25)]
    rows += [(id, author, time, f"RT @x: {text}") for id, author, time, text in rng.sample(rows, 10)]
    rows += [(rng.choice(["", "1", "2"]), *row[1:]) for row in rng.sample(rows, 25)]
    rows.sort(key=lambda row: (row[2][:10], rng.random()))
    cuts = [0, *sorted(rng.sample(range(len(rows)), 3)), len(rows)]
    parts = [rows[start:end] + rng.sample(rows, 3) for start, end in pairwise(cuts)]
    settings = settings | {"popular_min_posts": 5}
    expected = dump_clean_build(tmp_path / "clean", [write_csv("all.csv", rows)], **settings)
    assert all(expected[name] for name in (*PER_DAY - {"raw_posts"}, "hijack_days"))
    assert any(score for _, _, score, *_ in expected["topic_scores"])

    monkeypatch.setattr(batches, "MAX_BATCH_DAYS", 4)
    warehouse = make_warehouse(tmp_path / "stepwise", **settings)
    for part in rng.sample([*parts, parts[0]], len(parts) + 1):
        build_tables(warehouse, write_csv(f"{rng.random()}.csv", rng.sample(part, len(part))))
    assert dump_tables(warehouse) == expected
    assert find_stale_partitions(warehouse) == []


def test_a_copy_is_up_to_date_and_reads_its_own_files(built):
    assert build_tables(built) == {}
    [(view,)] = fetch_rows(built, "select sql from duckdb_views() where view_name = 'posts'")
    assert "copy" in view
    assert (
        fetch_rows(built, "select count(*) from raw_posts")
        == fetch_rows(built, "select count(*) from posts")
        == [(330,)]
    )


def test_a_late_file_rebuilds_its_day_and_rescores_the_others(built):
    rebuilt = build_tables(built, write_csv("late.csv", make_random_posts(2, [35], per_day=3)))
    assert {name: rebuilt[name] for name in PER_DAY} == dict.fromkeys(PER_DAY, to_keys(35))
    assert rebuilt["daily_health"] == to_keys(35, 36, 37)
    assert rebuilt["pair_similarity"] == to_keys(*DAYS)


def test_monthly_weights_rebuild_no_other_month(built):
    built.update_settings({"term_weight_span": "month"})
    assert set(build_tables(built)) == WEIGHTED
    assert fetch_rows(built, "select distinct span from term_weights order by all") == [("2021-03",), ("2021-04",)]
    rebuilt = build_tables(built, write_csv("new.csv", make_random_posts(2, [38])))
    assert (rebuilt["term_weights"], rebuilt["pair_similarity"]) == ({"2021-04"}, to_keys(*range(32, 39)))


def test_a_grown_file_builds_and_stores_only_its_new_days(built):
    rebuilt = build_tables(built, write_csv("grown.csv", make_random_posts(1, [*DAYS, 38])))
    assert rebuilt["posts"] == to_keys(38)
    assert len(list(built.raw.glob("posts/2*"))) == len(DAYS) + 1


def test_a_setting_rebuilds_what_uses_it_and_status_says_why(built):
    built.update_settings({"top_pairs": 3})
    assert [(item.table.name, item.reason) for item in find_stale_partitions(built)] == [
        ("top_pairs", "top_pairs was changed"),
        ("pair_variance", "top_pairs changed"),
        ("dataset_summary", "pair_variance changed"),
    ]
    assert set(build_tables(built)) == {"top_pairs", "pair_variance", "dataset_summary"}


def test_changed_code_rebuilds_its_table_and_what_follows(built, monkeypatch):
    real = code_version.compute_table_version
    monkeypatch.setattr(
        "hashgraph_dagster.engine.snapshot.compute_table_version",
        lambda table: real(table) + "x" * (table.name == "term_weights"),
    )
    planned = {(item.table.name, item.key) for item in find_stale_partitions(built)}
    rebuilt = build_tables(built)
    assert set(rebuilt) == WEIGHTED
    assert planned == {(name, key) for name, keys in rebuilt.items() for key in keys}


def test_a_code_version_covers_the_kernels_and_macros_that_a_table_uses():
    def read_code(name):
        return "".join(code_version.read_sources([code_version.get_source_path(TABLES[name])]))

    assert "def _walk_part(" in read_code("pair_similarity")
    assert "def _walk_part(" not in read_code("topic_scores")
    assert '{"post":' in read_code("cohort_windows")
    assert "first_past_day" in read_code("cohort_windows")
    assert "def extract_hashtags(" in read_code("post_hashtags")
    assert "create macro" not in read_code("pair_counts")


def test_a_code_version_follows_every_form_of_import_and_ignores_comments(tmp_path, monkeypatch):
    def read_step(directory_name, step, sql="select '--  a' -- why"):
        package = tmp_path / directory_name / "hashgraph_dagster"
        (package / "tables/transforms").mkdir(parents=True)
        for name, text in {"step.py": step, "a.py": "A = 1", "b.py": "B = 1", "c.py": "C = 1", "q.sql": sql}.items():
            (package / "tables/transforms" / name).write_text(text)
        monkeypatch.setattr(code_version, "PACKAGE", package)
        monkeypatch.setattr(code_version, "SQL_DIRECTORY", package / "tables")
        return code_version.read_sources([package / "tables/transforms" / "step.py"])

    step = """
import hashgraph_dagster.tables.transforms.a
from . import b
def build():
    from hashgraph_dagster.tables.transforms import c
    return load_sql("transforms/q")
"""
    sources = read_step("plain", step)
    assert {"A = 1", "B = 1", "C = 1", "select '--  a'"} < set(sources)
    assert read_step("commented", f'"""Docstring."""{step}# comment', "-- what\nselect\n  '--  a'") == sources


def test_a_new_duckdb_rebuilds_the_tables_that_depend_on_its_hashes(monkeypatch):
    before = {name: code_version.compute_table_version(table) for name, table in TABLES.items()}
    monkeypatch.setattr("duckdb.__version__", "99.0.0")
    changed = {
        name for name, table in TABLES.items() if code_version.compute_table_version.__wrapped__(table) != before[name]
    }
    assert {"post_hashtags", "sampled_posts"} <= changed
    assert "graph_stats" not in changed


def test_a_new_time_zone_needs_no_input_file(tmp_path):
    rows = [
        *make_random_posts(1, [1, 2]),
        ("1", "a", "2021-03-09 23:30", "local #x"),
        ("2", "a", "2021-03-05T01:00Z", "#x"),
    ]
    warehouse = make_warehouse(tmp_path / "w")
    build_tables(warehouse, write_csv("a.csv", rows))
    (tmp_path / "a.csv").unlink()
    warehouse.update_settings({"timezone": "America/Los_Angeles"})
    build_tables(warehouse)
    assert dump_tables(warehouse) == dump_clean_build(
        tmp_path / "c", [write_csv("b.csv", rows)], timezone="America/Los_Angeles"
    )
    assert fetch_rows(warehouse, "select day from raw_posts where id = '2'") == [(to_date(4),)]


def test_a_day_whose_posts_are_all_blocked_is_a_gap(warehouse):
    warehouse.update_settings({"blocked_authors": ["@Bot"]})
    rows = [(f"{n}", author, f"{to_date(n)}", "#x #y") for n, author in enumerate(["a", "bot", "a"], 1)]
    build_tables(warehouse, write_csv("a.csv", rows))
    assert fetch_rows(warehouse, "select status from days order by day") == [("complete",), ("gap",), ("complete",)]
    assert fetch_rows(warehouse, "select count(*) from graph_stats") == [(2,)]
