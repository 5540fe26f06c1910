"""Fetching the data that the report shows, within its limits."""

import json
from dataclasses import asdict, dataclass
from datetime import date
from itertools import groupby
from typing import Any

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import execute_sql, fetch_dicts, load_sql
from hashgraph_dagster.engine.accounting import count_posts
from hashgraph_dagster.engine.detector_coverage import find_untested_days, has_hijack_results
from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms

Row = dict[str, Any]

HIJACK_TABLES = (
    *("hijack_scores", "hijack_episodes", "hijack_verdicts", "hijack_alerts"),
    *("hijack_days", "hijack_words", "hijack_posts", "hijack_accounts"),
)
REPORT_DEPS = (
    *("source_files", "omitted_post_counts", "days", "daily_health", "dataset_summary"),
    *("hashtags", "hashtag_counts", "pair_counts", "pair_similarity"),
    *("graph_stats", "graph_turnover", "distributions", "distribution_fits", "preferential_attachment"),
    *("top_pairs", "pair_variance", "affinity_sets", "trending_hashtags"),
    *HIJACK_TABLES,
)
# Named one by one, because others hold paths, accounts or a secret address.
SHOWN_SETTINGS = (
    *("timezone", "count_reposts", "edge_kinds", "max_hashtags_per_post", "term_weight_span", "top_pairs", "ranking"),
    *("popular_min_posts", "false_discovery_rate"),
)
INTERMEDIATE_TABLES = (
    *("calendar", "shown_episodes", "example_posts", "chosen_hashtags", "chosen_pairs", "daily_neighbours", "names"),
)
# On larger days, ranking the pairs that share a single post would take most of the report's time.
LARGE_DAY_EDGES = 200_000


@dataclass(frozen=True)
class Limits:
    """With names and texts cut short by the queries, these keep the page under 10 MB on any corpus."""

    days: int = 8000
    listed: int = 10  # rows of a ranking
    files: int = 100
    popular: int = 300
    bursts: int = 8  # trending hashtags with a chart
    cycles: int = 4
    hijacks: int = 40  # flagged episodes
    examples: int = 3  # posts of each side of an episode
    days_around: int = 60  # each side of a hijack
    pairs: int = 1500
    pair_days: int = 50_000  # daily scores of all pairs together
    hashtags: int = 1500
    hashtag_days: int = 150_000
    affinities: int = 20
    network_days: int = 120  # the latest days
    neighbours: int = 12  # of a hashtag on a day
    links: int = 250_000  # daily neighbours of all hashtags together


def get_shown_settings(snapshot: WarehouseSnapshot) -> Row:
    blocked = {name: len(getattr(snapshot.settings, name)) for name in ("blocked_hashtags", "blocked_authors")}
    return snapshot.settings.get_values(SHOWN_SETTINGS) | blocked


def fetch_contents(snapshot: WarehouseSnapshot, con: DuckDBPyConnection, limits: Limits) -> Row:
    """Return the variables of the templates. Each table of daily edges is read once."""
    _open_tables(snapshot, con, limits)
    edges = max((record.row_count for record in snapshot.get_manifest("pair_counts").published.values()), default=0)
    parameters = asdict(limits) | {"min_link_posts": 2 if edges > LARGE_DAY_EDGES else 1}
    for name in INTERMEDIATE_TABLES:
        execute_sql(con, f"create temp table {name} as {load_sql(f'report/{name}')}", parameters).fetchall()
    parts = {
        name: fetch_dicts(execute_sql(con, load_sql(f"report/{name}"), parameters))
        for name in ("interruptions", "popular", "episodes", "pairs", "distributions", "hashtags", "networks")
    }
    files = """select right(path, 120) as path, format, status, left(problem, 200) as problem, records, posts, rejected
        from source_files order by status = 'read', rejected = 0, path limit $files"""
    return parts | {
        "calendar": fetch_dicts(con.execute("from calendar order by slot")),
        "files": fetch_dicts(execute_sql(con, files, parameters)),
        "summary": _fetch_single_row(con, "from dataset_summary"),
        "attachment": _fetch_single_row(con, "from preferential_attachment"),
        "totals": _fetch_single_row(con, load_sql("report/totals")),
        "post_counts": asdict(count_posts(snapshot.raw, con)),
        "sudden_changes": _find_sudden_changes(snapshot),
        "untested_day_count": len(find_untested_days(snapshot)),
        "limits": parameters,
        "settings": get_shown_settings(snapshot),
        "synthetic": snapshot.warehouse.is_demo,
        "pseudonymised": False,
    }


def pseudonymise_contents(contents: Row, pseudonyms: Pseudonyms) -> Row:
    """Only the file list and the evidence for hijacks name accounts or quote posts."""
    episodes = [
        episode
        | {
            "examples": None,
            "members": [m | {"id": None, "name": pseudonyms.hash_account(m["id"])} for m in episode["members"] or []],
        }
        for episode in contents["episodes"]
    ]
    return contents | {"episodes": episodes, "files": [], "pseudonymised": True}


def encode_json(value: Any) -> str:
    """Escapes `<`, so that no text can close the script element that contains it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str).replace("<", "\\u003c")


def _open_tables(snapshot: WarehouseSnapshot, con: DuckDBPyConnection, limits: Limits) -> None:
    for name in REPORT_DEPS:
        is_shown = name not in HIJACK_TABLES or has_hijack_results(snapshot)
        keys = sorted(snapshot.get_manifest(name).published) if is_shown else []
        select = snapshot.select_partitions(name, keys[-limits.network_days :] if name == "pair_counts" else keys)
        con.execute(f"create temp view {name} as {select}")


def _find_sudden_changes(snapshot: WarehouseSnapshot) -> list[date]:
    """Return the first day of each run of days on which the checks warn that volume or tagging changed."""
    checked = sorted(snapshot.get_manifest("daily_health").published.items())
    stretches = groupby(
        checked, lambda day: bool({"volume_change", "tagged_share_change"} & day[1].check_messages.keys())
    )
    return [date.fromisoformat(next(days)[0]) for warned, days in stretches if warned]


def _fetch_single_row(con: DuckDBPyConnection, select: str) -> Row:
    return next(iter(fetch_dicts(con.execute(select))), {})
