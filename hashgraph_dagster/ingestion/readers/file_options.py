"""The options that can be inferred only from a whole file."""

import re
from typing import Any

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers.entries import InputPart
from hashgraph_dagster.ingestion.readers.formats import Flat

# Weibo closes a topic with a second sign. Between the signs of `#a #b` or `#a,#b` the last character is a separator.
_CLOSED_TOPICS = re.compile(r"[^#]*+(?:#[^#\s][^#\n]*+(?<![\s,，、])#[^#]*+)++")
_HAN = re.compile("[\u4e00-\u9fff]")


def infer_file_options(part: InputPart, statistics: dict[str, Any], date_order: str) -> dict[str, Any]:
    """Return the part's row of `files` in `classified_records.sql`, from its statistics and its sample of texts."""
    is_table, texts = isinstance(part.format, Flat), statistics["texts"]
    closed_count = sum(bool(_CLOSED_TOPICS.fullmatch(text) and _HAN.search(text)) for text in texts)
    if part.format and part.format.month_first:
        date_order = "mdy"
    # Without its account file an archive is named after its oldest post, which later downloads of it have too.
    owner_id, owner_name = part.owner or (f"archive-{statistics['oldest_own_id']}", "")
    return {
        "month_first": _is_month_first(statistics, date_order),
        "ids_rounded": statistics["ids_rounded"],
        # Such as the id of a query or of an account.
        "ids_shared": is_table and statistics["distinct_post_count"] > 1.1 * statistics["distinct_id_count"],
        "repost_flags_valid": statistics["repost_flags_valid"],
        "closed_topics": 2 * closed_count > len(texts),
        "supplement": part.is_supplement,
        "owner_id": owner_id,
        "owner_name": owner_name,
        "restricted": part.is_restricted,
    }


def _is_month_first(statistics: dict[str, Any], date_order: str) -> bool:
    day_first, month_first = statistics["day_first_only"], statistics["month_first_only"]
    if bool(day_first) != bool(month_first):
        return bool(month_first)
    if date_order == "auto" and (day_first or statistics["either"]):
        ambiguity = (
            f"it has dates with the day first ({day_first}) and with the month first ({month_first})"
            if day_first
            else f"{statistics['either']}, and nothing in the file tells day from month"
        )
        raise InputFileError(f"{ambiguity}. Say which comes first: --set date_order=dmy or --set date_order=mdy")
    return date_order == "mdy"
