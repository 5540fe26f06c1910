"""Exports load in the programs they are for, whatever characters the data holds."""

import csv
import hashlib
import json
import zipfile
from datetime import datetime
from pathlib import Path

import igraph
import networkx as nx
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook
from support.helpers import (
    build_tables,
    fetch_rows,
    ingest_files,
    make_random_posts,
    make_spam,
    make_warehouse,
    to_date,
    write_csv,
    write_lines,
)

from hashgraph_dagster.ingestion.readers.discovery import MANIFEST_SUFFIX
from hashgraph_dagster.outputs.exports import table_files
from hashgraph_dagster.outputs.exports.pseudonymous import select_pseudonymous_columns
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms
from hashgraph_dagster.storage.secret_key import load_secret_key
from hashgraph_dagster.tables import TABLES, Column, Partitioning, Table

HOSTILE_TAGS = ['<b>&"x', "a\x01", "a\\u0001", "=cmd", "'=cmd", "new\nline", "日本語", "\uffff", "]]>", "a,b"]
HOSTILE_TEXTS = ["=1+1", "<r><t>x</t></r></is></c><c><f>1+1</f></c><r></r>", "\x1b[2J _x0041_", "hi @Bob_Handle"]
LONG_ID = "1245860000000000001"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("exports")
    warehouse = make_warehouse(directory / "w", popular_min_posts=10, blocked_authors=["blocked_one"])
    tweets = [
        {
            "id_str": str(int(LONG_ID) + number),
            "created_at": f"{to_date(2)}T10:00:00Z",
            "user": {"id_str": "4242424242", "screen_name": "Ann_Handle"},
            "text": text,
            "entities": {"hashtags": [{"text": tag} for tag in [*HOSTILE_TAGS, "CamelCase", "tag0"]]},
        }
        for number, text in enumerate(HOSTILE_TEXTS)
    ]
    plain = [
        *make_random_posts(1, [1, 2, 4, 5, 6, 7, 8, 9], per_day=60),
        *make_spam(8),
        ("", "user1", "secret cell", "x"),
    ]
    build_tables(warehouse, write_csv(directory / "user1.csv", plain), write_lines(directory / "hostile.jsonl", tweets))
    warehouse.update_settings({"webhook_url": "http://127.0.0.1:9/hooksecret"})
    return warehouse


@pytest.fixture
def export(hashgraph, built):
    def run_export(*arguments, status=0):
        result = hashgraph("export", *arguments, "--warehouse", built.root)
        assert result.status == status, result.err
        return result

    return run_export


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load_graph(path):
    if path.endswith(".csv"):
        graph = nx.MultiGraph((r["source"], r["target"], {"weight": int(r["weight"])}) for r in read_rows(path))
        graph.add_nodes_from((row["id"], row) for row in read_rows(path.replace(".csv", ".nodes.csv")))
        return graph
    return nx.read_gexf(path) if path.endswith(".gexf") else nx.read_graphml(path)


@pytest.mark.parametrize("out", ["g.gexf", "g.graphml", "g.csv"])
def test_a_range_has_each_edge_once_with_its_sum(export, built, out):
    export("graph", "--from", to_date(2), "--to", to_date(5), "--out", out)
    graph = load_graph(out)
    pairs = fetch_rows(built, f"""select hashtag_a, hashtag_b, sum(posts) from pair_counts
        where day between '{to_date(2)}' and '{to_date(5)}' group by all""")  # fmt: skip
    assert not graph.is_directed()
    assert sorted(weight for *_, weight in graph.edges(data="weight")) == sorted(posts for *_, posts in pairs)
    assert len(graph) == len({hashtag for pair in pairs for hashtag in pair[:2]})
    assert {'<b>&"x', "日本語", "]]>", "a,b"} < set(graph)
    assert graph.nodes["camelcase"]["label"] == "CamelCase"
    assert "community" not in graph.nodes["tag0"]
    if out.endswith(".csv"):
        assert "'=cmd" in graph and {row["type"] for row in read_rows(out)} == {"Undirected"}


def test_a_day_in_igraph_has_the_stored_metrics(export, built):
    export("graph", "--day", to_date(2), "--out", "g.graphml")
    graph = igraph.Graph.Read_GraphML("g.graphml")
    assert graph.is_simple() and not graph.is_directed()
    assert [(graph.vcount(), graph.ecount())] == fetch_rows(
        built, f"select nodes, edges from graph_stats where day = '{to_date(2)}'"
    )
    assert graph.degree() == graph.vs["degree"] == graph.vs["peak_degree"]
    stored = dict(fetch_rows(built, f"select hashtag, community from graph_nodes where day = '{to_date(2)}'"))
    assert graph.vs.find(label="CamelCase")["community"] == stored["camelcase"]
    scores = fetch_rows(built, f"select indirect_sim from pair_similarity where day = '{to_date(2)}' order by 1")
    assert sorted(graph.es["indirect_sim"]) == pytest.approx([score for (score,) in scores], abs=1e-8)


def test_a_filtered_neighbourhood(export):
    export("graph", "--out", "all.gexf")
    export(
        "graph", "--hashtag", "#TAG3", "--min-posts", 8, "--min-similarity", 1, "--by", "direct", "--out", "ego.gexf"
    )
    strong = nx.Graph(
        e for e in load_graph("all.gexf").edges(data=True) if e[2]["weight"] >= 8 and e[2]["direct_sim"] >= 1
    )
    expected = nx.ego_graph(strong, "tag3")
    assert 1 < len(expected) < len(strong) and nx.utils.edges_equal(load_graph("ego.gexf").edges, expected.edges)
    assert "empty" in export("graph", "--min-posts", 10**6, "--out", "none.gexf").err
    assert len(load_graph("none.gexf")) == 0


def test_a_dynamic_graph_has_each_edge_once_with_its_days(export, built):
    export("graph", "--dynamic", "--out", "g.gexf")
    graph = load_graph("g.gexf")
    days = fetch_rows(
        built, "select day::varchar, posts from pair_counts where (hashtag_a, hashtag_b) = ('tag0', 'tag1') order by 1"
    )
    assert (type(graph), graph.graph["mode"], len(days) > 3) == (nx.Graph, "dynamic", True)
    assert graph.edges["tag0", "tag1"]["daily_posts"] == [(posts, on, on) for on, posts in days]
    for a, b, spells in graph.edges(data="spells"):
        assert set(spells) <= set(graph.nodes[a]["spells"]) & set(graph.nodes[b]["spells"])


def test_a_workbook_has_ids_and_text_as_they_are_and_no_formula(export):
    export("table", "posts", "--day", to_date(2), "--out", "p.xlsx")
    header, *rows = CalamineWorkbook.from_path("p.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    hers = [dict(zip(header, row, strict=True)) for row in rows if "Ann_Handle" in row]
    assert [row["text"] for row in hers] == HOSTILE_TEXTS
    assert (hers[0]["post_id"], hers[0]["created_at"]) == (LONG_ID, datetime(2021, 3, 2, 10))
    assert json.loads(hers[0]["marked_hashtags"])[:2] == HOSTILE_TAGS[:2]
    assert b"<f>" not in zipfile.ZipFile("p.xlsx").read("xl/worksheets/sheet1.xml")


def test_csv_guards_text_and_parquet_keeps_it(export):
    export("table", "posts", "--out", "p.csv")
    export("table", "Posts", "--out", "new/p.PARQUET")
    exact, guarded = pq.read_table("new/p.PARQUET").to_pylist(), read_rows("p.csv")
    assert [row["post_id"] for row in exact] == [row["post_id"] for row in guarded]
    assert [row["text"] for row in exact if row["author_name"]] == HOSTILE_TEXTS
    assert [row["text"] for row in guarded if row["author_name"]][::2] == ["'=1+1", "\\u001b[2J _x0041_"]


def test_the_manifest_has_the_provenance_and_no_secret(export, built):
    export("table", "pair_variance", "--out", "v.csv")
    text = Path("v.csv" + MANIFEST_SUFFIX).read_text()
    manifest = json.loads(text)
    assert manifest["files"] == [{"name": "v.csv", "sha256": hashlib.sha256(Path("v.csv").read_bytes()).hexdigest()}]
    assert (manifest["export"]["rows"], manifest["up_to_date"]) == (len(read_rows("v.csv")), True)
    assert (manifest["settings"]["popular_min_posts"], manifest["coverage"]["gaps"]) == (10, [str(to_date(3))])
    assert [Path(file["path"]).name for file in manifest["inputs"]] == ["hostile.jsonl", "user1.csv"]
    assert "duckdb" in manifest["versions"] and "hooksecret" not in text and load_secret_key(built) not in text
    assert "blocked_one" not in text


def test_only_an_unedited_export_is_replaced_without_force(export):
    for _ in range(2):
        export("graph", "--day", to_date(1), "--out", "g.csv")
    for name, out in (("g.nodes.csv", "g.csv"), ("notes.csv", "notes.csv")):
        Path(name).write_text("my own work")
        assert f"{name} exists" in export("graph", "--out", out, status=2).err
        assert Path(name).read_text() == "my own work"
        export("graph", "--out", out, "--force")
        assert len(read_rows(name)) > 10


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_every_table_exports(export, built, suffix):
    for table in (table for table in TABLES.values() if table.is_enabled(built.load_settings())):
        [(rows,)] = fetch_rows(built, f"select count(*) from {table.name}")
        assert f"Wrote {rows:,} row" in export("table", table.name, "--out", f"t{suffix}").out


def test_no_pseudonymised_table_names_an_account_or_a_post(export, built):
    post_ids = [post_id for (post_id,) in fetch_rows(built, "select post_id from hijack_posts")]
    private = [
        *post_ids,
        LONG_ID,
        "4242424242",
        "_handle",
        "user1",
        "bot1",
        "blocked_one",
        "secret cell",
        "cheap pills",
    ]
    assert post_ids
    for table in (table for table in TABLES.values() if table.is_enabled(built.load_settings())):
        export("table", table.name, "--pseudonymise", "--out", f"{table.name}.csv")
        text = "".join(path.read_text().lower() for path in Path().glob(f"{table.name}.csv*"))
        assert [word for word in private if word in text] == [], table.name
    names = Pseudonyms.from_warehouse(built)
    [row] = [row for row in read_rows("posts.csv") if row["mentions"]]
    assert (row["author_id"], row["mentions"]) == (names.hash_account("4242424242"), names.hash_account("bob_handle"))


def test_a_new_column_is_left_out_unless_it_is_known_to_be_safe(con):
    kinds = {
        "bio": "VARCHAR", "photo": "BLOB", "thread_id": "BIGINT", "likes": "BIGINT", "liking_author_id": "VARCHAR[]",
        "quotes": "STRUCT(post_id VARCHAR, author_name VARCHAR, day DATE)[]", "notes": "STRUCT(note VARCHAR)[]",
        "extras": "MAP(VARCHAR, INTEGER)",
    }  # fmt: skip
    table = Table(
        "new", "posts", "", Partitioning.NONE, (), tuple(Column(name, kind, "") for name, kind in kinds.items())
    )
    kept = select_pseudonymous_columns(table)
    con.execute("create macro pseudonym(name) as 'hidden'")
    row = "select 3 as likes, ['7'] as liking_author_id, [{'post_id': '1', 'author_name': 'a', 'day': 5}] as quotes"
    assert con.sql(f"select {', '.join(kept.values())} from ({row})").fetchall() == [
        (3, ["hidden"], [{"author_name": "hidden", "day": 5}])
    ]


def test_invalid_calls_are_refused_and_write_nothing(export, built, monkeypatch):
    monkeypatch.setattr(table_files, "MAX_SHEET_ROWS", 100)
    Path("link").symlink_to(built.root)
    for arguments, message in [
        (["table", "post", "--out", "a.csv"], "Did you mean posts?"),
        (["table", "posts", "--out", "a.txt"], ".csv, .parquet, .xlsx"),
        (["table", "posts", "--out", "a.xlsx"], "a sheet holds 100"),
        (["table", "hashtags", "--day", to_date(1), "--out", "a.csv"], "no days"),
        (["table", "hourly_similarity", "--out", "a.csv"], "not built"),
        (["table", "days", "--out", "link/tables/days/all.parquet"], "inside a warehouse"),
        (["table", "days", "--out", built.root.parent / "user1.csv", "--force"], "input files"),
        (["graph", "--dynamic", "--out", "a.graphml"], "Only GEXF"),
        (["graph", "--day", to_date(3), "--out", "a.gexf"], "has a gap there"),
        (["graph", "--hashtag", "camelcas", "--out", "a.gexf"], "Did you mean #CamelCase"),
    ]:
        assert message in export(*arguments, status=2).err
    assert list(Path().iterdir()) == [Path("link")]


def test_an_export_in_a_watched_directory_is_not_read_as_input(export, warehouse):
    export("table", "posts", "--out", "data/posts.csv")
    assert ingest_files(warehouse, "data", "data/*.csv")[0] == []
    assert len(ingest_files(warehouse, "data/posts.csv")[1]) > 100
