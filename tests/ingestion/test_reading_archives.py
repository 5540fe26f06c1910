"""Archives, damaged compression and the limits."""

import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from support.helpers import build_tables, fetch_rows, ingest_files
from support.input_formats import EXPORTS, Post, encode_json_lines, to_v1

from hashgraph_dagster.ingestion.readers import limits, staging, text


def make_posts(*numbers):
    return [Post(n, n, datetime(2021, 3, 15, tzinfo=UTC), random.Random(n).randbytes(20).hex()) for n in numbers]


def make_lines(*numbers):
    return encode_json_lines(map(to_v1, make_posts(*numbers)))


def to_tar(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def to_zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return buffer.getvalue()


def save_file(content, name="in/a"):
    path = Path(name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def get_outcomes(records):
    return [(record.path.partition("/in/")[2], record.status, record.post_count) for record in records]


@pytest.mark.parametrize("pack", [to_tar, to_zip, lambda members: gzip.compress(to_tar(members))])
def test_each_member_is_a_file_of_its_own(warehouse, tmp_path, pack):
    archive = pack([
        ("day/00.json.bz2", bz2.compress(make_lines(1, 2) + b"{cut\n")),
        ("day/01.json.bz2", bz2.compress(make_lines(3))[:-9]),
        ("README", b"Collected in March."), ("__MACOSX/x", b"x"), ("../../up.json", make_lines(4)),
        ("/up.json", make_lines(5)),
        ("inner.zip", to_zip([("t.parquet", EXPORTS["plain Parquet"][1](make_posts(6)))])),
    ])  # fmt: skip
    build_tables(warehouse, save_file(archive), tables=["source_files", "rejected_records"])
    inside = "split_part(path, '/in/a/', 2)"
    assert fetch_rows(warehouse, f"select {inside}, status, posts from source_files order by 1") == [
        ("README", "skipped", 0), ("day/00.json.bz2", "read", 2), ("day/01.json.bz2", "failed", 0),
        ("inner.zip/t.parquet", "read", 1), ("up.json", "read", 1), ("up.json (5)", "read", 1),
    ]  # fmt: skip
    assert fetch_rows(warehouse, f"select {inside}, line from rejected_records") == [("day/00.json.bz2", 3)]
    assert not list(tmp_path.parent.rglob("up.json"))


MANY_POSTS = make_lines(*range(300))
TAR = to_tar([("a", make_lines(1).ljust(4096)), ("b", make_lines(2))])
INTACT = {
    "gzip": gzip.compress(MANY_POSTS),
    "bzip2": bz2.compress(make_lines(1)) + bz2.compress(MANY_POSTS),
    "xz": lzma.compress(MANY_POSTS),
    "zstd": pa.compress(MANY_POSTS, "zstd", asbytes=True),
    "zip": to_zip([("a", MANY_POSTS)]),
    "tar.gz": gzip.compress(to_tar([("a", make_lines(1)), ("b", MANY_POSTS)])),
}
DAMAGED = {
    **{f"{name}, cut": content[:-40] for name, content in INTACT.items()},
    **{f"{name}, changed": c[:2000] + bytes(8) + c[2008:] for name, c in INTACT.items() if name != "zstd"},
    "tar, cut in a member": TAR[:2000],
    "tar, cut between members": TAR[:4608],
    "tar, header changed": TAR[:4608] + b"x" + TAR[4609:],
    "tar, header zeroed": TAR[:4608] + bytes(512) + TAR[5120:],
    "tar.gz, wrong checksum": INTACT["tar.gz"][:-8] + bytes(4) + INTACT["tar.gz"][-4:],
}


@pytest.mark.parametrize("way", DAMAGED)
def test_a_corrupt_compressed_file_never_passes_as_complete(warehouse, way):
    save_file(DAMAGED[way]), save_file(make_lines(999), "in/b")
    (bad, good), rows, _ = ingest_files(warehouse, Path("in").resolve())
    assert (bad.file, bad.status, good.status) == (str(Path("in/a").resolve()), "failed", "read")
    assert [row["author_id"] for row in rows] == ["1999"]


def test_a_finished_download_replaces_the_failure(warehouse):
    build_tables(warehouse, save_file(INTACT["zip"][:-40]), tables=["source_files"])
    build_tables(warehouse, save_file(INTACT["zip"]), tables=["source_files"])
    assert fetch_rows(warehouse, "select status, posts from source_files") == [("read", 300)]
    assert ingest_files(warehouse, Path("in").resolve())[0] == []


def test_a_personal_archive_has_its_own_author(warehouse):
    def make_account_file(number):
        entries = [{"account": {"username": f"name{number}", "accountId": str(number)}}]
        return f"window.YTD.account.part0 = {json.dumps(entries, indent=2)}".encode()

    tweets = [EXPORTS["personal-archive"][1](make_posts(number)) for number in range(5)]
    save_file(tweets[0], "in/data/tweets.js"), save_file(make_account_file(10), "in/data/account.js")
    save_file(to_zip([("data/account.js", make_account_file(11)), ("data/tweets.js", tweets[1])]), "in/b.zip")
    save_file(to_tar([("data/tweets.js", tweets[2]), ("data/account.js", make_account_file(12))]), "in/c.tar")
    save_file(tweets[3], "in/d.js"), save_file(tweets[4], "in/e.js")
    _, rows, _ = ingest_files(warehouse, Path("in").resolve())
    assert [(row["author_id"], row["author_name"]) for row in rows] == [
        ("10", "name10"), ("11", "name11"), ("12", "name12"),
        *((f"archive-{post.id}", None) for post in make_posts(3, 4))
    ]  # fmt: skip


def nest_compression(content, times):
    return nest_compression(gzip.compress(content), times - 1) if times else content


OVER_A_LIMIT = {
    "500 times its size": to_zip([("a", make_lines(1)), ("b", bz2.compress(make_lines(2) + b"\n" * (1 << 22)))]),
    "8 nested archives": nest_compression(make_lines(1), 9),
    "first line is longer than": b"x" * 20_000,
    "value on line 2 is longer than": b'[\n{"text": "' + b"x" * 20_000,
    "most of its records cannot be used": make_lines(1) + b"x\n" * 200,
}


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1 << 12)
    for name, value in {"MAX_RECORD_BYTES": 10_000, "RATIO_EXEMPT_BYTES": 1 << 20, "MAX_BAD_RECORDS": 100}.items():
        monkeypatch.setattr(limits, name, value)


@pytest.mark.parametrize("message", OVER_A_LIMIT)
def test_a_file_past_a_limit_is_refused(warehouse, low_limits, message):
    [record], rows, _ = ingest_files(warehouse, save_file(OVER_A_LIMIT[message]))
    assert (get_outcomes([record]), rows) == ([("a", "failed", 0)], [])
    assert message in record.error_message


@pytest.mark.parametrize(("way", "line"), [("twitter-v1", 2), ("plain CSV", 3)])
def test_only_the_record_over_the_limit_is_rejected(warehouse, low_limits, way, line):
    *before, last = EXPORTS[way][1](make_posts(1, 2)).splitlines(keepends=True)
    _, rows, rejects = ingest_files(warehouse, save_file(b"".join([*before, b"x" * 30_000 + b"\n", last])))
    assert (len(rows), rejects) == (2, [(line, "longer than the limit of 32 MB")])


def test_a_file_may_take_several_queries(warehouse, monkeypatch):
    monkeypatch.setattr(staging, "QUERY_BYTES", 1 << 20)
    [record], rows, rejects = ingest_files(warehouse, save_file(b"{cut\n" + make_lines(*range(3000)) + b"{cut"))
    assert (record.post_count, len({row["id"] for row in rows}), [line for line, _ in rejects]) == (
        3000,
        3000,
        [1, 3002],
    )
