"""Running one collector until it is stopped, with backoff after transient errors."""

import logging
import random
import threading
import time
from collections.abc import Callable

from hashgraph_dagster.collectors.bluesky import BlueskySource
from hashgraph_dagster.collectors.mastodon import MastodonSource
from hashgraph_dagster.collectors.source import Source, TransientError
from hashgraph_dagster.collectors.state import get_state_path
from hashgraph_dagster.collectors.writer import InboxWriter
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.settings import CollectorSettings
from hashgraph_dagster.storage.locks import try_lock
from hashgraph_dagster.storage.warehouse import Warehouse

SOURCES: dict[str, type[Source]] = {"bluesky": BlueskySource, "mastodon": MastodonSource}
MIN_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.5, 60.0

logger = logging.getLogger(__name__)


def run_collector(
    warehouse: Warehouse,
    name: str,
    settings: CollectorSettings,
    stop_event: threading.Event,
    on_file: Callable[[], None] = lambda: None,
) -> None:
    """Collect until `stop_event` is set, and call `on_file` after each file. A permanent error is raised."""
    lock_path = get_state_path(warehouse, name).with_suffix(".lock")
    lock_path.parent.mkdir(exist_ok=True)
    with try_lock(lock_path) as is_free:
        if not is_free:
            raise HashgraphError(f"The collector {name} is already running. For a second one, choose another --name.")
        writer = InboxWriter(warehouse, name, settings.file_seconds, on_file)
        try:
            _collect_with_backoff(SOURCES[settings.source](settings, writer, stop_event))
        except HashgraphError as error:
            writer.set_error(str(error))
            writer.commit()
            raise
        writer.commit()


def _collect_with_backoff(source: Source) -> None:
    writer, backoff_seconds = source.writer, MIN_BACKOFF_SECONDS
    while not source.stop_event.is_set():
        collected_until = writer.checkpoint.collected_until
        try:
            source.collect_records()
        except TransientError as error:
            # Only progress resets it, since a server may accept each connection and drop it at once.
            if writer.checkpoint.collected_until != collected_until:
                backoff_seconds = MIN_BACKOFF_SECONDS
            delay = max(error.retry_after, backoff_seconds * random.uniform(0.5, 1))
            backoff_seconds = min(2 * backoff_seconds, MAX_BACKOFF_SECONDS)
            logger.warning("%s: %s; retrying in %.1f s", writer.name, error, delay)
            writer.set_error(str(error))
            deadline = time.monotonic() + delay
            while (timeout := min(deadline - time.monotonic(), 1)) > 0 and not source.stop_event.wait(timeout):
                writer.commit_if_due()
