"""Injecting hijacks, and harmless surges, into a copy of a corpus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from hashgraph_dagster.analysis.arrays import Integers

POST_SCHEMA = pl.Schema(
    {
        "day": pl.Date(),
        "post_id": pl.String(),
        "author_id": pl.String(),
        "text": pl.String(),
        "hashtags": pl.List(pl.String),
    }
)
MIN_EARLIER_DAYS = 5
PRECURSOR_DAYS, REGULAR_POSTS = 20, 500
SOURCE_ATTEMPTS = 100
ELSEWHERE = "injected elsewhere"


@dataclass(frozen=True)
class Scenario:
    """One way to change a hashtag.

    `posts` picks the source posts: consecutive ones of one hashtag (a real burst), scattered ones of one hashtag,
    consecutive ones of a few accounts, or copies of a single one. `accounts` picks their authors: the `original`
    ones, any of the corpus (`borrowed`), the hashtag's `regulars`, or new ones.
    """

    post_count: int
    posts: Literal["burst", "scattered", "accounts", "copies"] = "scattered"
    accounts: Literal["original", "borrowed", "regulars", "one", "one each"] = "original"
    day_count: int = 3
    disguised: bool = False  # each post also takes the common companions of one of the hashtag's real posts
    keeps_hashtag: bool = False  # the source's own hashtag stays in the text, and does not become a plain word
    min_hashtags: int = 0  # of the post that is copied
    elsewhere_count: int = 0  # further posts of the same source, outside the hashtag
    precursor_count: int = 0  # and on it, in the weeks before


class Corpus:
    """Posts with `POST_SCHEMA`, indexed by hashtag."""

    def __init__(self, posts: pl.DataFrame) -> None:
        self.posts = posts.select(POST_SCHEMA.names()).sort("day", "post_id")
        self.day = self.posts["day"].cast(pl.Int32).to_numpy()
        self.calendar = np.unique(self.day)
        self.author = self.posts["author_id"].rank("dense").to_numpy()
        self.hashtag_counts = self.posts["hashtags"].list.len().to_numpy()
        uses = self.posts.select("hashtags").with_row_index().explode("hashtags").drop_nulls()
        grouped = uses.group_by("hashtags").agg("index").filter(pl.col("index").list.len() >= 3).sort("hashtags")
        self.rows = {tag: rows.to_numpy() for tag, rows in zip(grouped["hashtags"], grouped["index"], strict=True)}
        self.hashtags = list(self.rows)
        self.sizes = np.array([len(rows) for rows in self.rows.values()])

    def get_active_days(self, hashtag: str) -> Integers:
        return np.unique(self.day[self.rows[hashtag]])


class Injector:
    """Collects changes to `corpus`. An added post counts for its target alone, so no other hashtag is hijacked."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self._rng = corpus, np.random.default_rng(seed)
        self._added: list[tuple[int, str, str, str, list[str]]] = []
        self._removed = np.zeros(len(corpus.posts), bool)

    def get_posts(self) -> pl.DataFrame:
        added = pl.DataFrame(self._added, {**POST_SCHEMA, "day": pl.Int32}, orient="row").cast({"day": pl.Date})
        return pl.concat([self.corpus.posts.filter(~self._removed), added])

    def draw_start_day(self, hashtag: str) -> int:
        return int(self._rng.choice(self.corpus.get_active_days(hashtag)[MIN_EARLIER_DAYS:]))

    def add_hijack(self, hashtag: str, start_day: int, scenario: Scenario, source: Corpus) -> list[str]:
        """Add posts of `source` on another subject. Return their ids, or none if `source` has too few."""
        source_hashtag, rows = self._draw_source_rows(hashtag, scenario, source)
        group = source.posts[self._rng.permutation(rows)]
        elsewhere, group = group.head(scenario.elsewhere_count), group.slice(scenario.elsewhere_count)
        days = range(start_day, start_day + scenario.day_count)
        self._add_posts(ELSEWHERE, days, elsewhere["author_id"].to_list(), elsewhere["text"].to_list())
        untagged = hashtag if scenario.keeps_hashtag else source_hashtag or hashtag
        pattern = re.compile(f"#(?={re.escape(untagged)}\\b)", re.IGNORECASE)
        suffixes = self._draw_suffixes(hashtag, scenario, len(group))
        texts = [f"{pattern.sub('', text)} {suffix}" for text, suffix in zip(group["text"], suffixes, strict=True)]
        authors, split = (
            self._assign_accounts(hashtag, start_day, group["author_id"], scenario),
            scenario.precursor_count,
        )
        earlier_days = [day for day in self.corpus.get_active_days(hashtag) if day < start_day][-PRECURSOR_DAYS:]
        self._add_posts(hashtag, earlier_days, authors[:split], texts[:split])
        return self._add_posts(hashtag, days, authors[split:], texts[split:])

    def add_surge(self, hashtag: str, start_day: int, scenario: Scenario) -> list[str]:
        """Move the hashtag's own posts in from the nearest days, or copy one: more volume on the same subject."""
        rows = self.corpus.rows[hashtag]
        distance = np.abs(self.corpus.day[rows] - start_day - (scenario.day_count - 1) / 2)
        if scenario.posts == "copies":
            nearest = self._rng.permutation(rows[distance == distance.min()])[:3]
            # A post that is stuffed with hashtags would not be on the subject.
            selected_rows = np.repeat(nearest[self.corpus.hashtag_counts[nearest].argmin()], scenario.post_count)
        else:
            outside = (distance > scenario.day_count / 2) & ~self._removed[rows]
            nearest = rows[outside][np.argsort(distance[outside], kind="stable")][: 4 * scenario.post_count]
            if len(nearest) < 2 * scenario.post_count:
                return []
            selected_rows = self._rng.choice(nearest, scenario.post_count, replace=False)
            self._removed[selected_rows] = True
        group = self.corpus.posts[selected_rows]
        authors = self._assign_accounts(hashtag, start_day, group["author_id"], scenario)
        return self._add_posts(
            hashtag, range(start_day, start_day + scenario.day_count), authors, group["text"].to_list()
        )

    def remove_posts(self, hashtag: str, start_day: int, scenario: Scenario) -> None:
        """Remove up to as many of the hashtag's posts as `scenario` adds, so that its volume does not change."""
        rows = self.corpus.rows[hashtag]
        offsets = self.corpus.day[rows] - start_day
        inside = rows[(offsets >= 0) & (offsets < scenario.day_count)]
        self._removed[self._rng.permutation(inside)[: scenario.post_count]] = True

    def _add_posts(self, hashtag: str, period: Sequence[int], authors: list[str], texts: list[str]) -> list[str]:
        days = self._rng.choice(np.intersect1d(self.corpus.calendar, period), len(texts))
        post_ids = [f"injected {len(self._added) + index}" for index in range(len(texts))]
        self._added += zip(np.sort(days).tolist(), post_ids, authors, texts, [[hashtag]] * len(texts), strict=True)
        return post_ids

    def _draw_source_rows(self, hashtag: str, scenario: Scenario, source: Corpus) -> tuple[str | None, Integers]:
        """Return the hashtag that the posts come from, if any, and their rows in `source`."""
        count, rng = scenario.post_count + scenario.elsewhere_count + scenario.precursor_count, self._rng
        if scenario.posts == "accounts" and len(source.posts) >= count:
            accounts, account_count = rng.permutation(source.author.max()) + 1, int(rng.integers(3, 4 + count))
            while len(rows := np.flatnonzero(np.isin(source.author, accounts[:account_count]))) < count:
                account_count *= 2
            return None, rows[rng.integers(len(rows) - count + 1) :][:count]
        candidates = np.flatnonzero(source.sizes >= (1 if scenario.posts == "copies" else count))
        for index in rng.choice(candidates, min(len(candidates), SOURCE_ATTEMPTS), replace=False):
            rows = source.rows[source.hashtags[index]]
            if hashtag in source.rows and np.isin(rows, source.rows[hashtag], assume_unique=True).any():
                continue
            if scenario.posts == "copies":
                if len(rows := rows[source.hashtag_counts[rows] >= scenario.min_hashtags]):
                    return source.hashtags[index], np.repeat(rng.choice(rows), count)
                continue
            if scenario.posts == "burst":
                return source.hashtags[index], rows[rng.integers(len(rows) - count + 1) :][:count]
            return source.hashtags[index], rng.choice(rows, count, replace=False)
        return None, np.zeros(0, int)

    def _draw_suffixes(self, hashtag: str, scenario: Scenario, count: int) -> list[str]:
        if not scenario.disguised:
            return [f"#{hashtag}"] * count
        rows = self.corpus.rows
        models = self._rng.choice(rows[hashtag], count)
        if scenario.posts == "copies":
            models[1:] = models[:1]
        return [
            " ".join(f"#{tag}" for tag in tags if len(rows.get(tag, ())) >= len(rows[hashtag]))
            for tags in self.corpus.posts["hashtags"].gather(models).to_list()
        ]

    def _assign_accounts(self, hashtag: str, start_day: int, authors: pl.Series, scenario: Scenario) -> list[str]:
        if scenario.accounts == "original":
            return authors.to_list()
        if scenario.accounts == "borrowed":
            own_rows = self._rng.integers(len(self.corpus.posts), size=len(authors))
            return self.corpus.posts["author_id"].gather(own_rows[authors.rank("dense").to_numpy() - 1]).to_list()
        if scenario.accounts == "regulars":
            rows = self.corpus.rows[hashtag]
            recent_rows = rows[self.corpus.day[rows] <= start_day][-REGULAR_POSTS:]
            return self.corpus.posts["author_id"].gather(self._rng.choice(recent_rows, len(authors))).to_list()
        first = len(self._added)
        return [f"injected {first + index * (scenario.accounts == 'one each')}" for index in range(len(authors))]
