"""Every speed figure that needs no real data, from generated posts. Needs the extras `dev` and `rivals`.

python benchmarks/run.py [PART...]

All parts take about two hours on two cores. `month` needs 60 GB in the temporary directory (see TMPDIR).
"""

import sys
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import dagster as dg
import duckdb
import graph
from common import HASHGRAPH, compare_with_import, measure_command, time_call, time_command
from generate import SHAPES, write_days
from questions import time_queries

from hashgraph_dagster.definitions import create_definitions
from hashgraph_dagster.instance.factory import open_instance
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

FULL_DAY = 9_000_000
# The least that any tool must do: find ASCII hashtags and count their pairs, keeping nothing.
BASELINE_SQL = r"""
    with found as materialized (
        from '{}' select id, unnest(list_distinct(regexp_extract_all(lower(text), '#(\w+)', 1))) as tag
    ),
    counted as (from found x join found y using (id) select x.tag, y.tag, count(*) where x.tag < y.tag group by all)
    select count(*) from counted
"""


def time_baseline(directory):
    with duckdb.connect() as con:
        con.execute("set enable_progress_bar = false")
        return time_call(lambda: [con.sql(BASELINE_SQL.format(path)).fetchall() for path in directory.iterdir()])


def measure_build(directory, *settings):
    """Build `directory` into the warehouse `w` beside it."""
    return measure_command(
        HASHGRAPH, "run", directory, "--warehouse", directory.with_name("w"), *(f"--set={s}" for s in settings)
    )


def print_profile(warehouse, build_cost):
    """Print each table's share of the last build, from the modification times of the manifests."""
    ends = {name: warehouse / "tables" / name / "manifest.json.gz" for name in TABLES} | {
        "report": warehouse / "report.json"
    }
    ends = {name: path.stat().st_mtime for name, path in ends.items() if path.exists()}
    times = [ends["report"] - build_cost.seconds, *ends.values()]
    costs = {name: end - start for name, (start, end) in zip(ends, pairwise(times), strict=True)}
    print(
        "  " + ", ".join(f"{name} {spent:.1f}" for name, spent in costs.items() if spent > build_cost.seconds / 300),
        flush=True,
    )


def benchmark_demo(temp_directory):
    """The demo, against importing Dagster."""
    print(
        " ",
        compare_with_import("dagster", [(HASHGRAPH, "demo", "--warehouse", temp_directory / name) for name in "abcde"]),
    )


def benchmark_day(temp_directory):
    """One full-size day against the floor; then its graph against other libraries, and the queries."""
    posts = write_days(temp_directory / "posts", FULL_DAY, [0])
    baseline_seconds, ours = time_baseline(posts), measure_build(posts)
    print(f"  {ours}: {ours.seconds / baseline_seconds:.1f} times the floor's {baseline_seconds:.1f} s")
    print_profile(temp_directory / "w", ours)
    graph.compare_libraries(temp_directory / "w")
    time_queries(temp_directory / "w")


def benchmark_twarc(temp_directory):
    """Five million v2 posts against twarc-network, and their graph against networkx."""
    posts = write_days(temp_directory / "posts", 5_000_000, [0], format="v2")
    ours = measure_build(posts)
    # It asks for credentials even though it only reads a file.
    twarc2 = HASHGRAPH.with_name("twarc2"), "--bearer-token", "unused", "--log", temp_directory / "twarc.log"
    theirs = measure_command(
        *twarc2, "network", "--nodes", "hashtags", "--format", "csv", *posts.iterdir(), temp_directory / "edges.csv"
    )
    print(f"  {ours}; twarc-network {theirs}: {theirs.seconds / ours.seconds:.1f} times ours")
    print_profile(temp_directory / "w", ours)
    graph.compare_libraries(temp_directory / "w", [graph.run_networkx])


def benchmark_growth(temp_directory):
    """Thirty days of a million posts, against ten."""
    ten, thirty = (
        measure_build(write_days(temp_directory / str(days) / "posts", 1_000_000, range(days))) for days in (10, 30)
    )
    print(f"  {ten}; {thirty}: {thirty.seconds / ten.seconds:.2f} and {thirty.gigabytes / ten.gigabytes:.2f} times")


def benchmark_month(temp_directory):
    """Thirty-one full-size days against the floor, and then one more."""
    posts = write_days(temp_directory / "posts", FULL_DAY, range(31))
    baseline_seconds, ours = time_baseline(posts), measure_build(posts)
    print(f"  {ours}: {ours.seconds / baseline_seconds:.1f} times the floor's {baseline_seconds:.0f} s", flush=True)
    print_profile(temp_directory / "w", ours)
    added = measure_build(write_days(posts, FULL_DAY, [31]))
    print(f"  the 32nd day: {added}, {added.seconds / ours.seconds:.2f} of the month")
    print_profile(temp_directory / "w", added)


def benchmark_shapes(temp_directory):
    """Eight days of each awkward shape, at two sizes; then years of sparse days."""
    for shape in SHAPES:
        small, large = (
            measure_build(write_days(temp_directory / f"{shape}{n}" / "posts", n, range(8), shape))
            for n in (5_000, 20_000)
        )
        print(f"  {shape:9} 40,000 posts: {small}; 160,000: {large}", flush=True)
    for years in (1, 10):
        print(
            f"  20 posts every third day for {years} years:",
            measure_build(write_days(temp_directory / str(years) / "posts", 20, range(0, 365 * years, 3))),
        )


def benchmark_commands(temp_directory):
    """The other commands, on 100,000 posts and on ten times as many."""
    costs = {}
    for posts in (5_000, 50_000):
        directory = write_days(temp_directory / str(posts) / "posts", posts, range(20))
        costs.setdefault("run", []).append(measure_build(directory))
        for command in (
            "run", "status", "report --out {}.html", "export graph --out {}.gexf", "export table posts --out {}.csv",
            "evaluate --trials 1", "forget --author 4000 --yes",
        ):  # fmt: skip
            arguments = command.format(directory).split()
            costs.setdefault(f"then {command}", []).append(
                measure_command(HASHGRAPH, *arguments, "--warehouse", directory.with_name("w"))
            )
    for command, (small, large) in costs.items():
        print(f"  {command:38}{small}; {large}")


def benchmark_sensor(temp_directory):
    """A tick of the sensor, with 3,000 and with 30,000 files that have been read."""
    for files in (3_000, 30_000):
        (directory := temp_directory / str(files) / "posts").mkdir(parents=True)
        for n in range(files):
            (directory / f"{n}.csv").write_text(
                f"id,author_id,created_at,text\n{n},a,2011-01-0{n % 9 + 1},#a #b{n % 50}\n"
            )
        built, warehouse = measure_build(directory), Warehouse.open(directory.with_name("w"))
        tick = create_definitions(warehouse).resolve_sensor_def("inbox").evaluate_tick
        with dg.build_sensor_context(instance=open_instance(warehouse)) as context:
            first, next_one = (time_call(partial(tick, context)) for _ in range(2))
        print(f"  built in {built}; the first tick {first:.2f} s, the next {next_one:.2f} s")


PARTS = {
    part.__name__.removeprefix("benchmark_"): part
    for part in (
        benchmark_demo,
        benchmark_day,
        benchmark_twarc,
        benchmark_growth,
        benchmark_shapes,
        benchmark_commands,
        benchmark_sensor,
        benchmark_month,
    )
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"{__doc__}\nThe parts are {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory() as directory:
        time_command(
            HASHGRAPH, "demo", "--warehouse", directory
        )  # The first run after installing compiles the kernels.
    for name in sys.argv[1:] or PARTS:
        print(PARTS[name].__doc__, flush=True)
        with tempfile.TemporaryDirectory() as directory:
            PARTS[name](Path(directory))
