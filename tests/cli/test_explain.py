"""`hijacks`, `explain` and the report, on a hashtag with two episodes, and without the embedding model."""

import json
import shutil
from pathlib import Path

import pytest
from support.helpers import build_tables, fetch_rows, make_random_posts, make_warehouse, write_csv
from support.reports import extract_page_text

from hashgraph_dagster.api import Hashgraph
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.evaluation.demo import make_posts
from hashgraph_dagster.outputs.report.publishing import render_report
from hashgraph_dagster.storage.warehouse import Warehouse

FLOOD_TEXT = "Buy discount mattresses from sleepking, free delivery on every pillow #AskTheMayor"


@pytest.fixture(scope="module")
def two_episodes(tmp_path_factory):
    """The demo's posts up to the end of its takeover of #AskTheMayor, which here also has a flood."""
    directory = tmp_path_factory.mktemp("two_episodes")
    rows = [row for row in make_posts() if "2024-03-20" < row[2] < "2024-04-06" and row[1] != "turfdirect"]
    rows += [(f"flood{n}", "sleepking", f"2024-03-27T1{n % 10}:{n // 10:02}:00Z", FLOOD_TEXT) for n in range(400)]
    rows += [(f"rare{n}", f"user{n}", f"2024-03-{22 + 4 * n}T10:00:00Z", "hello #rare") for n in range(3)]
    warehouse = make_warehouse(directory / "warehouse")
    build_tables(warehouse, write_csv(directory / "posts.csv", rows))
    return warehouse


@pytest.fixture
def run_json(two_episodes, hashgraph, monkeypatch):
    monkeypatch.setenv("HASHGRAPH_WAREHOUSE", str(two_episodes.root))
    return lambda *arguments: json.loads(hashgraph(*arguments, "--format", "json").out)


def test_explain_shows_the_strongest_episode_and_lists_the_other(run_json, hashgraph):
    strongest, other = run_json("hijacks")
    assert {(row["hashtag"], row["kind"]) for row in (strongest, other)} == {
        ("AskTheMayor", "flood"),
        ("AskTheMayor", "takeover"),
    }
    shown, _, listed = hashgraph("explain", "askthemayor").out.partition("Its other episodes")
    assert strongest["reason"] in shown
    assert other["episode_id"] in listed


def test_a_day_or_an_id_selects_an_episode(run_json):
    for row in run_json("hijacks"):
        evidence = run_json("explain", "askthemayor", "--day", row["window_end"])
        assert evidence == run_json("explain", "askthemayor", "--episode", row["episode_id"])
        assert evidence["verdict"][0]["reason"] == row["reason"]
        assert max(day["day"] for day in evidence["days"] if day["in_window"]) == row["window_end"]
    flood = Hashgraph().explain("AskTheMayor", day="2024-03-27")
    assert flood.accounts.select("account", "posts").rows() == [("sleepking", 400)]
    assert {"mattresses", "free"} <= set(flood.words.filter(side="group")["word"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("askthemayor --day 2024-03-21", "has no episode on 2024-03-21"),
        ("askthemayor --episode abc", "has no episode with the id 'abc'"),
        ("askthemayor --episode abc --day 2024-03-27", "not both"),
        ("askthemayor --day soon", "is not a day"),
        ("rare", "first used on 2024-03-22, and its busiest week has 2."),
    ],
)
def test_explain_says_why_it_has_no_evidence(two_episodes, hashgraph, arguments, message):
    result = hashgraph("explain", *arguments.split(), "--warehouse", two_episodes.root)
    assert result.status == 2
    assert message in result.err


def test_explain_works_for_a_tested_hashtag_without_a_verdict_row(two_episodes, run_json, hashgraph):
    tested = "from hijack_scores anti join hijack_verdicts using (hashtag) where score is not null order by all limit 1"
    [(hashtag, _, score, *_)] = fetch_rows(two_episodes, tested)
    evidence = run_json("explain", hashtag)
    assert [(row["verdict"], row["score"], row["q_value"]) for row in evidence["verdict"]] == [("clean", score, 1)]
    assert "Day by day" in hashgraph("explain", hashtag).out


def test_the_report_has_both_episodes_and_pseudonymised_no_handle(two_episodes, run_json):
    html = render_report(WarehouseSnapshot(two_episodes), pseudonymise=True)
    assert "1 stood out, in 2 episodes" in extract_page_text(html)
    for row in run_json("hijacks"):
        assert f'id="episode-{row["episode_id"]}"' in html
        assert row["reason"] in extract_page_text(html)
    assert "sleepking" not in html


def test_pseudonymised_exports_keep_the_episode_id(two_episodes, run_json, hashgraph):
    [flood] = [row for row in run_json("hijacks") if row["kind"] == "flood"]
    for name in ("episodes", "verdicts", "posts", "words", "accounts", "days"):
        hashgraph("export", "table", f"hijack_{name}", "--pseudonymise", "--out", f"{name}.csv")
        text = Path(f"{name}.csv").read_text(encoding="utf-8")
        assert "sleepking" not in text
        assert name == "verdicts" or flood["episode_id"] in text


def test_without_the_model_hijacks_read_as_not_tested(hashgraph, tmp_path):
    posts = write_csv("a.csv", make_random_posts(1, [1, 2, 3]))
    result = hashgraph("run", posts, "--set", f"embedding_model_directory={tmp_path}")
    assert (result.status, "model.safetensors" in result.err) == (1, True)
    report = extract_page_text(Path("warehouse/report.html").read_text(encoding="utf-8"))
    for text in (result.out, hashgraph("status").out, report):
        assert "Hijacks were not tested on 3 days" in text
        assert "Hijacked:" not in text
    assert "is not built" in hashgraph("hijacks").err


def test_days_added_without_the_model_read_as_not_tested(two_episodes, hashgraph, tmp_path):
    warehouse = Warehouse.open(shutil.copytree(two_episodes.root, tmp_path / "warehouse"))
    posts = write_csv("a.csv", [row for row in make_posts() if row[2].startswith("2024-04-06")])
    result = hashgraph("run", posts, "--set", f"embedding_model_directory={tmp_path}")
    assert "Hijacks were not tested on 1 day: 2024-04-06" in result.out
    assert "Hijacks were not tested on 1 day" in extract_page_text(render_report(WarehouseSnapshot(warehouse)))
