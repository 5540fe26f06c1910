"""What the report says and holds. `test_report_browser.py` opens it."""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import pytest
import urllib3
from support.helpers import build_tables, fetch_rows, make_random_posts, to_date, write_csv
from support.reports import SECRET, extract_page_text, parse_chart_data

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.outputs.plurals import format_count
from hashgraph_dagster.outputs.report import formatting
from hashgraph_dagster.outputs.report.contents import Limits, fetch_contents
from hashgraph_dagster.outputs.report.page import render_page
from hashgraph_dagster.outputs.report.publishing import (
    get_report_path,
    get_report_stale_reason,
    publish_report,
    render_report,
)
from hashgraph_dagster.outputs.report.serving import serve_report
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms
from hashgraph_dagster.storage.partition_manifest import FileVersion, PartitionManifest
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES


def test_the_report_opens_with_findings_then_coverage(html):
    words = extract_page_text(html)
    assert words.startswith("Hashtag report · 1 to 14 March 2021 #tag0 shows signs of a hijack")
    assert words.index("Steadiest association") < words.index("Gaps: 6 March 2021.") < words.index("The unusual posts")


def test_a_pair_of_one_account_is_counted_and_in_no_ranking(hostile, html):
    words = extract_page_text(html)
    rankings, _, left_out = words.partition("Left out as likely spam")
    assert "#deals + #shop" in left_out
    assert "#deals" not in rankings
    [(marked,)] = fetch_rows(hostile, "select count(rests_on) from pair_variance")
    assert f"leaves out {format_count(marked, 'pair')} as likely spam" in rankings


def test_the_chart_series_equal_the_tables(hostile, html):
    data = parse_chart_data(html)
    days = data["calendar"]["day"]
    [hashtag] = [hashtag for hashtag in data["hashtags"] if hashtag["name"] == "tag1"]
    assert [(days[slot], count) for slot, count in zip(hashtag["slots"], hashtag["counts"], strict=True)] == fetch_rows(
        hostile, "select day::varchar, posts from hashtag_counts where hashtag = 'tag1' order by day"
    )
    [pair] = [pair for pair in data["pairs"] if (pair["a"], pair["b"]) == ("tag0", "tag1")]
    scores = "select indirect_sim from pair_similarity where (hashtag_a, hashtag_b) = ('tag0', 'tag1') order by day"
    assert pair["indirect"] == pytest.approx([score for (score,) in fetch_rows(hostile, scores)], abs=0.005)


def test_the_same_tables_give_the_same_file_without_secrets(hostile, html):
    assert render_report(WarehouseSnapshot(hostile)) == html
    assert [secret for secret in (SECRET, "nuisance", Pseudonyms.from_warehouse(hostile).key) if secret in html] == []


def test_a_pseudonymised_report_names_and_quotes_nobody(hostile, html, hashgraph):
    result = hashgraph("report", "--warehouse", hostile.root, "--pseudonymise")
    assert (result.status, result.out.strip()) == (0, str(Path("report-pseudonymised.html").resolve()))
    shared = Path("report-pseudonymised.html").read_text(encoding="utf-8")
    personal = ["bot1", "@victim", "buy cheap pills", "private-name", "10000000000000"]
    assert [text for text in personal if text in html] == personal
    accounts = [f"{name}<" for (name,) in fetch_rows(hostile, "select distinct author_name from posts")]
    assert [text for text in personal + accounts if text in shared] == []
    [(busiest,)] = fetch_rows(
        hostile, "select author_id from hijack_accounts where hashtag = 'tag0' order by -posts, 1 limit 1"
    )
    assert Pseudonyms.from_warehouse(hostile).hash_account(busiest) in shared


def test_the_report_lists_its_omissions(hostile):
    [(pairs,)] = fetch_rows(hostile, "select count(*) from pair_totals")
    limits = Limits(days=9, hashtags=3, pairs=20, pair_days=30, popular=1, network_days=4)
    words = extract_page_text(render_report(WarehouseSnapshot(hostile), limits=limits))
    for part in ("9 of the 13 days", "3 of the 25 hashtags", f"20 of the {pairs} pairs", "on the last 4 days"):
        assert part in words


def test_the_report_stays_under_10_mb_with_every_limit_reached_by_the_longest_names(hostile):
    limits, name = Limits(), "𠮷" * 60
    with duckdb.connect() as con:
        contents = fetch_contents(WarehouseSnapshot(hostile), con, limits)

    def make_series(total, rows, **values):
        return {"slots": [7999] * (total // rows)} | {key: [value] * (total // rows) for key, value in values.items()}

    hijack, pair, hashtag = (contents[part][0] for part in ("episodes", "pairs", "hashtags"))
    post = {"author": name, "id": "9" * 200, "text": '"' * 500}
    largest = {
        "calendar": (contents["calendar"][1] | dict.fromkeys(("posts", "nodes", "edges"), 10**7), limits.days),
        "files": (contents["files"][0] | {"path": name * 2, "problem": '"' * 200}, limits.files),
        "popular": (contents["popular"][0] | {"name": name, "charted": False}, limits.popular),
        "episodes": (
            hijack
            | make_series(500, 1, counts=10**6, unusual=10**5)
            | {
                "name": name,
                "reason": name[:40] * 7 + "x" * 250,
                "examples": [hijack["examples"][0] | post] * 6,
                "words": [hijack["words"][0] | {"word": name[:40]}] * 16,
                "members": [hijack["members"][0] | {"name": name}] * limits.listed,
            },
            limits.hijacks,
        ),
        "pairs": (
            pair
            | {"a": name, "b": name}
            | make_series(limits.pair_days, limits.pairs, counts=10**4, direct=123.45, indirect=12345.67),
            limits.pairs,
        ),
        "hashtags": (hashtag | {"nearest": [[name, 10**6, 1.23, 1.23, "lasting", None]] * 20}, limits.hashtags),
        "networks": ({"name": name, "neighbours": [name] * 130, "links": [100] * 390}, limits.hashtags),
    }
    page = render_page(contents | {part: [row] * count for part, (row, count) in largest.items()})
    assert 5_000_000 < len(page.encode()) < 10_000_000


def test_the_report_is_stale_by_the_fingerprints_of_its_tables(hostile, tmp_path):
    warehouse = Warehouse.open(shutil.copytree(hostile.root, tmp_path / "copy"))
    assert get_report_stale_reason(WarehouseSnapshot(warehouse)) == "not built yet"
    with publish_report(warehouse):
        assert get_report_stale_reason(WarehouseSnapshot(warehouse))  # A run that dies here has not told Dagster.
    assert get_report_stale_reason(WarehouseSnapshot(warehouse)) is None
    warehouse.update_settings({"neighbours": 2})
    build_tables(warehouse, tables=["affinity_sets"])
    assert get_report_stale_reason(WarehouseSnapshot(warehouse)) == "affinity_sets changed"
    with (manifest := PartitionManifest(warehouse, TABLES["top_pairs"])).lock_for_update():
        path = manifest.get_file_path("all")
        duckdb.sql("select 1 as rank").write_parquet(str(path))  # as an earlier release would have built it
        manifest.files["all"] = (FileVersion.from_path(path),)
    with pytest.raises(HashgraphError, match="out of date"):
        render_report(WarehouseSnapshot(warehouse))


def test_a_run_builds_it_again_when_it_is_missing(hashgraph):
    result = hashgraph("run", write_csv("a.csv", make_random_posts(1, [1])))
    assert "Open the report in a browser: warehouse/report.html" in result.out
    words = extract_page_text(Path("warehouse/report.html").read_text(encoding="utf-8"))
    assert "The hashtags of 30 posts" in words
    assert "It takes 8 complete days" in words
    Path("warehouse/report.html").unlink()
    assert "report: its file is missing or damaged" in hashgraph("status").out
    assert hashgraph("run").status == 0
    assert Path("warehouse/report.html").exists()
    assert "Everything is up to date" in hashgraph("run").out


def test_invalid_calls_are_explained(hashgraph, hostile, warehouse):
    assert "nothing to report yet" in hashgraph("report").err
    assert not get_report_path(warehouse).exists()
    for wrong in (["a.pdf"], [hostile.root / "copy.html"], [get_report_path(hostile), "--pseudonymise"]):
        assert hashgraph("report", "--warehouse", hostile.root, "--out", *wrong).status == 2
    assert hashgraph("report", "--warehouse", hostile.root, "--out", "new/folder/a.html").status == 0
    assert hashgraph("report", "--warehouse", hostile.root, "--out", "new/folder/a.html").status == 0  # its own
    Path("index.html").write_text("my home page")
    assert "--force" in hashgraph("report", "--warehouse", hostile.root, "--out", "index.html").err
    assert Path("index.html").read_text() == "my home page"


def test_the_link_from_dagster_serves_the_latest_report_and_nothing_else(tmp_path):
    address = serve_report(tmp_path / "report.html", "127.0.0.1")
    assert urllib3.request("GET", address).status == 404
    for name in ("report.html", "secret.key"):
        (tmp_path / name).write_text(name)
    assert urllib3.request("GET", address).data == b"report.html"
    for other in (address.replace("report.html", "secret.key"), address.rsplit("/", 2)[0] + "/report.html"):
        assert urllib3.request("GET", other).status == 404


def test_formatting_filters():
    spans = [
        formatting.format_day_range(first, to_date(3))
        for first in (to_date(3), to_date(1), to_date(0), date(2020, 3, 1))
    ]
    starts = ["", "1 to ", "28 February to ", "1 March 2020 to "]
    assert [span.replace("\u00a0", " ") for span in spans] == [f"{start}3 March 2021" for start in starts]
    assert list(map(formatting.format_percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
    assert list(map(formatting.format_significant, [None, 0, 1e-9, 0.0163, 4.031, 12345.6])) == [
        *("–", "0", "< 0.001", "0.016", "4.03", "12,346")
    ]
