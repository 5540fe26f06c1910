import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import duckdb
import pytest
from support.helpers import build_tables, make_random_posts, make_warehouse, write_csv

from hashgraph_dagster.storage.warehouse import FORMAT_FILE

HOSTILE = "=cmd|' /c calc'!A1 \x1b[2J\x9b[bold]x[/] #tag"


def read_file_states(directory):
    return {path: path.stat().st_mtime_ns for path in Path(directory).rglob("*")}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    directory = tmp_path_factory.mktemp("filled")
    warehouse = make_warehouse(directory / "w")
    build_tables(
        warehouse, write_csv(directory / "a.csv", [("1", "a", "2021-03-01", HOSTILE), ("2", "b", "2021-03-03", "é")])
    )
    return warehouse.root


def test_run_status_and_the_catalog(hashgraph, tmp_path):
    write_csv("posts/a.csv", [*make_random_posts(1, [1, 2, 4]), ("1", "a", "soon", "x")])
    result = hashgraph("run", ".", "--set", "top_pairs=5")
    assert result.status == 0
    assert "90 posts on 3 days" in result.out
    assert "1 gap: 2021-03-03" in result.out
    assert "a.csv, line 92: unreadable time: soon" in result.err
    with duckdb.connect("warehouse/hashgraph.duckdb", read_only=True) as con:
        assert con.sql("select count(*) from pair_variance").fetchall() == [(5,)]
    assert "Everything is up to date" in hashgraph("run", ".").out

    write_csv("posts/b.csv", make_random_posts(1, [5]))
    Path("warehouse/hashgraph.toml").write_text(
        "# mine\n" + Path("warehouse/hashgraph.toml").read_text().replace("top_pairs = 5", "top_pairs = 6")
    )
    status = hashgraph("status").out
    assert "1 file waiting to be read" in status
    assert "top_pairs: top_pairs was changed" in status
    before = read_file_states("warehouse")
    planned = hashgraph("run", "--dry-run", "--set", "max_hashtags_per_post=3").out
    assert "b.csv" in planned
    assert "pair_posts (2021-03-01 to 2021-03-02, 2021-03-04): max_hashtags_per_post was changed" in planned
    assert read_file_states("warehouse") == before

    assert "120 posts on 4 days" in hashgraph("run", "--set", "blocked_authors=x, @Y").out
    assert Path("warehouse/hashgraph.toml").read_text().startswith("# mine")
    status = json.loads(hashgraph("status", "--format", "json").out)
    assert (status["out_of_date"], [file["rejected"] for file in status["files"]]) == ([], [1, 0])


def test_an_unusable_file_gives_status_1_until_it_is_fixed(hashgraph):
    write_csv("good.csv", make_random_posts(1, [1]))
    write_csv("odd.csv", [("a", "2021-03-02", "#x")], ("user", "date", "words"))
    for _ in range(2):
        result = hashgraph("run", "good.csv", "odd.csv")
        assert (result.status, "odd.csv" in result.err, "30 posts" in result.out) == (1, True, True)
    result = hashgraph("run", "odd.csv", "--column", "text=Words")
    assert (result.status, "31 posts" in result.out) == (0, True)


def test_a_directory_without_posts_fails(hashgraph):
    write_csv("directory/prices.csv", [], ("item", "price"))
    result = hashgraph("run", "directory")
    assert (result.status, "prices.csv" in result.err, "no posts" in result.err) == (1, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.csv"], "missing.csv"),
        (["run"], "hashgraph run YOUR_FILES"),
        (["run", ".", "--set", "topix=3"], "Did you mean topics?"),
        (["run", ".", "--set", "topics=many"], "topics cannot be 'many'"),
        (["run", ".", "--set", "timezone=Mars"], "Europe/London"),
        (["run", ".", "--set", "blocked_hashtags=spam.*"], "not a regular expression"),
        (["run", ".", "--set", "topics"], "NAME=VALUE"),
        (["run", ".", "--column", "body=text"], "columns cannot be 'body'"),
        (["status"], "no warehouse"),
        (["sql", "select 1"], "no warehouse"),
    ],
)
def test_an_invalid_call_is_refused_by_name_and_creates_nothing(hashgraph, arguments, message):
    result = hashgraph(*arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert not Path("warehouse").exists()


def test_a_warehouse_nearby_is_suggested(hashgraph, tmp_path, monkeypatch):
    make_warehouse("demo-warehouse")
    assert "add --warehouse demo-warehouse" in hashgraph("hijacks").err
    monkeypatch.chdir(tmp_path / "demo-warehouse" / "inbox")
    assert "add --warehouse .." in hashgraph("status").err


def test_version(hashgraph):
    assert hashgraph("--version").out == f"hashgraph {version('hashgraph-dagster')}\n"


@pytest.mark.parametrize("screen", [40, 80])
def test_long_cells_wrap_to_the_terminal_width(hashgraph, filled, monkeypatch, screen):
    monkeypatch.setenv("COLUMNS", str(screen))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    table = hashgraph("sql", "select repeat('x', 30) as a, repeat('word ', 50) as reason", "--warehouse", filled).out
    assert (max(map(len, table.splitlines())) <= screen, table.count("word")) == (True, 50)


def test_a_directory_of_other_files_is_not_made_a_warehouse(hashgraph):
    path = write_csv("mine/scratch/a.csv", make_random_posts(1, [1]))
    assert hashgraph("run", path, "--warehouse", "mine").status == 2
    assert path.exists()


def test_a_newer_format_is_refused_untouched(hashgraph, warehouse):
    (warehouse.root / FORMAT_FILE).write_text('{"format_version": 99}')
    before = read_file_states(warehouse.root)
    for command in (["run", "--set", "topics=2"], ["status"], ["sql", "select 1"], ["demo"], ["ui"]):
        result = hashgraph(*command, "--warehouse", warehouse.root)
        assert (result.status, "format version 99" in result.err) == (1, True)
    assert read_file_states(warehouse.root) == before


def test_text_stays_text(hashgraph, filled, monkeypatch):
    monkeypatch.setenv("HASHGRAPH_WAREHOUSE", str(filled))
    select = "select text, day, 1.5 as n from posts order by day"
    table, as_csv, as_json = (hashgraph("sql", select, "--format", style).out for style in ("table", "csv", "json"))
    assert not {"\x1b", "\x9b"} & set(table + as_csv + as_json)
    assert "[bold]x[/]" in table
    assert as_csv.splitlines()[1].startswith("'=cmd")
    assert json.loads(as_json)[0] == {"text": HOSTILE, "day": "2021-03-01", "n": 1.5}


@pytest.mark.parametrize("query", ["from nowhere", "selec"])
def test_invalid_sql_is_a_usage_error(hashgraph, filled, query):
    assert hashgraph("sql", query, "--warehouse", filled).status == 2


@pytest.mark.parametrize("command", [["sql", "show tables"], ["status"], ["run"]])
def test_quick_commands_load_no_heavy_library(filled, command, hashgraph):
    hashgraph("report", "--warehouse", filled)  # else `run` has work to do
    call = [sys.executable, "-X", "importtime", "-m", "hashgraph_dagster", *command, "--warehouse", filled]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(call, capture_output=True, text=True, check=True).stderr.splitlines()
    }
    assert "duckdb" in imported
    assert not imported & {"dagster", "great_expectations", "numba"}
