"""Tables that other tools have written in ways that invite a misread."""

import json
from pathlib import Path

import polars as pl
import pytest
from support.helpers import ingest_files, write_lines
from support.input_formats import encode_csv

from hashgraph_dagster.cli.summary import print_ingestion_results
from hashgraph_dagster.errors import UsageError

TEXTS_BY_ENCODING = {
    "cp1251": ["Открылась новая выставка #музей", "Очередь за билетами с самого утра #Казань"],
    "cp1254": ["Yarın sınav var, çalışıyorum #öğrenci", "Köprüde trafik sıkıştı #Boğaziçi"],
    "cp1256": ["افتتاح معرض الكتاب اليوم #كتب", "الزحام شديد في وسط المدينة #الرياض"],
    "gb18030": ["图书馆今天延长开放时间 #读书", "明天有大雨，记得带伞 #上海"],
    "cp1252": ["La reunión será mañana #educación", "Más información en la página #año"],
}


def make_table(texts, **columns):
    rows = [{"user": f"u{n}", "date": "2022-06-01", "text": text} for n, text in enumerate(texts)]
    return encode_csv([row | {name: cells[n] for name, cells in columns.items()} for n, row in enumerate(rows)])


def ingest_contents(warehouse, *contents):
    """Return the records in the order of `contents`, and the rows of all files in the order of their authors."""
    paths = [Path(f"{number:02}").resolve() for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    records, rows, _ = ingest_files(warehouse, *paths)
    return records, sorted(rows, key=lambda row: row["author_id"])


def test_a_code_page_is_detected_and_named(warehouse, capsys):
    english = ["nothing but plain words"] * 50
    tables = [make_table(english + texts).decode().encode(name) for name, texts in TEXTS_BY_ENCODING.items()]
    records, rows = ingest_contents(warehouse, *tables)
    assert [record.encoding for record in records] == list(TEXTS_BY_ENCODING)
    assert {row["text"] for row in rows} == set(english).union(*TEXTS_BY_ENCODING.values())
    print_ingestion_results(warehouse, records)
    assert "as cp1254. If that is wrong: --set encoding=NAME" in capsys.readouterr().err


def test_a_stated_encoding_applies_to_what_is_not_unicode(warehouse):
    with pytest.raises(UsageError, match="encoding"):
        warehouse.update_settings({"encoding": "klingon"})
    warehouse.update_settings({"encoding": "KOI8-R"})
    records, rows = ingest_contents(warehouse, make_table(["#да"]).decode().encode("koi8-r"), make_table(["#нет"]))
    assert [record.encoding for record in records] == ["koi8-r", "utf-8"]
    assert {row["text"] for row in rows} == {"#да", "#нет"}


def test_surrogate_pairs_and_a_stray_byte_leave_a_file_utf8(warehouse):
    halves = "\ud83d\ude8b".encode(errors="surrogatepass")
    table = make_table(["EMOJI #tram", "#Zürich", "STRAY"]).replace(b"EMOJI", halves).replace(b"STRAY", b"caf\xe9")
    [record], rows = ingest_contents(warehouse, table)
    assert (record.rejected_count, [row["text"] for row in rows]) == (1, ["🚋 #tram", "#Zürich"])


def test_a_file_with_ruined_hashtags_is_refused_with_the_cause(warehouse):
    record = {"user": "ann", "date": "2022-06-01", "text": "#tram"}
    contents = {
        "byte strings": make_table([repr("#Genève".encode())]),
        "<U+": make_table(["#Gen<U+00E8>ve"]),
        "<c3>": make_table(["#Gen<c3><a8>ve"]),
        "escapes": make_table([r"#Gen\u00e8ve"]),
        "opened as cp1252": make_table(["#Genève".encode().decode("cp1252")]),
        "opened as cp1251": make_table(["#Казань".encode().decode("cp1251")]),
        "space after": make_table(["full # tram", "# bus too"]),
        "mixes UTF-8": make_table(["#Genève", "très tôt", "cut è"]).replace("cut è".encode(), b"cut \xc3"),
        "Python dicts": repr(record).encode(),
        "JSON string": json.dumps(json.dumps(record)).encode(),
        "list 'hits'": json.dumps({"hits": [record]}).encode(),
    }
    records, rows = ingest_contents(warehouse, *contents.values())
    assert rows == []
    for cause, result in zip(contents, records, strict=True):
        assert (result.status, cause in result.error_message) == ("failed", True), result.error_message


def test_text_that_only_resembles_damage_is_read(warehouse):
    tables = [["#tram<U+0001F68B> <U+2026>"], ["we are # one"], ["#cafÃ©", *["#café"] * 9], ["#tram itâ€™s late"]]
    records, _ = ingest_contents(warehouse, *map(make_table, tables))
    assert [record.status for record in records] == ["read"] * 4


def test_closed_topics_are_read_where_they_are_the_files_convention(warehouse):
    weibo = make_table(["#读书日#今天开始", "看展 #美术馆##Art Week# 人很多", "第 #3 名"])
    _, rows = ingest_contents(warehouse, weibo, make_table(["#读书 #周末", "#猫、#犬", "#读书日#"]))
    assert [row["marked_hashtags"] for row in rows if row["marked_hashtags"]] == [["读书日"], ["美术馆", "Art Week"]]


def test_html_in_a_table_becomes_text_and_private_posts_stay_out(warehouse):
    html = '<p>Tea &amp; <a href="https://a.org/tags/cake">#<span>Cake</span></a><br>now</p>'
    table = make_table(["NA", "1 <b &amp; 2> 1", html], content=[html] * 3, visibility=["public", "public", "direct"])
    assert [row["text"] for row in ingest_contents(warehouse, table)[1]] == ["Tea & #Cake\nnow", "1 <b &amp; 2> 1"]


def test_a_retweet_column_marks_reposts_unless_it_counts_them(warehouse):
    flags, counts = make_table("abc", retweet=["0.0", "1.0", ""]), make_table("def", retweet=[0, 1, 12])
    assert [row["text"] for row in ingest_contents(warehouse, flags, counts)[1] if row["kind"] == "repost"] == ["b"]


def test_only_a_repost_takes_the_text_of_another_column(warehouse):
    table = make_table(
        ["RT @zed: cu…", "my own"],
        sourcetweet_type=["retweeted", "quoted"],
        sourcetweet_id=[7, 8],
        sourcetweet_text=["cut no more", "quoted"],
    )
    rows = [(row["text"], row["kind"], row["repost_of_id"]) for row in ingest_contents(warehouse, table)[1]]
    assert rows == [("cut no more", "repost", "7"), ("my own", "quote", None)]


def test_an_id_of_a_query_or_an_account_merges_no_posts(warehouse):
    repeated = b"id,query,id,user,date,text\n1,tram,1531900000000000001,ann,2022-06-01,late\n"
    _, rows = ingest_contents(warehouse, repeated, make_table("ab", id=["1400000000000000007"] * 2))
    assert [(row["id"][-1], row["platform_id"]) for row in rows] == [("1", True), ("7", False), ("7", False)]


def test_the_author_is_a_did_or_comes_from_the_link(warehouse):
    dids = b"did,handle,date,text\ndid:plc:a,handle.invalid,2022-06-01,x\n7,bob,2022-06-01,x\n"
    links = b"Tweet permalink,time,Tweet text\nhttps://twitter.com/eve/status/9,2022-06-01,x\n"
    rows = [(row["author_id"], row["author_name"]) for row in ingest_contents(warehouse, dids, links)[1]]
    assert rows == [("bob", "bob"), ("did:plc:a", None), ("eve", None)]


def test_quotes_that_are_not_doubled(warehouse):
    texts = ['"Go", he said', 'a "b";c', 'screen of 5"', "none"]
    lines = [f'u{number};2022-06-01;"{text}";;"x"' for number, text in enumerate(texts)]
    _, rows = ingest_contents(warehouse, "\n".join(["user;date;text;geo;link", *lines]).encode())
    assert [row["text"] for row in rows] == texts


def test_a_column_option_takes_the_path_that_the_refusal_lists(warehouse):
    record = {"author": {"id": 7}, "date": "2022-06-01", "parts": [{"words": "#tram"}]}
    pl.DataFrame([record | {"date": "2022-06-02"}]).write_parquet("b")
    paths = write_lines("a", [record]), Path("b").resolve()
    assert ["parts.0.words" in result.error_message for result in ingest_files(warehouse, *paths)[0]] == [True, True]
    warehouse.update_settings({"columns": {"text": "parts.0.words"}})
    assert [(row["author_id"], row["text"]) for row in ingest_files(warehouse, *paths)[1]] == [("7", "#tram")] * 2


def test_a_run_warns_of_missed_hashtags_and_of_mostly_duplicates(warehouse, capsys):
    duplicates = b"id,user,date,text\n" + b"".join(b"1,ann,2022-06-01,post %d\n" % number for number in range(3))
    sound = make_table(["gate #12 at https://example.org/#map", "it&#39;s"])
    records, _ = ingest_contents(warehouse, make_table(["#sun#sea"]), duplicates, sound)
    print_ingestion_results(warehouse, records)
    missed, merged = capsys.readouterr().err.splitlines()
    assert "00: its text seems to have hashtags" in missed
    assert "01: 2 of its 3 posts are merged as duplicates" in merged
