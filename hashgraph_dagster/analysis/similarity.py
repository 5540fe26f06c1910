"""Shah and Joshi's two similarity scores."""

import numpy as np

from hashgraph_dagster.analysis.arrays import Floats, Integers
from hashgraph_dagster.analysis.triangles import walk_triangles


def compute_similarities(a: Integers, b: Integers, posts: Integers, term_weight: Floats) -> tuple[Floats, Floats]:
    """Return the direct and the indirect similarity of each edge `a`-`b`."""
    strength = np.log1p(posts, dtype=np.float64)
    _, indirect = walk_triangles(a, b, strength, term_weight)
    return strength * (term_weight[a] + term_weight[b]), indirect
