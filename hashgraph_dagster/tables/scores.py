"""Every method's score for each hashtag, and the alerts."""

from dataclasses import replace

from hashgraph_dagster.tables.common import DAY, HASHTAG, METHOD, P_VALUE, SCORE, WINDOW
from hashgraph_dagster.tables.model import Column, Partitioning, Table, define_rule

HIJACK_SCORES = Table(
    "hijack_scores",
    "hijacks",
    "How suspect each popular hashtag is to each method, and each other tested hashtag to `cohort`.",
    Partitioning.NONE,
    key=("hashtag", "method"),
    columns=(HASHTAG, METHOD, SCORE, P_VALUE, *WINDOW),
    deps=("trending_hashtags", "topic_scores", "cohort_windows"),
    preview_order="method, score desc",
)

HIJACK_ALERTS = Table(
    "hijack_alerts",
    "hijacks",
    "What would have been said on each day, from that day and earlier ones only. An episode alerts once.",
    Partitioning.NONE,
    key=("day", "hashtag"),
    columns=(
        DAY.derived_from("cohort_windows.day"),
        HASHTAG,
        replace(SCORE, description="Higher is more suspect.", nullable=False, sources=("cohort_windows.score",)),
        Column("window_start", "DATE", "The first day of the window that raised it."),
        Column("kind", "VARCHAR", "The kind of its episode.", values=("takeover", "flood")),
    ),
    deps=("cohort_windows", "hashtag_counts"),
    settings=("false_discovery_rate", "false_alert_rate"),
    checks=(
        define_rule(
            "no_new_alert",
            "No hashtag raised an alert on the last two days of data.",
            "not is_new",
            "format('A hijack alert was raised on {}, which `hashgraph hijacks` lists', day)",
            rows="(select *, day >= (select max(day) - 1 from hashtag_counts) as is_new from staged)",
            blocking=False,
        ),
    ),
    preview_order="day desc, score desc",
)
