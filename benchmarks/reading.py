"""Times the reading of invented posts. Only ratios within one run mean much.

python benchmarks/reading.py scan      # JSON into `posts`, against a bare DuckDB scan of the same fields
python benchmarks/reading.py files     # 30,000 small files, against the same records in one
python benchmarks/reading.py formats   # every format and compression
"""

import argparse
import bz2
import gzip
import io
import json
import lzma
import random
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from hashgraph_dagster.database import CONNECTION_CONFIG, quote_literal
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.ingestion.readers.formats import Nested
from hashgraph_dagster.ingestion.readers.formats.nested import TWITTER_V1, TWITTER_V2
from hashgraph_dagster.pipeline.stages import execute_build
from hashgraph_dagster.storage.warehouse import Warehouse

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.input_formats import EXPORTS, Post


def make_posts(count: int) -> list[Post]:
    """Three days of posts, of which four in ten are reposts and two are replies."""
    rng, start = random.Random(1), datetime(2021, 3, 1, tzinfo=UTC)
    posts: list[Post] = []
    for number in range(count):
        words = " ".join(f"word{int(rng.paretovariate(0.5))}" for _ in range(rng.randrange(5, 20)))
        tags = tuple({f"tag{int(rng.paretovariate(0.5))}": None for _ in range(rng.randrange(4))})
        when, kind = start + timedelta(seconds=number * 3 * 86400 // count), rng.random()
        other = Post(count + number, rng.randrange(count), when, words + " é🙂" * (number % 4 == 0), tags)
        own = Post(number, rng.randrange(count), when, other.words, tags, parent=other if kind < 0.2 else None)
        posts.append(other.make_repost(number, own.account) if kind > 0.6 else own)
    return posts


def ingest_posts(path: Path, temp_directory: Path) -> None:
    """Hashing, reading, the raw store, de-duplication and the checks, without Dagster around them."""
    warehouse = Warehouse.open_or_create(temp_directory / "warehouse")
    request = BuildRequest(paths=[str(path)], tables=["source_files", "raw_posts", "omitted_post_counts", "posts"])
    with warehouse.lock_temp_directory("benchmark") as directory, duckdb.connect(config=CONNECTION_CONFIG) as con:
        list(execute_build(warehouse, con, directory, request))


def run_command(path: Path, temp_directory: Path) -> None:
    command = [
        sys.executable,
        "-m",
        "hashgraph_dagster",
        "run",
        str(path),
        "--warehouse",
        str(temp_directory / "warehouse"),
    ]
    subprocess.run(command, check=True, capture_output=True)


def scan_with_duckdb(path: Path, format: Nested, temp_directory: Path) -> None:
    with duckdb.connect(config=CONNECTION_CONFIG) as con:
        [fields] = con.sql(f"select from_json('{{}}', {quote_literal(json.dumps(format.shape))})").types
        columns = {name: str(kind) for name, kind in fields.children}
        scan = f"from read_json({quote_literal(path)}, format = 'newline_delimited', columns = {columns})"
        con.execute(f"copy ({scan}) to {quote_literal(temp_directory / 'bare.parquet')}").fetchall()


def time_alternately(*contenders: Callable[[Path], None], rounds: int) -> list[float]:
    """Return the median seconds of each of `contenders`, which alternate for `rounds` rounds."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, samples in zip(contenders, times, strict=True):
            with tempfile.TemporaryDirectory() as temp_directory:
                started = time.perf_counter()
                contender(Path(temp_directory))
                samples.append(time.perf_counter() - started)
    return list(map(statistics.median, times))


def benchmark_scan(directory: Path, posts: int, rounds: int, samples: Sequence[Path] = ()) -> None:
    path = directory / "posts"
    if samples:
        inputs = ((sample.name, _repeat_sample(sample.read_bytes())) for sample in samples)
    else:
        sample_posts = make_posts(posts)
        inputs = (
            (name, EXPORTS[name][1](sample_posts)) for name in ("twitter-v1", "twitter-v2 flat", "twitter-v2 pages")
        )
    for name, content in inputs:
        size, format = path.write_bytes(content), TWITTER_V1 if b'"id_str"' in content[:9999] else TWITTER_V2
        ours, bare = time_alternately(
            partial(ingest_posts, path), partial(scan_with_duckdb, path, format), rounds=rounds
        )
        print(f"{name:26}{size / 1e6:6.0f} MB  into posts {ours:.2f} s  bare {bare:.2f} s  ratio {ours / bare:.2f}")


def _repeat_sample(sample: bytes) -> bytes:
    """About 800 MB, with other ids in each copy."""
    around_ids = re.split(rb'(?<=["\s:]\d{9})\d{5}(?=\d{4,5}\D)', sample)
    return b"".join((b"%05d" % copy).join(around_ids) for copy in range(800_000_000 // len(sample) + 1))


def benchmark_files(directory: Path, posts: int, rounds: int, count: int = 30_000) -> None:
    lines, lines_per_file = (
        EXPORTS["twitter-v1"][1](make_posts(posts)).splitlines(keepends=True),
        max(posts // count, 1),
    )
    one, many = directory / "one", directory / "many"
    one.write_bytes(b"".join(lines[: count * lines_per_file]))
    for number in range(count):
        path = many / str(number // 1000) / str(number // 100) / f"{number}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(lines[number * lines_per_file : (number + 1) * lines_per_file]))
    for function in (ingest_posts, run_command):
        apart, together = time_alternately(partial(function, many), partial(function, one), rounds=rounds)
        print(
            f"{function.__name__:16}{lines_per_file} a file: {apart:.2f} s, "
            f"in one {together:.2f} s, ratio {apart / together:.2f}"
        )


def _pack_zip(content: bytes) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("posts.json", content)
    return buffer.getvalue()


def _pack_stream_grab(content: bytes) -> bytes:
    lines = content.splitlines(keepends=True)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for start in range(0, len(lines), 3000):
            packed, member = bz2.compress(b"".join(lines[start : start + 3000])), tarfile.TarInfo(f"{start}.json.bz2")
            member.size = len(packed)
            archive.addfile(member, io.BytesIO(packed))
    return buffer.getvalue()


COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": partial(gzip.compress, compresslevel=6),
    "zstd": partial(pa.compress, codec="zstd", asbytes=True),
    "xz": partial(lzma.compress, preset=1),
    "zip": _pack_zip,
    "tar of bzip2": _pack_stream_grab,
}


def benchmark_formats(directory: Path, posts: int, rounds: int) -> None:
    sample_posts, path = make_posts(posts), directory / "posts"
    writers = {name: write for name, (_, write, _) in EXPORTS.items()}
    for name, compress in COMPRESSORS.items():
        writers[f"twitter-v1, {name}"] = lambda posts, compress=compress: compress(EXPORTS["twitter-v1"][1](posts))
    for name, write in writers.items():
        size = path.write_bytes(write(sample_posts))
        [elapsed] = time_alternately(partial(ingest_posts, path), rounds=rounds)
        print(f"{name:26}{size / 1e6:6.0f} MB {elapsed:6.2f} s {posts / elapsed:9,.0f} posts/s", flush=True)


if __name__ == "__main__":
    parts = {
        "scan": (benchmark_scan, 300_000),
        "files": (benchmark_files, 300_000),
        "formats": (benchmark_formats, 50_000),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--posts", type=int)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--samples", type=Path, nargs="+", help="for scan: repeat these real v1.1 or v2 files instead")
    arguments = parser.parse_args()
    part, default_post_count = parts[arguments.part]
    with tempfile.TemporaryDirectory() as directory:
        (Path(directory) / "first").write_bytes(EXPORTS["plain CSV"][1](make_posts(10)))
        time_alternately(partial(ingest_posts, Path(directory) / "first"), rounds=1)  # loads the libraries
        part = partial(benchmark_scan, samples=arguments.samples) if arguments.samples else part
        part(Path(directory), arguments.posts or default_post_count, arguments.rounds)
