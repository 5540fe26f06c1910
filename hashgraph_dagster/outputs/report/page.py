"""The page: text and tables from templates, and the data and scripts for its charts."""

import base64
import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2

from hashgraph_dagster.outputs.report.contents import Row, encode_json
from hashgraph_dagster.outputs.report.formatting import FILTERS

DIRECTORY = Path(__file__).parent
# Each after those that it imports.
SCRIPTS = ("data", "text", "charts", "timelines", "pairs", "distributions", "network", "explorer", "main")
# Daily networks get what the other charts leave. The library and the text take under 3 MB besides.
MAX_DATA_BYTES, MAX_HASHTAG_BYTES = 6_500_000, 1_700_000


def render_page(contents: Row) -> str:
    contents = contents | {"hashtags": _truncate_rows(contents["hashtags"], MAX_HASHTAG_BYTES)}
    free_bytes = MAX_DATA_BYTES - len(encode_json(_get_chart_data(contents | {"networks": []})).encode())
    contents["networks"] = _truncate_rows(contents["networks"], free_bytes)
    inline = {
        "style": _read_file("static/report.css"),
        "library": _read_file("vendor/echarts.min.js"),
        "script": "".join(re.sub(r"(?m)^import [^;]*;\n", "", _read_file(f"static/{name}.js")) for name in SCRIPTS),
    }
    return (
        _load_templates()
        .get_template("report.html")
        .render(
            contents,
            data=encode_json(_get_chart_data(contents)),
            inline=inline,
            hashes={name: _compute_csp_hash(text) for name, text in inline.items()},
            licences="\n\n".join(_read_file(f"vendor/{name}") for name in ("NOTICE", "LICENSE", "LICENSE-d3")),
            version=version("hashgraph-dagster"),
        )
    )


def _get_chart_data(contents: Row) -> Row:
    def select_columns(part: str, *columns: str) -> list[Row]:
        return [{column: row[column] for column in columns} for row in contents[part]]

    series = ("slots", "counts", "direct", "indirect", "steadiest", "events")
    return {name: contents[name] for name in ("hashtags", "networks", "distributions", "attachment", "limits")} | {
        "ranking": contents["settings"]["ranking"],
        "calendar": {name: [day[name] for day in contents["calendar"]] for name in contents["calendar"][0]},
        "pairs": select_columns("pairs", "a", "b", "rank", "posts", "label", "rests_on", "indirect_variance", *series),
        "episodes": select_columns("episodes", "window_start", "window_end", "slots", "counts", "unusual"),
    }


def _truncate_rows(rows: list[Row], free_bytes: int) -> list[Row]:
    """Return the first `rows` whose JSON fits in `free_bytes`. A row limit would not bound their names' length."""
    for count, row in enumerate(rows):
        free_bytes -= len(encode_json(row).encode())
        if free_bytes < 0:
            return rows[:count]
    return rows


@cache
def _load_templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DIRECTORY / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment


def _read_file(name: str) -> str:
    return (DIRECTORY / name).read_text(encoding="utf-8")


def _compute_csp_hash(text: str) -> str:
    """The page's Content-Security-Policy allows only the scripts and styles with these hashes."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
