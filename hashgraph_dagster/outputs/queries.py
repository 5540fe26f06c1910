"""The queries on the catalog behind the commands and the Python API."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, get_args

import duckdb

from hashgraph_dagster.database import fetch_dicts, filter_parameters, get_column_names, iter_rows, load_sql
from hashgraph_dagster.errors import HashgraphError, UsageError
from hashgraph_dagster.outputs.session import OBSERVED_DAYS, ReadSession
from hashgraph_dagster.outputs.sql_guard import enforce_read_only
from hashgraph_dagster.outputs.time_zones import localize_times
from hashgraph_dagster.storage.partition_manifest import PartitionManifest
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES

if TYPE_CHECKING:
    import polars as pl

Ranking = Literal["direct", "indirect"]
Label = Literal["lasting", "recurring", "event", "unknown"]
Period = Literal["day", "hour"]

MAX_COMMON_NEIGHBOURS = 10
EXAMPLES_PER_SIDE = 10
_EPISODES = """select * exclude (hashtag) from hijack_episodes where hashtag = $key
    order by verdict = 'hijacked' desc, score desc, episode_id"""
EVIDENCE = {
    # The row that `hijack_verdicts` would have if the hashtag were popular and this were its only episode.
    "verdict": f"""with hijack_episodes as (from main.hijack_episodes where episode_id = $episode_id),
        trending_hashtags as (
            select $key as hashtag, any_value(trending) as trending from main.trending_hashtags where hashtag = $key
        )
        select $spelling as spelling, {", ".join(column.name for column in TABLES["hijack_verdicts"].columns)}
        from ({load_sql("hijacks/hijack_verdicts")})""",
    "episodes": _EPISODES,
    "days": load_sql("queries/episode_days"),
    "words": """select * exclude (hashtag, episode_id) from hijack_words where episode_id = $episode_id
        order by side, is_hashtag, rank""",
    "posts": f"""with shown_episodes as (select $episode_id::varchar as episode_id)
        select side, day, post_id, coalesce(author_name, author_id) as author, text, is_repost
        from ({load_sql("report/example_posts")}) order by example_number, side""",
    "accounts": """select coalesce(author_name, author_id) as account, posts, first_day, first_day_here, newcomer,
        repost_count from hijack_accounts where episode_id = $episode_id order by posts desc, account""",
    "alerts": "select * exclude (hashtag) from hijack_alerts where hashtag = $key order by day",
}
_TOP_NEIGHBOURS = f"""
    select spelling as hashtag, share, periods from (
        select neighbour as hashtag, count(*) as periods,
            sum(indirect_sim) / sum(sum(indirect_sim)) over () as share
        from terms where neighbour is not null and indirect_sim > 0 group by neighbour
        order by round(share, 12) desc, hashtag limit {MAX_COMMON_NEIGHBOURS}
    ) join hashtags using (hashtag) order by round(share, 12) desc, hashtag"""


@dataclass(frozen=True)
class LazyResult:
    """A select that runs when it is fetched, which must be before the session's next query."""

    con: duckdb.DuckDBPyConnection
    select: str
    parameters: dict[str, Any]
    timezone: str

    def stream_rows(self) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        result = self.con.execute(self.select, self.parameters)
        rows = iter_rows(result)
        if self.timezone != "UTC" and any("WITH TIME ZONE" in str(column[1]) for column in result.description):
            rows = (localize_times(row, self.timezone) for row in rows)
        return get_column_names(result), rows

    def fetch_records(self) -> list[dict[str, Any]]:
        return fetch_dicts(self.con.execute(self.select, self.parameters))

    def fetch_frame(self) -> "pl.DataFrame":
        return self.con.sql(self.select, params=self.parameters).pl()


class QueryService(ReadSession):
    def __init__(self, warehouse: Warehouse, warn: Callable[[str], None]) -> None:
        super().__init__(warehouse)
        self._warn = warn
        if self.damaged_paths:
            warn(f"This answer may be wrong. {self.describe_damage()}")

    def query_related(
        self, tag: str, first: date | None, last: date | None, by: Ranking | None, limit: int | None
    ) -> LazyResult:
        _require_choice("by", by or "direct", Ranking)
        self._require_table("pair_totals")
        key, _ = self.resolve_hashtag(tag)
        parameters = {"ranking": by or self.settings.ranking, "neighbours": limit or self.settings.neighbours}
        return self._create_result(
            load_sql("queries/related"), key=key, **parameters, **self.resolve_day_range(first, last)
        )

    def query_pair(
        self, tags: tuple[str, str], first: date | None, last: date | None, by: Period, window: int
    ) -> dict[str, LazyResult]:
        """Score `tags` from the edges of both, so that any pair, period and `window` works without a stored table."""
        _require_choice("by", by, Period)
        self._require_table("pair_totals")
        (a, a_spelling), (b, b_spelling) = sorted(map(self.resolve_hashtag, tags))
        if a == b:
            raise UsageError(f"Both are #{a_spelling}. A pair needs two different hashtags.")
        if window < 1 or (by == "hour" and window != 1):
            raise UsageError(f"`window` must be at least 1, and 1 when `by` is hour; got window={window}, by={by}.")
        parameters = {"a": a, "b": b, "timezone": self.settings.timezone, "sliding_days": window}
        self.create_temp_table("built_days", OBSERVED_DAYS, **self.resolve_day_range(first, last))
        source, edges = ("pair_posts", "hourly_edges") if by == "hour" else ("pair_counts", "window_edges")
        self.create_temp_table(
            "terms",
            f"""with {source} as (
                from main.{source} where hashtag_a = $a or hashtag_a = $b or hashtag_b = $a or hashtag_b = $b
            ),
            incident_edges as (select *, {by}::timestamp as period from ({load_sql(f"shared/{edges}")}))
            from ({load_sql("queries/common_neighbours")})""",
            **parameters,
        )
        spellings = {"a_spelling": a_spelling, "b_spelling": b_spelling}
        series = f"select {by}, posts, direct_sim, indirect_sim from ({load_sql('queries/pair_series')}) order by {by}"
        return {
            "summary": self._create_result(load_sql("queries/pair_summary"), **parameters, **spellings),
            "series": self._create_result(series, hourly=by == "hour"),
            "neighbours": self._create_result(_TOP_NEIGHBOURS),
        }

    def query_pairs(self, label: Label | None, limit: int) -> LazyResult:
        _require_choice("label", label or "event", Label)
        self._require_table("pair_variance")
        return self._create_result(
            load_sql("queries/pairs"), labels=[label] if label else ["lasting", "event"], max_rank=limit
        )

    def query_trending(self, include_all: bool = False) -> LazyResult:
        """Return the trending hashtags, or all popular ones with `include_all`, the sharpest bursts first."""
        self._require_table("trending_hashtags")
        return self._create_result(
            """select spelling as hashtag, trending, period_days, peak_day, peak_posts, reason
            from trending_hashtags join hashtags using (hashtag) where trending or $include_all
            order by trending desc, peak_posts * peak_posts / posts desc, hashtag""",
            include_all=include_all,
        )

    def query_hijacks(self, include_all: bool = False) -> LazyResult:
        self._require_hijack_tables()
        return self._create_result(load_sql("queries/hijacks"), include_all=include_all)

    def count_tested_hashtags(self) -> int:
        [(count,)] = self.fetch_rows("select count(score) from hijack_scores where method = 'cohort'")
        return int(count)

    def query_evidence(self, tag: str, day: date | None = None, episode_id: str | None = None) -> dict[str, LazyResult]:
        """Return the evidence on the episode of `tag` that `day` or `episode_id` selects, by default the strongest."""
        if day and episode_id:
            raise UsageError("Give either a day or an episode id, not both.")
        self._require_hijack_tables()
        key, spelling = self.resolve_hashtag(tag)
        if not self.fetch_rows("from hijack_scores where method = 'cohort' and hashtag = $key", key=key):
            raise UsageError(self._describe_untested(key, spelling))
        episode_id = _select_episode(self._create_result(_EPISODES, key=key).fetch_records(), spelling, day, episode_id)
        parameters = {"key": key, "spelling": spelling, "episode_id": episode_id, "examples": EXAMPLES_PER_SIDE}
        return {name: self._create_result(select, **parameters) for name, select in EVIDENCE.items()}

    @contextmanager
    def query_sql(self, select: str) -> Iterator[LazyResult]:
        """Yield the result of a user's `select`. Fetch it within the block, since it can fail at any row."""
        self._warn_if_stale(*re.findall(r"\w+", select.lower()))
        try:
            enforce_read_only(self.con, select)
            yield LazyResult(self.con, select, {}, self.settings.timezone)
        except duckdb.Error as error:
            if ".parquet" in str(error):
                self.raise_if_damaged()
            raise UsageError(str(error)) from None

    def _describe_untested(self, key: str, spelling: str) -> str:
        [(first_day, week_post_count)] = self.fetch_rows(
            """select min(day), max(week_post_count) from (
                select day, sum(posts) over (order by day range interval 6 days preceding) as week_post_count
                from hashtag_counts where hashtag = $key
            )""",
            key=key,
        )
        return (
            f"#{spelling} was not tested: a test needs about 15 posts within a week, and enough earlier posts to "
            f"compare. It was first used on {first_day}, and its busiest week has {week_post_count:,}."
        )

    def _require_hijack_tables(self) -> None:
        self._require_built("hijack_episodes")  # A warehouse of release 0.1.0 has only the other.
        self._require_table("hijack_verdicts")

    def _require_table(self, name: str) -> None:
        self._require_built(name)
        self._warn_if_stale(name)

    def _require_built(self, name: str) -> None:
        """A table that is not built is empty, which would read as "nothing found"."""
        if not PartitionManifest(self.warehouse, TABLES[name]).published:
            raise HashgraphError(
                f"There is no answer yet, as {name} is not built. `hashgraph run` builds it, unless a run is under way "
                "or there are no posts: see `hashgraph status`."
            )

    def _warn_if_stale(self, *names: str) -> None:
        if stale := sorted(set(self.stale_tables).intersection(names)):
            self._warn(f"This answer may be wrong. Out of date: {', '.join(stale)}. `hashgraph status` says why.")

    def _create_result(self, select: str, **parameters: Any) -> LazyResult:
        return LazyResult(self.con, select, filter_parameters(select, parameters), self.settings.timezone)


def _select_episode(
    episodes: list[dict[str, Any]], spelling: str, day: date | None, episode_id: str | None
) -> str | None:
    """Return the id of the first of `episodes` that matches `day` and `episode_id`, where those are given."""
    for episode in episodes:
        covers_day = day is None or episode["window_start"] <= day <= episode["window_end"]
        if covers_day and episode_id in (None, episode["episode_id"]):
            return str(episode["episode_id"])
    if day is None and episode_id is None:
        return None
    missing = f"on {day}" if day else f"with the id {episode_id!r}"
    hint = " Without that option, `explain` lists its episodes." if episodes else ""
    raise UsageError(f"#{spelling} has no episode {missing}.{hint}")


def _require_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise UsageError(f"`{name}` must be one of {', '.join(get_args(choices))}; got {value!r}.")
