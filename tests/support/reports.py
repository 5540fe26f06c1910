"""A warehouse with a hijack, in which every text that users control is hostile."""

import json
import re

import pytest

from hashgraph_dagster.engine.snapshot import WarehouseSnapshot
from hashgraph_dagster.outputs.report.publishing import render_report
from support.helpers import build_tables, make_random_posts, make_spam, make_warehouse, to_date, write_lines

SCRIPT = "</script><script>window.ran=1</script>"
IMAGE = "<img/src=x/onerror=window.ran=1>"
HOSTILE_TAGS = [SCRIPT, IMAGE, "\"onmouseover='window.ran=1'", "{{7*7}}{a|b}<!--", "__proto__"]
WORLD_TAGS = ["مصر", "שלום", "東京オリンピック", "Fußball", "İstanbul"]
SECRET = "https://hooks.invalid/secret-token"


def make_tweet(number, author, time, text, more_tags=()):
    return {
        "id_str": str(10**17 + number),
        "created_at": time,
        "text": text,
        "user": {"id_str": f"id-{author}", "screen_name": author},
        "entities": {"hashtags": [{"text": tag} for tag in [*re.findall(r"#(\w+)", text), *more_tags]]},
    }


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    directory = tmp_path_factory.mktemp("hostile")
    rows = [row[1:] for row in make_random_posts(1, [*range(1, 6), *range(7, 15)], per_day=60)]
    rows += [(f"{IMAGE}{author}", time, f"{text} {SCRIPT}{IMAGE} @victim") for _, author, time, text in make_spam(12)]
    for number in (1, 2, 3, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14):
        noon = f"{to_date(number)}T12:00:00Z"
        rows += [(f"fan{number}", noon, f"note{number}", tags) for tags in (HOSTILE_TAGS, WORLD_TAGS)]
        rows.append(("seller", noon, f"offer{number} #deals #shop"))
    posts = write_lines(
        directory / "<b>private-name.jsonl", [make_tweet(number, *row) for number, row in enumerate(rows)]
    )
    warehouse = make_warehouse(directory / "warehouse", popular_min_posts=10, blocked_authors=["nuisance"])
    build_tables(warehouse, posts)
    warehouse.update_settings({"webhook_url": SECRET})  # only now, so that nothing is sent
    return warehouse


@pytest.fixture(scope="session")
def html(hostile):
    return render_report(WarehouseSnapshot(hostile))


def parse_chart_data(html):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', html)[1])


def extract_page_text(html):
    """The page's text, as it reads without scripts."""
    body = html[html.index("<main>") : html.index("</main>")]
    return " ".join(re.sub(r"<[^>]*>", "", body).split())
