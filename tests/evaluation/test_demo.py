"""The demo goes through the same assets as real data, and what was planted in it is found."""

import json
import subprocess

import pytest
from support.helpers import HASHGRAPH, build_tables, fetch_rows, make_random_posts, make_warehouse, write_csv

from hashgraph_dagster.evaluation.demo import make_posts
from hashgraph_dagster.storage.warehouse import Warehouse


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    result = subprocess.run([HASHGRAPH, "demo"], cwd=directory, capture_output=True, text=True, check=True)
    return Warehouse.open(directory / "demo-warehouse"), result


@pytest.fixture
def demo(finished):
    return finished[0]


def test_the_summary_says_what_was_found_and_what_to_type(finished):
    output = finished[1].stdout
    assert "synthetic" in output
    assert "#AskTheMayor (2024-04-03 to 2024-04-05): takeover" in output
    [(tested_count,)] = fetch_rows(finished[0], "select count(score) from hijack_scores where method = 'cohort'")
    assert f"3 of {tested_count} hashtags tested" in output
    assert "hashgraph ui --warehouse demo-warehouse" in output
    assert "Warning" not in finished[1].stderr


def test_the_posts_are_deterministic():
    assert list(make_posts()) == list(make_posts()) != list(make_posts(seed=2))


def test_lasting_pairs_and_the_event(demo):
    rows = fetch_rows(demo, "select hashtag_a || ' ' || hashtag_b, label from pair_variance order by indirect_variance")
    labels, order = dict(rows), [pair for pair, _ in rows]
    assert labels["flood stormorla"] == "event"
    for pair in ("hiring jobs", "ferry harbour", "allotment gardening"):
        assert labels[pair] == "lasting"
        assert order.index(pair) < order.index("flood stormorla")


def test_the_event_trends_and_the_weekly_hashtag_does_not(demo):
    trends = {
        tag: rest for tag, *rest in fetch_rows(demo, "select hashtag, trending, period_days from trending_hashtags")
    }
    assert trends["stormorla"] == [True, None]
    assert trends["marketday"] == [False, 7]
    assert trends["jobs"] == [False, None]


def test_the_hijacks_are_found_and_the_surge_is_not_one(demo):
    flagged = (
        "select hashtag, kind, window_start::text, window_end::text from hijack_episodes where verdict = 'hijacked'"
    )
    assert sorted(fetch_rows(demo, flagged)) == [
        ("askthemayor", "takeover", "2024-04-03", "2024-04-05"),
        ("gardening", "flood", "2024-03-29", "2024-03-30"),
        ("library", "takeover", "2024-04-09", "2024-04-10"),
    ]
    assert fetch_rows(demo, "select verdict from hijack_verdicts where hashtag = 'saltmerefc'") == [("clean",)]
    assert fetch_rows(demo, "select day::text, hashtag from hijack_alerts order by day") == [
        ("2024-03-29", "gardening"),
        ("2024-04-03", "askthemayor"),
        ("2024-04-09", "library"),
    ]


def test_the_flood_has_all_its_posts_and_the_collision_needs_no_popularity(demo):
    planted = fetch_rows(demo, "select post_id from posts where author_id = 'turfdirect' order by all")
    flood = (
        "hijack_posts join hijack_verdicts using (hashtag, episode_id) where hashtag = 'gardening' and side = 'group'"
    )
    assert fetch_rows(demo, f"select post_id from {flood} order by all") == planted
    assert fetch_rows(demo, "from trending_hashtags where hashtag = 'library'") == []


def test_explain_and_the_lists(demo, hashgraph, monkeypatch):
    monkeypatch.setenv("HASHGRAPH_WAREHOUSE", str(demo.root))
    output = hashgraph("explain", "#ASKTHEMAYOR").out
    for part in (
        "#AskTheMayor: hijacked",
        "council",
        "#gullcoin",
        "gullcoin0",
        "^^^",
        "alert was raised on 2024-04-03",
    ):
        assert part in output
    assert len(json.loads(hashgraph("explain", "askthemayor", "--format", "json").out)["days"]) == 42
    assert "#jobs: clean" in hashgraph("explain", "jobs").out
    assert "Did you mean #AskTheMayor?" in hashgraph("explain", "askthemajor").err
    assert "#compost: clean" in hashgraph("explain", "compost").out
    rows = json.loads(hashgraph("hijacks", "--format", "json").out)
    assert {row["hashtag"]: row["kind"] for row in rows} == {
        "AskTheMayor": "takeover",
        "gardening": "flood",
        "library": "takeover",
    }
    assert "MarketDay" not in hashgraph("trending").out
    assert "repeats every 7 days" in hashgraph("trending", "--all").out


def test_evaluate_compares_the_methods_and_leaves_the_warehouse_unchanged(demo, hashgraph):
    before = {path: path.stat().st_mtime_ns for path in demo.root.rglob("*")}
    donors = write_csv("donors.csv", make_random_posts(1, range(1, 9), per_day=300))
    options = ["--trials", 1, "--warehouse", demo.root]
    results = json.loads(hashgraph("evaluate", "--donors", donors, "--format", "json", *options).out)
    assert len(results) == 1 + 9 + 6 + 1
    assert all(r["auc_low"] <= r["auc"] <= r["auc_high"] and r["roc"][-1] == 1 for r in results)
    assert (results[0]["method"], results[0]["auc"] > 0.95) == ("cohort", True)
    assert "nmf_hotelling, 5-day window" in hashgraph("evaluate", *options).out
    assert {path: path.stat().st_mtime_ns for path in demo.root.rglob("*")} == before


def test_an_outage_is_neither_an_event_nor_a_hijack(tmp_path):
    rows = [row for row in make_posts(hijack=False) if not row[2].startswith("2024-04-09") or row[2][11:13] == "07"]
    warehouse = make_warehouse(tmp_path / "w")
    build_tables(warehouse, write_csv("a.csv", [row for row in rows if not row[2].startswith("2024-04-10")]))
    assert fetch_rows(warehouse, "select status from days where status != 'complete' order by day") == [
        ("partial",),
        ("gap",),
    ]
    assert fetch_rows(
        warehouse, "select label from pair_variance where hashtag_a = 'hiring' and hashtag_b = 'jobs'"
    ) == [("lasting",)]
    assert fetch_rows(warehouse, "select trending from trending_hashtags where hashtag = 'jobs'") == [(False,)]
    assert (
        fetch_rows(warehouse, "from hijack_verdicts where verdict = 'hijacked'")
        == fetch_rows(warehouse, "from hijack_alerts")
        == []
    )


def test_demo_and_real_data_do_not_mix(demo, warehouse, hashgraph):
    refused = hashgraph("run", write_csv("a.csv", [("1", "a", "2021-03-01", "x")]), "--warehouse", demo.root)
    assert (refused.status, "synthetic" in refused.err) == (2, True)
    assert hashgraph("demo", "--warehouse", warehouse.root).status == 2
    assert "up to date" in hashgraph("demo", "--warehouse", demo.root).out
