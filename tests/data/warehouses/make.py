"""Keep a small warehouse of the present format version, for `test_stored_data.py`. Run it once for each new version.

python tests/data/warehouses/make.py
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from support.helpers import HASHGRAPH, make_random_posts, make_spam, write_csv, write_lines

from hashgraph_dagster.storage.warehouse import FORMAT_VERSION

NOTICE = {"delete": {"status": {"id_str": "100000001000100000", "user_id_str": "1"}}}
TWEET = {
    "id_str": "7" * 18,
    "created_at": "Wed Mar 03 23:30:00 +0000 2021",
    "text": "#Tag1 #東京",
    "user": {"id_str": "1"},
}


def build_warehouse(root):
    """With some of everything that cannot be rebuilt: settings, overlapping files, a reject, a notice, an erasure."""
    rows = [*make_random_posts(1, [1, 2, 3, 4, 6, 7, 8, 9, 10], per_day=20), *make_spam(10)]
    inputs = root.with_name("inputs")
    write_csv(inputs / "first.csv", [*rows[:100], ("1", "a", "soon", "no time")])
    write_csv(inputs / "second.csv", rows[90:])
    write_lines(inputs / "stream.jsonl", [TWEET, NOTICE])
    settings = ["--set=popular_min_posts=5", "--set=timezone=Europe/Berlin", "--set=blocked_hashtags=tag11"]
    for command in (["run", inputs / "first.csv", *settings], ["run", inputs], ["forget", "--author=user3", "--yes"]):
        subprocess.run([HASHGRAPH, *command, "--warehouse", root], check=True)
    shutil.rmtree(root / "scratch")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        build_warehouse(Path(directory) / "warehouse")
        with tarfile.open(Path(__file__).with_name(f"format-{FORMAT_VERSION}.tar.xz"), "x:xz") as archive:
            for name in ("warehouse", "inputs"):
                archive.add(Path(directory) / name, name)
