"""What a last day, a run with nothing to do, and a backfill from the UI cost beside a full build.

python benchmarks/incremental.py DIRECTORY_WITH_ONE_FILE_A_DAY
"""

import sys
import tempfile
import time
from pathlib import Path

from common import HASHGRAPH, compare_with_import, time_command

# isort: split
from support.serving import post_graphql, serve_ui, wait_until

LAUNCH = "mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) { __typename } }"
LOCATION = {"repositoryName": "__repository__", "repositoryLocationName": "hashgraph_dagster.definitions"}


def read_modification_times(warehouse):
    tables = ("posts", "post_hashtags", "hashtag_counts", "pair_counts", "graph_stats")
    return {path: path.stat().st_mtime_ns for name in tables for path in warehouse.glob(f"tables/{name}/2*.parquet")}


def fetch_backfill_statuses(address):
    query = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status } } } }"
    return [backfill["status"] for backfill in post_graphql(address, query)["partitionBackfillsOrError"]["results"]]


def time_backfill(address, **parameters):
    """Return the seconds from the launch until Dagster reports the backfill complete."""
    started = time.perf_counter()
    post_graphql(address, LAUNCH, p=parameters)
    wait_until(lambda: "REQUESTED" not in fetch_backfill_statuses(address), timeout_seconds=3600)
    assert set(fetch_backfill_statuses(address)) == {"COMPLETED_SUCCESS"}
    return time.perf_counter() - started


def main(directory, temp_directory):
    *earlier, last = sorted(directory.iterdir())
    whole, grown = temp_directory / "whole", temp_directory / "grown"
    time_command(HASHGRAPH, "run", *earlier, "--warehouse", grown)  # also compiles the kernels
    full_seconds = time_command(HASHGRAPH, "run", directory, "--warehouse", whole)
    before = read_modification_times(grown)
    day_seconds = time_command(HASHGRAPH, "run", last, "--warehouse", grown)
    rewritten = len(before.items() - read_modification_times(grown).items())
    idle = compare_with_import("dagster", [(HASHGRAPH, "run", directory, "--warehouse", whole)] * 5)
    print(f"full build       {full_seconds:5.1f} s")
    print(
        f"last day         {day_seconds:5.1f} s  {day_seconds / full_seconds:.2f} of it, "
        f"{rewritten} files of other days rewritten"
    )
    print(f"nothing to do    {idle}")
    days = sorted(path.stem for path in whole.glob("tables/posts/2*.parquet"))
    with serve_ui(HASHGRAPH, "ui", "--warehouse", whole) as address:
        assets = [
            node["assetKey"] for node in post_graphql(address, "{ assetNodes { assetKey { path } } }")["assetNodes"]
        ]
        job = {"partitionSetName": "build_tables_partition_set", "repositorySelector": LOCATION}
        for page, selection in (("job", {"selector": job}), ("lineage", {"assetSelection": assets})):
            backfill_seconds = time_backfill(address, partitionNames=days, **selection)
            print(
                f"{page + ' backfill':17}{backfill_seconds:5.1f} s  "
                f"{backfill_seconds / full_seconds:.2f} of the full build"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root_directory:
        main(Path(sys.argv[1]), Path(root_directory))
