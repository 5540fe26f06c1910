"""What the paper's methods cost on a built warehouse, beside scikit-learn's NMF alone on the same matrices.

python benchmarks/detectors.py WAREHOUSE
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from common import time_call
from scipy.sparse import vstack
from sklearn.decomposition import NMF

from hashgraph_dagster.analysis import nmf
from hashgraph_dagster.database import prepare_connection
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.evaluation.corpus import open_temp_database
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES
from hashgraph_dagster.tables.transforms import topic_scores


def main(root):
    snapshot = WarehouseSnapshot(Warehouse.open(root.resolve()))
    settings = snapshot.settings
    with open_temp_database() as (con, _):
        prepare_connection(con)
        for name in TABLES["topic_scores"].deps:
            con.execute(f"create view {name} as {snapshot.select_partitions(name)}")

        def run_detectors():
            topic_scores.compute_rows(con, **settings.get_values(TABLES["topic_scores"].settings))

        run_detectors()  # loads the compiled kernels
        our_seconds = time_call(run_detectors)
        all_matrices = topic_scores.map_hashtags(
            con, settings.terms, settings.max_posts_per_hashtag_day, lambda matrices: matrices
        )
    stacked = [
        vstack([matrices.terms, np.sqrt(settings.alpha) * matrices.authors]).tocsr() for matrices in all_matrices
    ]
    print(f"all three methods on {len(stacked)} hashtags, from the stored tables: {our_seconds:.1f} s")
    rivals = {
        "its defaults": {},
        "the same updates and rounds": {"solver": "mu", "init": "random", "max_iter": nmf.MAX_ROUNDS},
    }
    for name, options in rivals.items():
        model = NMF(settings.topics, random_state=0, **options)
        rival_seconds = time_call(lambda model=model: [model.fit(matrix) for matrix in stacked])
        print(
            f"scikit-learn's NMF with {name}: {rival_seconds:.1f} s; "
            f"ours takes {our_seconds / rival_seconds:.2f} of that"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
