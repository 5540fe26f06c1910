"""Line plots of daily figures, as an SVG image in Markdown."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

WIDTH, PANEL_HEIGHT, LINE_HEIGHT = 760, 72, 44
TEXT_COLOR, LINE_COLOR = "#888", "#6b5ff0"  # legible in both of Dagster's themes


def render_plot_markdown(rows: Sequence[dict[str, Any]], column_names: Sequence[str]) -> str:
    """Plot each of `column_names` against `day`, from 0 to its maximum. `rows` must be sorted by `day`."""
    if not rows:
        return ""
    first_day, last_day, height = rows[0]["day"], rows[-1]["day"], PANEL_HEIGHT * len(column_names)
    day_width = (WIDTH - 4) / max(1, (last_day - first_day).days)
    elements = [
        f'<text y="{height + 12}">{first_day}</text>',
        f'<text x="{WIDTH}" y="{height + 12}" text-anchor="end">{last_day}</text>',
    ]
    for index, name in enumerate(column_names):
        values = {(row["day"] - first_day).days: row[name] for row in rows if row[name] is not None}
        maximum, baseline = max(values.values(), default=0), PANEL_HEIGHT * (index + 1) - 6
        # A day after a gap starts a new line, and `h0` draws a lone day as a dot.
        path = "".join(
            f"{'L' if offset - 1 in values else 'M'}{2 + offset * day_width:.1f} "
            f"{baseline - LINE_HEIGHT * value / (maximum or 1):.1f}h0"
            for offset, value in values.items()
        )
        elements += [
            f'<text y="{baseline - LINE_HEIGHT - 8}">{name}, 0 to {round(maximum, 3):,}</text>',
            f'<path d="M0 {baseline}H{WIDTH}" stroke="{TEXT_COLOR}" stroke-width="0.5"/>',
            f'<path d="{path}" fill="none" stroke="{LINE_COLOR}" stroke-width="2" stroke-linecap="round"/>',
        ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height + 16}" '
        f'font-family="sans-serif" font-size="12" fill="{TEXT_COLOR}">{"".join(elements)}</svg>'
    )
    return f"![{', '.join(column_names)} by day](data:image/svg+xml;base64,{b64encode(svg.encode()).decode()})"
