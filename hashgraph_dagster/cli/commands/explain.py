"""`hashgraph explain`."""

from datetime import timedelta
from typing import Annotated, Any

import typer

from hashgraph_dagster.cli.options import FormatOption, TagArgument, WarehouseOption, open_query_service
from hashgraph_dagster.cli.output import RowFormat, format_sparkline, print_line, print_rows
from hashgraph_dagster.cli.results import print_results
from hashgraph_dagster.outputs.dates import parse_day

Record = dict[str, Any]
MAX_DAYS, MAX_ROWS, MAX_POSTS, MAX_POST_LENGTH = 70, 10, 3, 280
MAX_ALERT_DELAY = timedelta(7)
EPISODE_COLUMNS = ("episode_id", "kind", "verdict", "score", "q_value", "window_start", "window_end", "post_count")


def explain(
    tag: TagArgument,
    warehouse_path: WarehouseOption = None,
    row_format: FormatOption = RowFormat.TABLE,
    day: Annotated[str | None, typer.Option("--day", metavar="DAY", help="The episode that includes this day.")] = None,
    episode_id: Annotated[str | None, typer.Option("--episode", metavar="ID", help="The episode with this id.")] = None,
) -> None:
    """The evidence for or against a hijack: of the hashtag's strongest episode, unless another is selected."""
    with open_query_service(warehouse_path) as service:
        evidence = service.query_evidence(tag, parse_day(day), episode_id)
        if row_format is RowFormat.TABLE:
            _print_evidence(**{name: result.fetch_records() for name, result in evidence.items()})
        else:
            print_results(evidence, "days", row_format)


def _print_evidence(
    verdict: list[Record],
    episodes: list[Record],
    days: list[Record],
    words: list[Record],
    posts: list[Record],
    accounts: list[Record],
    alerts: list[Record],
) -> None:
    [selected] = verdict
    others = [episode for episode in episodes if episode["episode_id"] != selected["episode_id"]]
    print_line(f"#{selected['spelling']}: {_describe_verdict(selected)}\n{selected['reason']}")
    for alert in alerts:
        if not others or selected["window_start"] <= alert["day"] <= selected["window_end"] + MAX_ALERT_DELAY:
            print_line(f"An alert was raised on {alert['day']}.")
    if days:
        _print_chart(days, selected)
    if selected["episode_id"]:
        _print_side("Its usual posts, from before the window", "usual", words, posts)
        _print_side("The group's posts" + " (estimated)" * (selected["kind"] == "takeover"), "group", words, posts)
        newcomer_count = sum(account["newcomer"] for account in accounts)
        _print_first_rows(f"Accounts behind them ({newcomer_count:,} of {len(accounts):,} new to it)", accounts)
    if others:
        rows = [{name: episode[name] for name in EPISODE_COLUMNS} for episode in others]
        _print_first_rows("Its other episodes (--episode ID or --day DAY shows one)", rows)


def _describe_verdict(verdict: Record) -> str:
    label = verdict["verdict"].replace("_", " ")
    if verdict["episode_id"]:
        kind = verdict["kind"] if label == "hijacked" else f"suspected {verdict['kind']}"
        figures = f"score {verdict['score']:.1f}, q = {verdict['q_value']:.2g}"
        return f"{label} ({kind}, {figures}, episode {verdict['episode_id']})"
    return label if verdict["score"] is None else f"{label} (highest score {verdict['score']:.1f})"


def _print_side(title: str, side: str, words: list[Record], posts: list[Record]) -> None:
    print_line(f"\n{title}")
    for is_hashtag, label in ((False, "words"), (True, "hashtags")):
        if matching := [word for word in words if (word["side"], word["is_hashtag"]) == (side, is_hashtag)]:
            print_line(f"  {label}: " + ", ".join(f"{word['word']} {word[f'{side}_share']:.0%}" for word in matching))
    for post in [post for post in posts if post["side"] == side][:MAX_POSTS]:
        author = post["author"] + " (repost)" * post["is_repost"]
        print_line(f"  > {post['day']} {author}: {' '.join(post['text'].split())[:MAX_POST_LENGTH]}")


def _print_first_rows(title: str, rows: list[Record]) -> None:
    print_line(f"\n{title}")
    print_rows(list(rows[0]), [list(row.values()) for row in rows[:MAX_ROWS]], RowFormat.TABLE)
    if len(rows) > MAX_ROWS:
        print_line(f"and {len(rows) - MAX_ROWS:,} more: --format json lists all.")


def _print_chart(days: list[Record], verdict: Record) -> None:
    centered_start = verdict["window_start"] - timedelta(MAX_DAYS // 2)
    first_day = max(days[0]["day"], min(centered_start, days[-1]["day"] - timedelta(MAX_DAYS - 1)))
    calendar = [first_day + timedelta(n) for n in range(min(MAX_DAYS, (days[-1]["day"] - first_day).days + 1))]
    print_line(f"\nDay by day, from {calendar[0]} to {calendar[-1]}")
    series = [("posts", ",", {day["day"]: day["posts"] for day in days})]
    if verdict["episode_id"]:
        series.append(("group", ".0%", {day["day"]: day["group_post_count"] / day["posts"] for day in days}))
    for label, number_format, by_day in series:
        values = [by_day.get(day) for day in calendar]
        maximum = max(value or 0 for value in values)
        print_line(f"  {label:8}{format_sparkline(values, maximum)}  up to {maximum:{number_format}}")
    if verdict["episode_id"]:
        markers = "".join(" ^"[verdict["window_start"] <= day <= verdict["window_end"]] for day in calendar)
        print_line(f"  {'window':8}{markers.rstrip()}")
