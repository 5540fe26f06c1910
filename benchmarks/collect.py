"""The CPU time and peak memory of `hashgraph collect bluesky`, against a server on loopback that never waits."""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from websockets.sync.server import serve

EVENT_COUNTS = (100_000, 500_000)
TAGGED_SHARES = (0.1, 1.0)


def create_frame_templates(tagged_share):
    """Half of the tagged posts have facets. The hashtag of the others must be extracted from the text."""
    rng = random.Random(1)
    for _ in range(5000):
        text = " ".join(rng.randbytes(3).hex() for _ in range(25))
        record = {"$type": "app.bsky.feed.post", "createdAt": "2026-03-01T12:00:00Z", "langs": ["en"], "text": text}
        if rng.random() < tagged_share:
            record["text"] += " #tea"
            if rng.random() < 0.5:
                record["facets"] = [{"features": [{"$type": "app.bsky.richtext.facet#tag", "tag": "tea"}]}]
        payload = {
            **{"$type": "network.bsky.jetstream.subscribeEvents#commit", "seq": "SEQ", "time": record["createdAt"]},
            **{"did": f"did:plc:{rng.randbytes(12).hex()}", "cid": rng.randbytes(30).hex(), "operation": "create"},
            **{"collection": "app.bsky.feed.post", "rkey": rng.randbytes(7).hex(), "record": record},
        }
        yield json.dumps({"$type": "message", "payload": payload}).replace('"SEQ"', "%d")


def measure_collector(event_count, tagged_share):
    """Return the collector's resource usage, start-up included."""
    templates, is_received = list(create_frame_templates(tagged_share)), threading.Event()

    def send_events(connection):
        if "cursor=" in connection.request.path:  # It reconnects only once it has read all frames.
            is_received.set()
            return
        for sequence in range(1, event_count + 1):
            connection.send(templates[sequence % len(templates)] % sequence)

    options = {"compression": None, "ping_interval": None, "close_timeout": 60}
    with serve(send_events, "127.0.0.1", 0, **options) as server, tempfile.TemporaryDirectory() as root:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [sys.executable, "-m", "hashgraph_dagster", "collect", "bluesky", "--no-build", "--warehouse", root]
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        process = subprocess.Popen([*command, "--url", url], stderr=subprocess.DEVNULL)
        is_received.wait(600)
        process.terminate()
        *_, usage = os.wait4(process.pid, 0)
        state = json.loads(Path(root, "collectors", "bluesky.json").read_text())
        assert state["checkpoint"]["cursors"] == {"seq": str(event_count)}, state
        return usage


if __name__ == "__main__":
    for tagged_share in TAGGED_SHARES:
        for event_count in EVENT_COUNTS:
            usage = measure_collector(event_count, tagged_share)
            cpu_seconds = usage.ru_utime + usage.ru_stime
            print(
                f"{event_count:,} events, {tagged_share:.0%} kept: {cpu_seconds:.1f} CPU-s, "
                f"{event_count / cpu_seconds:,.0f} events per CPU-s, {usage.ru_maxrss / 1024:.0f} MB"
            )
