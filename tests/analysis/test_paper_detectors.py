import math
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats
from scipy.sparse import csr_array
from support import naive
from support.helpers import build_tables, fetch_rows, make_random_posts, to_date, write_csv

from hashgraph_dagster.analysis import nmf
from hashgraph_dagster.analysis.hotelling import compute_log_f_tail, compute_window_log_p, find_strongest_change
from hashgraph_dagster.analysis.log_ratio import compute_log_ratio
from hashgraph_dagster.tables.transforms import cohort_inputs, streaming, topic_scores
from hashgraph_dagster.tables.transforms.nouns import load_non_nouns

EXACT = {"rel": 1e-9, "abs": 1e-9}


def make_sparse(rng, rows, days):
    return rng.random((rows, days)) * (rng.random((rows, days)) < 0.3)


MATRICES = {
    **{
        f"random {n}": (
            make_sparse(np.random.default_rng(n), 60, 20),
            make_sparse(np.random.default_rng(n + 9), 25, 20),
        )
        for n in range(4)
    },
    "constant": (np.full((6, 9), 0.5), np.ones((3, 9))),
    "one day": (np.array([[1.0], [2.0]]), np.array([[1.0]])),
    "no terms": (np.zeros((0, 8)), np.eye(8)),
}


@pytest.mark.parametrize("alpha", [1.0, 0.3])
@pytest.mark.parametrize("name", MATRICES)
def test_nmf_follows_the_papers_updates(name, alpha):
    x, u = MATRICES[name]
    model = nmf.fit_joint_nmf(csr_array(x), csr_array(u), 4, alpha)
    start = np.random.default_rng(nmf.SEED).uniform(0.1, 1.0, (x.shape[1], 4))
    w, v = np.ones((len(x), 4)), np.ones((len(u), 4)) / math.sqrt(alpha)
    expected = naive.fit_joint_nmf(x, u, w, v, start, alpha, len(model.objective), nmf.FLOOR)
    for found, reference in zip((model.terms, model.authors, model.days, model.objective), expected, strict=True):
        assert found == pytest.approx(np.array(reference), **EXACT)


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 25), st.integers(1, 6), st.floats(0.01, 100))
def test_nmf_objective_never_rises(seed, terms, days, topics, alpha):
    rng = np.random.default_rng(seed)
    objective = nmf.fit_joint_nmf(
        csr_array(make_sparse(rng, terms, days)), csr_array(make_sparse(rng, 9, days)), topics, alpha
    ).objective
    assert np.isfinite(objective).all()
    assert (np.diff(objective) <= 1e-10 * (1 + objective[0])).all()


def make_topic_weights(name):
    h = np.random.default_rng(len(name)).random((20, 5))
    if name == "a dead topic":
        h[:, 2] = 0
    if name == "two topics alike":
        h[:, 3] = 2 * h[:, 1]
    if name == "a change":
        h[8:11, 0] += 3
    return np.full((20, 5), 0.1) if name == "constant" else h[:7] if name == "fewest days" else h


@pytest.mark.parametrize("window", [1, 3, 5])
@pytest.mark.parametrize("name", ["random", "a dead topic", "two topics alike", "a change", "constant", "fewest days"])
def test_hotelling_matches_the_formula(name, window):
    h = make_topic_weights(name)
    expected = [math.log(naive.compute_hotelling_p(h, start, window)) for start in range(len(h) - window + 1)]
    assert compute_window_log_p(h, window) == pytest.approx(expected, **EXACT)


def test_hotelling_finds_the_change_and_corrects_for_windows():
    change = find_strongest_change(make_topic_weights("a change"), 3)
    assert change.first_row == 8
    assert change.p_value == pytest.approx(18 * 10**-change.score)


@pytest.mark.parametrize("window", [1, 3])
def test_p_values_are_uniform_when_nothing_changed(window):
    rng = np.random.default_rng(5)
    mixing = rng.random((5, 5))
    p = [math.exp(compute_window_log_p(rng.normal(size=(25, 5)) @ mixing, window)[7]) for _ in range(2000)]
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_log_p_beyond_the_range_of_floats():
    f, k, d = 1e9, 5.0, 200.0
    a, b, x = d / 2, k / 2, d / (d + k * f)
    rest, _ = integrate.quad(lambda t: t ** (a - 1) * (1 - x * t) ** (b - 1), 0, 1, epsabs=0, epsrel=1e-12)
    expected = a * math.log(x) + math.log(rest) - special.betaln(a, b)
    assert expected < -1000
    assert compute_log_f_tail(np.array([f]), np.array([k]), np.array([d])) == pytest.approx([expected], **EXACT)


@pytest.mark.parametrize("step", [None, 1])
def test_log_ratio_matches_a_direct_fit(step):
    weights = np.random.default_rng(2).pareto(1.5, (300, 3))
    expected = max(naive.compute_vuong_statistic(topic, 500, [step] if step else range(1, 140)) for topic in weights.T)
    assert compute_log_ratio(weights, 500, step) == pytest.approx(expected, rel=1e-5)


def test_log_ratio_tells_a_step_from_a_power_law():
    ranks = np.arange(1.0, 201)[:, None]
    assert compute_log_ratio(1 / ranks, 1000) < -5
    assert compute_log_ratio(np.where(ranks <= 10, 1, 0.01) * (1 + 0.001 * ranks), 1000) > 5
    assert compute_log_ratio(np.ones((50, 2)), 1000) == 0
    assert compute_log_ratio(np.ones((2, 2)), 1000) is None


def test_columns_are_divided_by_posts_and_by_distinct_authors():
    # Each day: one term used 6 times, by two authors with 1 and 2 posts. 8 is the hashtag and 9 no noun.
    posts = [("tag", date(2021, 3, n), author, 8, [7, 7, 8, 9]) for n in (1, 2, 4) for author in (1, 2, 2)]
    frame = pl.DataFrame(posts, schema=["hashtag", "day", "author", "own_word", "words"], orient="row")
    usage = topic_scores.build_matrices(frame, ignored=np.array([3, 9]))
    assert usage.terms.toarray().tolist() == [[2, 2, 2]]
    assert usage.authors.toarray().tolist() == [[0.5] * 3, [1] * 3]


def test_nouns():
    others = set(load_non_nouns()["word"])
    assert {"the", "quickly", "will", "ran", "beautiful"} <= others
    assert not {"ferry", "masks", "london", "lockdown", "hafen"} & others


def test_scores_do_not_depend_on_how_posts_are_batched(warehouse, monkeypatch):
    warehouse.update_settings({"popular_min_posts": 5})
    rows = make_random_posts(1, range(1, 13), per_day=60)
    rows += [(f"b{n}", f"a{n}", f"{to_date(2)} 10:00", "#brief") for n in range(9)]
    build_tables(warehouse, write_csv("posts.csv", rows))
    scores = fetch_rows(warehouse, "from hijack_scores order by all")
    assert [score for hashtag, _, score, *_ in scores if hashtag == "brief"] == [None] * 4
    assert None not in {score for hashtag, _, score, *_ in scores if hashtag == "tag0"}

    monkeypatch.setattr(topic_scores, "MAX_POSTS_IN_MEMORY", 100)
    monkeypatch.setattr(cohort_inputs, "MAX_POSTS_IN_MEMORY", 100)
    monkeypatch.setattr(streaming, "ROWS_PER_BATCH", 70)
    build_tables(warehouse, tables=["topic_scores", "cohort_windows", "hijack_scores"], force=True)
    assert fetch_rows(warehouse, "from hijack_scores order by all") == scores
