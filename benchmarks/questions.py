"""Each query command on a built warehouse, against importing DuckDB. It uses the largest pair, which is the slowest.

python benchmarks/questions.py WAREHOUSE
"""

import sys

from common import HASHGRAPH, compare_with_import

from hashgraph_dagster.api import Hashgraph


def time_queries(warehouse):
    a, b = Hashgraph(warehouse).sql("select hashtag_a, hashtag_b from top_pairs where rank = 1").row(0)
    for query in (
        ["related", a],
        ["related", b],
        ["pair", a, b],
        ["pairs"],
        ["trending"],
        ["hijacks"],
        ["explain", a],
    ):
        command = [HASHGRAPH, *query, "--warehouse", warehouse]
        print(f"  {' '.join(query):32}{compare_with_import('duckdb', [command] * 15)}")


if __name__ == "__main__":
    time_queries(sys.argv[1])
