"""Injecting hijacks into a corpus, and the measures of the experiment."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support.helpers import to_date

from hashgraph_dagster.analysis.roc import compute_auc, compute_roc_curve
from hashgraph_dagster.evaluation.injection import POST_SCHEMA, Corpus, Injector, Scenario

START_DAY = (to_date(10) - to_date(1).replace(1970, 1, 1)).days


@pytest.fixture(scope="module")
def corpus():
    """#ferry and #harbour share posts, and #jobs shares none."""
    rows = [
        (
            to_date(1 + number % 20),
            f"{subject}{number}",
            f"{subject}{number % 9}",
            f"{subject}{number} #{tags[0]}",
            tags,
        )
        for subject, tags in (("boat", ["ferry", "harbour"]), ("work", ["jobs"]))
        for number in range(200)
    ]
    return Corpus(pl.DataFrame(rows, POST_SCHEMA, orient="row"))


def select_injected(injector, post_ids):
    return injector.get_posts().filter(pl.col("post_id").is_in(post_ids))


@given(st.integers(0, 99), st.integers(1, 60), st.sampled_from(["burst", "scattered", "copies"]))
def test_a_hijack_adds_unrelated_posts_to_its_hashtag_and_days_only(corpus, seed, post_count, posts):
    injector = Injector(corpus, seed)
    added = select_injected(injector, injector.add_hijack("ferry", START_DAY, Scenario(post_count, posts), corpus))
    assert len(added) == len(injector.get_posts()) - len(corpus.posts) == post_count
    assert added["text"].str.contains(r"^work\d+ jobs #ferry$").all()
    assert added["hashtags"].to_list() == [["ferry"]] * post_count
    assert added["day"].is_between(to_date(10), to_date(12)).all()
    assert added["text"].n_unique() == (1 if posts == "copies" else post_count)


def test_a_flood_has_one_new_account(corpus):
    injector = Injector(corpus, 1)
    added = select_injected(injector, injector.add_hijack("jobs", START_DAY, Scenario(30, "copies", "one"), corpus))
    [author] = added["author_id"].unique()
    assert author not in corpus.posts["author_id"]


def test_a_surge_only_moves_posts(corpus):
    injector = Injector(corpus, 1)
    moved = select_injected(injector, injector.add_surge("jobs", START_DAY, Scenario(20)))
    assert len(moved) == 20
    assert moved["day"].is_between(to_date(10), to_date(12)).all()
    assert injector.get_posts()["text"].sort().equals(corpus.posts["text"].sort())


def test_nothing_is_added_where_the_source_is_too_small(corpus):
    assert Injector(corpus, 1).add_hijack("ferry", START_DAY, Scenario(201), corpus) == []


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_roc_matches_scikit_learn(cases):
    scores, labels = map(np.array, zip(*cases, (1, True), (2, False), strict=True))
    assert compute_auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))
    assert compute_roc_curve(scores, labels, np.linspace(0, 1, 5001)).mean() == pytest.approx(
        compute_auc(scores, labels), abs=0.002
    )
