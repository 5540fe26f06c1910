"""Running a collector in a thread, and reading what it wrote."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from hashgraph_dagster.collectors.runner import run_collector
from hashgraph_dagster.collectors.state import load_state
from hashgraph_dagster.collectors.writer import InboxWriter
from hashgraph_dagster.settings import CollectorSettings
from support.helpers import HEADER
from support.serving import wait_until


@contextmanager
def start_collector(warehouse, source, url, **settings):
    """Yield a `wait_until` that raises the collector's error, if it stops with one."""
    settings = CollectorSettings(source=source, url=url, **{"file_seconds": 0.02} | settings)
    stop_event = threading.Event()
    with ThreadPoolExecutor() as executor:
        future = executor.submit(run_collector, warehouse, source, settings, stop_event)
        try:
            yield lambda condition: wait_until(lambda: future.done() or condition(), 60, interval_seconds=0.01)
        finally:
            stop_event.set()
            future.result()


def write_collected_posts(warehouse, rows):
    """Commit plain `rows` as a collector's file."""
    (warehouse.root / "collectors").mkdir(exist_ok=True)
    writer = InboxWriter(warehouse, "source", 1, lambda: None)
    for row in rows:
        writer.append_record(json.dumps(dict(zip(HEADER, row, strict=True))).encode())
    writer.commit()


def get_checkpoint(warehouse, name):
    return load_state(warehouse, name).checkpoint


def read_inbox(warehouse):
    paths = sorted(warehouse.inbox.rglob("*.jsonl.gz"))
    return [json.loads(line) for path in paths for line in gzip.decompress(path.read_bytes()).splitlines()]
