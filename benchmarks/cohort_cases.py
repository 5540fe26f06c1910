"""Training cases for `cohort`: real windows, and the same windows with real posts transplanted into them."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hashgraph_dagster.analysis.cohort.floods import find_flood
from hashgraph_dagster.analysis.cohort.post_features import WindowFeatures, describe_window
from hashgraph_dagster.analysis.cohort.posts import ListArray
from hashgraph_dagster.analysis.cohort.takeovers import MAX_SUBJECT_SIMILARITY
from hashgraph_dagster.analysis.cohort.windows import MIN_ESTABLISHED_POSTS, MIN_TEST_POSTS, iter_windows
from hashgraph_dagster.evaluation.in_memory import open_profiled_corpus
from hashgraph_dagster.evaluation.injection import Corpus, Injector, Scenario
from hashgraph_dagster.tables.transforms.cohort_inputs import map_tested_hashtags
from hashgraph_dagster.tables.transforms.embedding_model import load_embedding_model

CHANGE_SHARES = {"hijack": 0.76, "surge": 0.2, "news": 0.04}
MIN_DAYS_APART = 10  # between two changes to one hashtag
MAX_SITES = 1200  # changes in one copy of a corpus


@dataclass(frozen=True)
class Case:
    corpus: str
    source: str  # the corpus that its transplanted posts come from
    hashtag: str
    change: str  # "none", or one of `CHANGE_SHARES`
    first_day: int
    last_day: int
    window: WindowFeatures
    vectors: np.ndarray
    changed: np.ndarray  # for each post

    @property
    def hijacked(self):
        return self.change == "hijack"


@dataclass(frozen=True)
class Change:
    kind: str
    source: str
    days: range
    post_ids: list[str]
    is_translated: bool = False


def collect_cases(name, corpora, rounds, seed=0):
    """Return the cases of `corpora[name]`: whole, thinned, and as if only one hashtag had been collected."""
    rng, posts = np.random.default_rng([seed, zlib.crc32(name.encode())]), corpora[name].posts
    largest = np.array(corpora[name].hashtags)[np.argsort(-corpora[name].sizes)[3:43:13]]
    variants = [
        (corpora[name], rounds, MAX_SITES),
        (Corpus(posts.sample(fraction=0.3, seed=seed)), 1, MAX_SITES // 2),
        *((Corpus(posts.filter(pl.col("hashtags").list.contains(str(tag)))), 1, MAX_SITES // 10) for tag in largest),
    ]
    cases = []
    for corpus, round_count, site_count in variants:
        real_days = {}
        for hashtag, day, _ in draw_sites(corpus, rng, 3 * site_count * round_count):
            real_days.setdefault(hashtag, []).append(Change("none", name, range(day, day + 1), []))
        cases += describe_changes(name, corpus.posts, real_days)
        for _ in range(round_count):
            injector = Injector(corpus, int(rng.integers(2**31)))
            changes = inject_changes(injector, name, corpora, site_count, rng)
            cases += describe_changes(name, injector.get_posts(), changes)
    return cases


def draw_sites(corpus, rng, count):
    """Return tested days, each as hashtag, day and posts. Bursts are favoured: they are the hard cases."""
    daily = corpus.posts.explode("hashtags").group_by("hashtags", "day").len().sort("hashtags", "day")
    sums = {f"{days}d": pl.col("len").rolling_sum_by("day", f"{days}d").over("hashtags") for days in (7, 90)}
    is_tested = (pl.col("7d") >= MIN_TEST_POSTS) | (pl.col("90d") >= MIN_ESTABLISHED_POSTS)
    tested = daily.with_columns(**sums).filter(is_tested, pl.col("90d") - pl.col("len") >= 5)
    is_burst = (tested["len"] >= 8) & (tested["len"] > 0.15 * tested["90d"])
    weights = 1 + 3 * (tested["len"] >= 5).to_numpy() + 20 * is_burst.to_numpy()
    order = np.argsort(rng.exponential(size=len(tested)) / weights)[:count]
    return tested[order].select("hashtags", pl.col("day").cast(pl.Int32), "len").rows()


def inject_changes(injector, name, corpora, site_count, rng):
    changes, count = {}, 0
    for hashtag, day, post_count in draw_sites(injector.corpus, rng, 10 * site_count):
        earlier = changes.setdefault(hashtag, [])
        if count == site_count or any(abs(day - change.days.start) < MIN_DAYS_APART for change in earlier):
            continue
        kind, scenario = rng.choice(list(CHANGE_SHARES), p=list(CHANGE_SHARES.values())), draw_scenario(rng, post_count)
        source = rng.choice(list(corpora)) if kind == "hijack" and rng.random() < 0.6 else name
        is_translated = rng.random() < {"hijack": 0.1, "surge": 0.45}.get(kind, 0) and scenario.posts != "copies"
        if kind == "surge":
            accounts = "one each" if is_translated else scenario.accounts
            post_ids = injector.add_surge(hashtag, day, replace(scenario, accounts=accounts))
        elif kind == "news":  # The hashtag's own community turns to a story that the rest of the corpus has too.
            news = {"posts": "burst", "accounts": "regulars", "elsewhere_count": min(3 * scenario.post_count, 300)}
            post_ids = injector.add_hijack(hashtag, day, replace(scenario, disguised=True, **news), corpora[name])
        else:
            if rng.random() < 0.3:  # A new subject seldom comes without warning.
                earlier_count = (injector.corpus.day[injector.corpus.rows[hashtag]] < day).sum()
                scenario = replace(scenario, precursor_count=int(min(earlier_count, 200) * rng.uniform(0.01, 0.08)))
            post_ids = injector.add_hijack(hashtag, day, scenario, corpora[source])
        if post_ids:
            # Otherwise the classifiers would learn that volume alone makes a hijack.
            if (post_count >= 10 and scenario.posts != "copies") or rng.random() < 0.3:
                injector.remove_posts(hashtag, day, scenario)
            earlier.append(Change(kind, source, range(day, day + scenario.day_count), post_ids, is_translated))
            count += 1
    return changes


def draw_scenario(rng, day_posts):
    posts = rng.choice(["burst", "scattered", "accounts", "copies"], p=[0.35, 0.25, 0.22, 0.18])
    day_count = 1 if posts == "copies" else int(rng.choice([1, 3], p=[0.4, 0.6]))
    share = np.exp(rng.uniform(np.log(0.05), 0)) if rng.random() < 0.75 else rng.uniform(0.7, 3)
    post_count = max(share * day_posts * day_count, np.exp(rng.uniform(np.log(4), np.log(35))))
    return Scenario(
        post_count=int(min(post_count * (1 + (posts == "copies")), 400)),
        posts=posts,
        accounts="one each" if posts == "copies" else rng.choice(["original", "borrowed"], p=[0.8, 0.2]),
        day_count=day_count,
        disguised=rng.random() < 0.5,
        keeps_hashtag=rng.random() < 0.4,
        min_hashtags=int(rng.choice([0, 5])),
        elsewhere_count=int(min(post_count, 200) * rng.choice([0, 1, 3], p=[0.8, 0.1, 0.1])),
    )


def describe_changes(name, posts, changes):
    def describe_hashtag(tested):
        cases, its_changes = [], changes.get(tested.hashtag, [])
        for change in sorted(its_changes, key=lambda change: change.days.start):
            changed = tested.rows["post_id"].is_in(change.post_ids).to_numpy()
            changed_posts = tested.posts
            for day in sorted(set(change.days) & set(tested.days)):
                background = tested.backgrounds[day]
                if change.is_translated:
                    changed_posts = simulate_translation(tested.posts, changed, background)
                for start, end, baseline in iter_windows(changed_posts, day):
                    inside = changed[start:end]
                    # The window must hold the change from its beginning, and a real flood is no ordinary window.
                    if change.kind != "none" and (inside.sum() < 3 or changed[:start].any()):
                        continue
                    if find_flood(changed_posts, start, end, baseline, background)[0] > 0:
                        continue
                    window = describe_window(changed_posts, start, end, baseline, background)
                    vectors = changed_posts.vectors[start:end]
                    if change.kind == "hijack" and measure_similarity(vectors[inside], window) > MAX_SUBJECT_SIMILARITY:
                        continue
                    first_day, vectors = changed_posts.day[start], vectors.astype(np.float16)
                    cases.append(
                        Case(name, change.source, tested.hashtag, change.kind, first_day, day, window, vectors, inside)
                    )
            tested.posts.in_episode[changed] = True
        return cases

    with open_profiled_corpus(posts, "") as con:
        con.execute("delete from hashtag_counts where hashtag not in (select unnest(?))", [list(changes)]).fetchall()
        return [
            case for cases in map_tested_hashtags(con, load_embedding_model(""), describe_hashtag) for case in cases
        ]


def measure_similarity(vectors, window):
    centroid = vectors.mean(axis=0)
    return centroid @ window.centred_centroid / (np.linalg.norm(centroid) + 1e-9)


def simulate_translation(posts, changed, background):
    """Give the `changed` posts unknown tokens, and vectors as far off as a translation's (a cosine of about 0.7)."""
    rng, token_count = np.random.default_rng(int(changed.sum())), len(posts.token_id)
    vectors = posts.vectors.copy()
    noise = rng.normal(size=(changed.sum() + 1, vectors.shape[1])) / np.sqrt(vectors.shape[1])
    shifted = vectors[changed] + 0.9 * noise[:-1] + 0.4 * noise[-1]
    vectors[changed] = shifted / np.linalg.norm(shifted, axis=1, keepdims=True)
    # Names and loanwords stay.
    translated = (
        np.repeat(changed, np.diff(posts.tokens.offsets)) & (rng.random(token_count) < 0.85)[posts.tokens.values]
    )
    return posts._replace(
        vectors=vectors,
        tokens=ListArray(posts.tokens.offsets, posts.tokens.values + token_count * translated),
        token_id=np.append(posts.token_id, np.full(token_count, background.token_column.argmin())),
        token_weight=np.tile(posts.token_weight, 2),
    )
