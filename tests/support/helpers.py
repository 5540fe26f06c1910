"""Helpers that make inputs, run the pipeline and fetch results."""

import csv
import json
import random
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import duckdb
import pytest

from hashgraph_dagster.database import CONNECTION_CONFIG, fetch_dicts, load_sql, prepare_connection
from hashgraph_dagster.engine.raw_inputs import open_raw_inputs
from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.ingestion.ingest import connect_for_ingestion, read_inputs, replace_earlier_versions
from hashgraph_dagster.pipeline.stages import execute_build
from hashgraph_dagster.privacy.erasure import erase_subjects
from hashgraph_dagster.privacy.erasure_plan import PLANNED_HASHES, plan_erasure
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.views import index_raw_store
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
HASHGRAPH = Path(sys.executable).with_name("hashgraph")
HEADER = ("id", "author_id", "created_at", "text")
POST_TABLES = ("source_files", "rejected_records", "raw_posts", "omitted_post_counts", "posts")
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the sample data is not beside this checkout")


def to_date(number):
    return date(2021, 3, 1) + timedelta(number - 1)


def make_warehouse(root, **settings):
    warehouse = Warehouse.open_or_create(Path(root))
    warehouse.update_settings(settings)
    return warehouse


def write_csv(path, rows, header=HEADER):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_lines(path, records):
    path = Path(path).resolve()
    path.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records), encoding="utf-8")
    return path


def make_random_posts(seed, days, per_day=30, hashtags=12):
    """Return `per_day` plain rows for each day number in `days`, with a few hashtags and words each."""
    rng = random.Random(seed)
    rows = []
    for number in days:
        for index in range(per_day):
            time = datetime.combine(to_date(number), datetime.min.time()) + timedelta(seconds=rng.randrange(86400))
            words = [f"word{rng.randrange(30)}" for _ in range(4)]
            words += [f"#tag{int(hashtags * rng.random() ** 2)}" for _ in range(rng.randrange(5))]
            post_id = 10**17 + seed * 10**9 + number * 10**5 + index
            rows.append((str(post_id), f"user{rng.randrange(25)}", f"{time.isoformat()}Z", " ".join(words)))
    return rows


def make_spam(number):
    """Return a hijack, on day `number`, of the largest hashtag of `make_random_posts`."""
    return [
        (f"spam{n}", f"bot{n % 9}", f"{to_date(number)}", f"buy cheap pills now offer{n % 5} #pharma #tag0")
        for n in range(60)
    ]


def build_tables(warehouse, *paths, **request):
    """Run the pipeline without Dagster. Return the set of built partition keys by table."""
    built = {}
    with warehouse.lock_temp_directory("test") as temp_directory, duckdb.connect(config=CONNECTION_CONFIG) as con:
        for result in execute_build(
            warehouse, con, temp_directory, BuildRequest(paths=[str(path) for path in paths], **request)
        ):
            built.setdefault(result.table.name, set()).add(result.key)
    return built


def ingest_files(warehouse, *paths):
    """Return the new ingestion records, the raw posts ordered by time and id, and the rejects."""
    with duckdb.connect(config=CONNECTION_CONFIG) as con:
        records = read_inputs(warehouse, prepare_connection(con), [str(path) for path in paths])
        raw = WarehouseSnapshot(warehouse).raw
        select = TABLES["raw_posts"].select_typed(f"({index_raw_store(con, raw)})")
        posts = fetch_dicts(con.execute(f"select * exclude (read_at) from ({select}) order by created_at, id, text"))
        open_raw_inputs(WarehouseSnapshot(warehouse), con, TABLES["rejected_records"], [])
        rejects = con.sql(f"select line, reason from ({load_sql('sources/rejected_records')}) order by line").fetchall()
        return records, posts, rejects


def erase_data(warehouse, authors=(), posts=(), sources=()):
    """Erase as `hashgraph forget` does, without rebuilding the tables."""
    with connect_for_ingestion(warehouse) as con:
        plan = plan_erasure(warehouse, con, list(authors), list(posts), list(map(str, sources)))
        erase_subjects(warehouse, con, PLANNED_HASHES, plan.sources)
    return plan


def replace_files(warehouse, *paths):
    """What `run --replace` does before it builds. Returns how many posts it removed."""
    with connect_for_ingestion(warehouse) as con:
        read_inputs(warehouse, con, list(map(str, paths)))
        return replace_earlier_versions(warehouse, con, list(map(str, paths)))


def limit_commands_to(monkeypatch, tables):
    """Make `run` and `verify` build only `tables`, without Dagster and without the summary of findings."""
    monkeypatch.setattr(
        "hashgraph_dagster.cli.processes.launch.launch_refresh",
        lambda warehouse, paths, *_: build_tables(warehouse, *paths, tables=tables),
    )
    monkeypatch.setattr("hashgraph_dagster.cli.summary.print_summary", lambda *_: None)


def build_posts(warehouse, *paths, columns="text"):
    """Build the tables up to `posts`, and return its sorted rows. A single column gives plain values."""
    build_tables(warehouse, *paths, tables=POST_TABLES)
    return [
        row if len(row) > 1 else row[0] for row in fetch_rows(warehouse, f"select {columns} from posts order by all")
    ]


def fetch_rows(warehouse, select):
    with catalog.open_connection(warehouse) as con:
        return con.sql(select).fetchall()


def dump_tables(warehouse):
    """Return the rows of every table but those that record how the data arrived."""
    names = [table.name for table in TABLES.values() if not table.from_raw_store]
    names.remove("omitted_post_counts")
    with catalog.open_connection(warehouse) as con:
        return {name: con.sql(f"from {name} order by all").fetchall() for name in names}
