"""Kill runs at random moments. After each, a second run must leave the tables of a clean build.

python benchmarks/kills.py [KILLS]
"""

import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from common import HASHGRAPH, time_command

# isort: split
from support.helpers import dump_tables, make_random_posts, write_csv

from hashgraph_dagster.storage.warehouse import Warehouse


def main(kills, temp_directory):
    first = write_csv(temp_directory / "first.csv", make_random_posts(1, range(1, 13), per_day=200))
    second = write_csv(temp_directory / "second.csv", make_random_posts(2, range(10, 16), per_day=200))
    run = [HASHGRAPH, "run", "--set", "popular_min_posts=20", "--warehouse"]
    time_command(*run, temp_directory / "half", first)
    duration = time_command(*run, temp_directory / "clean", first, second)
    expected = dump_tables(Warehouse.open(temp_directory / "clean"))
    rng, killed, mismatch_count, root = random.Random(1), 0, 0, temp_directory / "warehouse"
    while killed < kills:
        shutil.rmtree(root, ignore_errors=True)
        if killed % 2:  # Every other kill hits a warehouse that already has tables.
            shutil.copytree(temp_directory / "half", root)
        delay = rng.uniform(0, duration)
        with suppress(subprocess.TimeoutExpired):  # which is raised after a SIGKILL
            subprocess.run([*run, root, first, second], timeout=delay, capture_output=True)
            continue
        killed += 1
        time_command(*run, root, first, second)
        is_equal = dump_tables(Warehouse.open(root)) == expected
        mismatch_count += not is_equal
        print(f"kill {killed} at {delay:.2f} s: {'equal' if is_equal else 'DIFFERENT'}", flush=True)
    print(f"{kills - mismatch_count} of {kills} equal a clean build")
    return mismatch_count


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root_directory:
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 50, Path(root_directory)) > 0)
