import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import HEADER, ROOT, ingest_files, make_warehouse, write_csv, write_lines
from support.input_formats import Post, encode_csv, encode_parquet, encode_workbook, to_gnip, to_rtweet, to_v1, to_v2

from hashgraph_dagster.ingestion.readers import csv_rows, text

ROWS = [
    ("1371400000000000001", "ann", "2021-03-15 10:00:00", 'Café, "open"; now\n#Rain'),
    ("1371400000000000002", "bob", "2021-03-16 23:59:00", "plain #wind"),
]
EXPECTED = [(id, author, datetime.fromisoformat(time).replace(tzinfo=UTC), body) for id, author, time, body in ROWS]


def to_csv(rows=ROWS, header=HEADER, **dialect):
    content = io.StringIO()
    csv.writer(content, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return content.getvalue()


def get_essentials(posts):
    return [(post["id"], post["author_id"], post["created_at"], post["text"]) for post in posts]


def save_file(content, name="posts"):
    path = Path(name).resolve()
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


LINES = "".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) + "\n" for row in ROWS)
RECORDS = list(map(json.loads, LINES.splitlines()))
FRAME = pl.DataFrame(ROWS, schema=list(HEADER), orient="row")
FILE_VARIANTS = {
    "csv": to_csv(),
    "gzip": gzip.compress(to_csv().encode()),
    "bzip2": bz2.compress(LINES.encode()),
    "xz": lzma.compress(LINES.encode()),
    "zstd": pa.compress(LINES.encode(), "zstd", asbytes=True),
    "gzip twice": gzip.compress(gzip.compress(LINES.encode())),
    "spaces around values": to_csv([[f" {cell} " for cell in row] for row in ROWS]),
    "utf-16 without a mark": to_csv().encode("utf-16-le"),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=4).encode("utf-8-sig"),
    "indented objects": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "an array a line": "".join(f"{json.dumps([record])}\n" for record in RECORDS),
    "envelope": json.dumps({"count": 2, "tweets": RECORDS}),
    "script": f"var posts = {json.dumps(RECORDS, indent=2)};",
    "keys change": LINES.replace('"text": "plain', '"Content": "plain').replace('"author_id": "bob', '"user": "bob'),
    "workbook": encode_workbook(Posts=[["Export"], [], HEADER, ROWS[0], [], ROWS[1]]),
    **{kind: (ROOT / "tests" / "data" / "workbooks" / f"posts.{kind}").read_bytes() for kind in ("xls", "xlsb", "ods")},
    "gzipped workbook": gzip.compress(encode_workbook(Posts=[HEADER, *ROWS])),
    "semicolons": to_csv(delimiter=";"),
    "tabs": to_csv(delimiter="\t"),
    "crlf": to_csv().replace("\n", "\r\n"),
    "cr": to_csv().replace("\n", "\r"),
    "no last line end": to_csv().rstrip(),
    "bom": to_csv().encode("utf-8-sig"),
    "utf-16": to_csv().encode("utf-16"),
    "windows-1252": to_csv().encode("cp1252"),
    "title": "Export of 17 March\nsep=,\n,,,\n" + to_csv(),
    "empty rows": to_csv([(), ROWS[0], ("", "", "", ""), ROWS[1], ()]),
    "repeated header": to_csv([ROWS[0], HEADER, ROWS[1]]),
    "other names": to_csv(header=(" Tweet ID", "UserName", "DATE", "Content ")),
    "row numbers too": to_csv([(n, *row) for n, row in enumerate(ROWS)], ("id", "tweet_id", *HEADER[1:])),
    "date and time apart": to_csv(
        [(id, author, *time.split(), text) for id, author, time, text in ROWS], ("id", "user", "date", "time", "text")
    ),
    "json lines": LINES,
    "json lines in utf-16": LINES.encode("utf-16"),
    "json numbers": LINES.replace('"id": "1371400000000000001"', '"id": 1371400000000000001'),
    "parquet": encode_parquet(FRAME),
    "typed parquet": encode_parquet(
        FRAME.with_columns(
            pl.col("id").cast(pl.Int64),
            pl.col("created_at").str.to_datetime(time_zone="UTC").dt.convert_time_zone("Asia/Tokyo"),
            pl.col("author_id", "text").cast(pl.Categorical),
        )
    ),
    "parquet with local times": encode_parquet(
        FRAME.with_columns(pl.col("created_at").str.to_datetime(time_unit="ns"))
    ),
    "gzipped parquet": gzip.compress(encode_parquet(FRAME)),
}


@pytest.mark.parametrize("way", FILE_VARIANTS)
def test_the_same_posts_however_they_are_saved(warehouse, way):
    [record], posts, rejects = ingest_files(warehouse, save_file(FILE_VARIANTS[way], "a #1 [x].dat"))
    assert (record.status, record.error_message, record.record_count, rejects) == ("read", None, 2, [])
    assert get_essentials(posts) == EXPECTED


def test_only_the_bad_row_is_rejected(warehouse, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 40)
    content = to_csv(
        [("1", "a", "2021-03-15", "two\nlines"), ("2", "a"), ("3", "a", "soon", "x"), ("4", "", "2021-03-15", "x")]
    )
    content += '5,a,2021-03-15,"never closed\n6,a,2021-03-15,fine\n7,a,2021-03-15,"fine, too"\n8,a,2099-01-01,x\n'
    content += "9,a,2021-03-15,one,too many\n10,a,2021-03-15,café\n"
    [record], posts, rejects = ingest_files(warehouse, save_file(content.encode() + b"11,a,2021-03-15,caf\xc3\n"))
    assert {post["id"] for post in posts} == {"1", "6", "7", "10"}
    assert [(line, reason[:9]) for line, reason in rejects] == [
        (4, "2 fields "), (5, "unreadabl"), (6, "no author"), (7, "broken qu"), (10, "implausib"), (11, "5 fields "),
        (13, "bytes tha"),
    ]  # fmt: skip
    assert (record.status, record.record_count, record.post_count, record.rejected_count) == ("read", 11, 4, 7)


def make_tweet(number, **more):
    return {"id": f"{10**18 + number}", "author_id": "1", "created_at": "2021-03-15T10:00:00.000Z", "text": "x", **more}


def test_only_the_bad_json_line_is_rejected(warehouse, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)
    deep = '{"a":' * 100_000 + "1" + "}" * 100_000
    lines = [
        make_tweet(1),
        "",
        '{"id": "cut',
        "[1]",
        make_tweet(2, text="half \ud83d, whole 😀, \\ud83d"),
        deep,
        make_tweet(3),
    ]
    [record], posts, rejects = ingest_files(warehouse, write_lines("a.json", lines))
    assert [post["text"] for post in posts] == ["x", "half , whole 😀, \\ud83d", "x"]
    assert [line for line, _ in rejects] == [3, 4, 6]
    assert record.format == "twitter-v2"


def test_a_field_that_first_appears_deep_in_a_file(warehouse):
    plain = [{"user": "a", "date": "2021-03-15", "text": f"{n}"} for n in range(1500)]
    v2 = [make_tweet(n) for n in range(1500)] + [make_tweet(9999, note_tweet={"text": "long"})]
    _, posts, _ = ingest_files(
        warehouse, write_lines("a", [*plain, plain[0] | {"Tweet ID": "late"}]), write_lines("b", v2)
    )
    assert {"late"} < {post["id"] for post in posts}
    assert "long" in {post["text"] for post in posts}


UNUSABLE = {
    "ends early": gzip.compress(to_csv(ROWS * 50_000).encode())[:-30],
    "damaged": gzip.compress(to_csv().encode())[:-8] + bytes(8),
    "found the columns item, price": "item,price\napple,3\n",
    "--column text=NAME": to_csv(header=("id", "author_id", "created_at", "words")),
    "it is empty": "",
    "damaged JSON": '[{"id": "1", "text": "cut',
    "cannot be read (Casting": encode_parquet(FRAME.with_columns(created_at=pl.lit(2**62).cast(pl.Datetime("ms")))),
    "unpack it first": b"7z\xbc\xaf\x27\x1c" + bytes(30),
    "not text": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
    "line 2 has the date 03/04/2021": to_csv([("1", "a", "03/04/2021", "x")]),
    "day first (13/04/2021)": to_csv([("1", "a", "13/04/2021", "x"), ("2", "a", "04/13/2021", "x")]),
    "line 2: unreadable time: soon": to_csv([("1", "a", "soon", "x")]),
}


@pytest.mark.parametrize("message", UNUSABLE)
def test_an_unusable_file_fails_by_name_and_the_others_are_read(warehouse, message):
    (bad, good), posts, _ = ingest_files(warehouse, save_file(UNUSABLE[message], "bad"), save_file(to_csv(), "good"))
    assert (Path(bad.path).name, bad.status, good.status) == ("bad", "failed", "read")
    assert message in bad.error_message
    assert get_essentials(posts) == EXPECTED


@pytest.mark.parametrize(
    ("dates", "order", "month"),
    [(["03/04/2021", "13/04/2021"], "mdy", 4), (["03/04/2021", "03/13/2021"], "auto", 3), (["03/04/2021"], "mdy", 3)],
)
def test_the_date_order_is_inferred_from_the_file_or_taken_from_the_setting(warehouse, dates, order, month):
    warehouse.update_settings({"date_order": order})
    _, posts, _ = ingest_files(warehouse, save_file(to_csv([("1", "a", date, "x") for date in dates])))
    assert [post["day"].month for post in posts] == [month] * len(dates)


def test_days_follow_the_time_zone(warehouse):
    warehouse.update_settings({"timezone": "America/New_York"})
    rows = [
        ("1", "a", "2021-03-16T03:59:59Z", "x"),
        ("2", "a", "2021-03-16T04:00:00Z", "x"),
        ("3", "a", "2021-03-15 23:00", "x"),
    ]
    _, posts, _ = ingest_files(warehouse, write_csv("a.csv", rows))
    assert [(post["id"], post["day"].day, post["created_at"].hour) for post in posts] == [
        ("3", 15, 3),
        ("1", 15, 3),
        ("2", 16, 4),
    ]


def test_a_directory_is_read_without_its_warehouses_and_unfinished_files(tmp_path):
    warehouse, other = make_warehouse(tmp_path / "ours"), make_warehouse(tmp_path / "deep" / "other")
    for path in ("deep/a.csv", ".git/b.csv", "c.csv.part", other.root / "d.csv"):
        write_csv(path, [("1", str(path), "2021-03-15", "x")])
    save_file("Collected in March.", "README")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    records, _, _ = ingest_files(warehouse, tmp_path, tmp_path / "deep" / "other" / "*.csv")
    assert {Path(r.path).name: r.status for r in records} == {"a.csv": "read", "README": "skipped"}


FIELDS = st.lists(st.text('ab ,"\n', max_size=4), min_size=2, max_size=2)


@settings(max_examples=150)
@given(st.lists(FIELDS, min_size=1, max_size=8), st.integers(0, 200), st.sampled_from(["", "", '"', ",", "\n"]))
def test_arrow_reads_a_block_as_the_csv_module_does(rows, index, noise):
    body = to_csv([(author, "2021-03-15", words) for author, words in rows], header=()).lstrip("\n")
    body = (body[:index] + noise + body[index:]).encode()

    def get_columns(min_arrow_bytes):
        with mock.patch.object(csv_rows, "MIN_ARROW_BYTES", min_arrow_bytes):
            [chunk] = csv_rows.read_entries(b"user,date,text\n" + body, iter([]), ()).chunks
        return chunk.columns if isinstance(chunk.columns, dict) else chunk.columns.to_pydict()

    assert get_columns(min_arrow_bytes=0) == get_columns(min_arrow_bytes=1000)


def test_lines_are_counted_through_large_tables(warehouse, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 40_001)
    rows = [(n, "a", "1970-01-02" if n % 2500 == 0 else "2021-03-15", 'two\n"lines"') for n in range(1, 8000)]
    [record], posts, rejects = ingest_files(warehouse, save_file(to_csv(rows).replace("\n", "\r\n")))
    assert [line for line, _ in rejects] == [5000, 10000, 15000]
    assert (record.post_count, {post["text"] for post in posts}) == (7996, {'two\n"lines"'})


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_detected_after_a_long_ascii_prefix(warehouse, monkeypatch, encoding):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    rows = [(n, "a", "2021-03-15", "x") for n in range(50)] + [(99, "a", "2021-03-16", "„#Spaß“ für 5 €")]
    assert ingest_files(warehouse, save_file(to_csv(rows).encode(encoding)))[1][-1]["text"] == "„#Spaß“ für 5 €"


def test_parquet_as_spark_and_hive_write_it(warehouse):
    warehouse.update_settings({"timezone": "Asia/Tokyo"})
    get_columns = {"user": ["zoë".encode()], "date": [EXPECTED[0][2]], "text": ["#Café".encode()]}
    pq.write_table(pa.table(get_columns), "a", use_deprecated_int96_timestamps=True, store_schema=False)
    assert get_essentials(ingest_files(warehouse, Path("a").resolve())[1]) == [(None, "zoë", EXPECTED[0][2], "#Café")]


def test_pages_of_accounts_are_not_posts(warehouse, tmp_path):
    write_lines("followers", [{"data": [{"id": "1", "username": "ann"}], "meta": {"result_count": 1}}])
    assert [record.status for record in ingest_files(warehouse, tmp_path)[0]] == ["skipped"]


DOCUMENTS = {"indented": ({"indent": 2}, 8), "one line": ({}, 1)}


@pytest.mark.parametrize("layout", DOCUMENTS)
def test_only_the_bad_entry_of_an_array_is_rejected(warehouse, monkeypatch, layout):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50)
    options, line = DOCUMENTS[layout]
    content = json.dumps(
        [make_tweet(1), make_tweet(2, text="BAD", entities={"urls": [{"a": 1}]}), make_tweet(3)], **options
    )
    _, posts, rejects = ingest_files(warehouse, save_file(content.replace('"BAD"', '"BAD')))
    assert [post["id"][-1] for post in posts] == ["1", "3"]
    assert rejects == [(line, "not a whole JSON object")]


def test_an_array_that_is_cut_or_nested_too_deeply_is_reported(warehouse):
    cut, deep = json.dumps([make_tweet(1)])[:-1], f"[{json.dumps(make_tweet(2))},\n" + '{"a":' * 100_000
    _, posts, rejects = ingest_files(warehouse, save_file(cut, "cut"), save_file(deep, "deep"))
    assert (len(posts), rejects) == (2, [(1, "the file ends before its array does"), (2, "nested too deeply")])


def test_joined_files_of_several_formats(warehouse):
    one, two, three, four = (Post(n, n, datetime(2021, 3, 15, n, tzinfo=UTC), "x", ("tag",)) for n in range(1, 5))
    lines = [
        to_v1(one),
        to_gnip(two),
        "\ufeff" + json.dumps(to_v1(three)) + json.dumps(to_v2(four)),
        {"other": "thing"},
    ]
    [record], posts, rejects = ingest_files(warehouse, write_lines("a", lines))
    assert [(post["author_id"], post["marked_hashtags"]) for post in posts] == [
        (f"100{n}", ["tag"]) for n in range(1, 5)
    ]
    assert (record.format, record.record_count, rejects) == ("twitter-v1", 5, [(4, "no text")])


def test_a_column_override_takes_precedence_over_a_known_format(warehouse):
    warehouse.update_settings({"columns": {"text": "translated"}})
    post = Post(1, 1, datetime(2021, 3, 15, tzinfo=UTC), "Regen")
    table = encode_csv([to_rtweet(post) | {"translated": "rain"}])
    records, posts, _ = ingest_files(
        warehouse,
        save_file(table),
        write_lines("a", [make_tweet(1, translated="rain")]),
        write_lines("b", [to_v1(post)]),
    )
    assert [record.format for record in records] == ["rtweet", "plain", "twitter-v1"]
    assert sorted(post["text"] for post in posts) == ["Regen", "rain", "rain"]


def test_quotes_as_scripts_write_them(warehouse):
    content = 'user\tdate\ttext\na\t2021-03-15\t"Hi" she said\na\t2021-03-16\t"say \\"hi\\"\tnow"\n'
    assert [post["text"] for post in ingest_files(warehouse, save_file(content))[1]] == [
        '"Hi" she said',
        'say "hi"\tnow',
    ]


@pytest.mark.parametrize("example", [to_csv(ROWS[1:]), LINES])
def test_a_readme_with_an_example_is_not_posts(warehouse, tmp_path, example):
    save_file(f"# Our data\n\nEach file looks so:\n```\n{example}```\nAsk Ann, or Bob.\n", "README.md")
    [record], posts, _ = ingest_files(warehouse, tmp_path)
    assert (record.status, posts) == ("skipped", [])


def test_each_sheet_of_a_workbook(warehouse):
    rows = [[], ["", *HEADER], ["", 1.3714e18, 12, datetime(2021, 3, 15, 10), 2021], ["", 7, "a", "soon", "x"]]
    records, posts, rejects = ingest_files(
        warehouse, save_file(encode_workbook(Notes=[["by Ann"]], Posts=rows, Empty=[]))
    )
    assert [(record.member, record.status) for record in records] == [
        ("/Notes", "skipped"), ("/Posts", "read"), ("/Empty", "skipped")
    ]  # fmt: skip
    assert get_essentials(posts) == [(None, "12", datetime(2021, 3, 15, 10, tzinfo=UTC), "2021")]
    assert rejects == [(4, "unreadable time: soon")]


def test_a_cell_that_the_library_cannot_convert_fails_only_its_sheet(warehouse):
    with xlsxwriter.Workbook("a") as workbook:
        for number in (1e18, -1e18, 0.5):
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, HEADER), sheet.write_row(1, 0, ROWS[0])
            sheet.write(1, 4, number, workbook.add_format({"num_format": "[h]:mm"}))
    assert [record.status for record in ingest_files(warehouse, Path("a").resolve())[0]] == ["failed", "failed", "read"]
