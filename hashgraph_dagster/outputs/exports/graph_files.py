"""Writing the tables `nodes` and `edges` as GEXF, GraphML or CSV. DuckDB formats the lines, which are streamed."""

from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.outputs.exports.table_files import write_csv

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
# Both formats have these names for types.
TYPES = {"bigint": "long", "integer": "long", "double": "double", "varchar": "string"}
KEY_COLUMNS = {"node": ("id",), "edge": ("source", "target")}
# Gephi takes the values of an attribute with the id `weight` for an edge's weight over time.
DAILY_ATTRIBUTES = {
    "node": {"daily_degree": "long", "daily_community": "long"},
    "edge": {"weight": "double", "daily_posts": "long"},
}


def write_gexf(con: DuckDBPyConnection, path: Path, dynamic: bool) -> None:
    """Write version 1.2, in the namespace that Gephi and every release of NetworkX read."""
    mode = 'mode="dynamic" timeformat="date"' if dynamic else 'mode="static"'
    head = [
        XML_DECLARATION,
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">',
        "<meta><creator>hashgraph</creator></meta>",
    ]
    head.append(f'<graph defaultedgetype="undirected" {mode}>')
    body = []
    for part, native_attribute in (("node", "label"), ("edge", "weight")):
        attributes = {
            name: kind for name, kind in _fetch_attribute_types(con, part).items() if name != native_attribute
        }
        head += [
            _declare_attributes(part, "static", attributes),
            *([_declare_attributes(part, "dynamic", DAILY_ATTRIBUTES[part])] if dynamic else []),
        ]
        body += [f"<{part}s>", _select_gexf_lines(part, native_attribute, attributes, dynamic), f"</{part}s>"]
    _write_lines(con, path, [*head, *body, "</graph>", "</gexf>"])


def _select_gexf_lines(part: str, native_attribute: str, attributes: Iterable[str], dynamic: bool) -> str:
    opening = [f"xml_attribute('{name}', {name})" for name in (*KEY_COLUMNS[part], native_attribute)]
    if part == "edge":
        opening.insert(0, "xml_attribute('id', row_number() over ())")
    values = [f"attvalue('{name}', {name})" for name in attributes]
    rows, spells = f"{part}s", "''"
    if dynamic:
        rows, spells = f"{rows} natural join ({load_sql(f'exports/{part}_days')})", "spells(days)"
        daily = ", ".join(f"daily_value('{name}', one.{name}, one.day)" for name in DAILY_ATTRIBUTES[part])
        values.append(f"array_to_string(list_transform(days, lambda one: concat({daily})), '')")
    return _select_lines(part, opening, ["'<attvalues>'", *values, "'</attvalues>'", spells], rows)


def write_graphml(con: DuckDBPyConnection, path: Path) -> None:
    head = [XML_DECLARATION, '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    body = []
    for part, names in KEY_COLUMNS.items():
        attributes = _fetch_attribute_types(con, part)
        head += [f'<key id="{n}" for="{part}" attr.name="{n}" attr.type="{kind}"/>' for n, kind in attributes.items()]
        opening = [f"xml_attribute('{name}', {name})" for name in names]
        body.append(
            _select_lines(part, opening, [f"graphml_data('{name}', {name})" for name in attributes], f"{part}s")
        )
    _write_lines(con, path, [*head, '<graph edgedefault="undirected">', *body, "</graph>", "</graphml>"])


def write_csv_lists(con: DuckDBPyConnection, edges: Path, nodes: Path) -> None:
    """Gephi treats the edges of a spreadsheet as directed unless the column `type` says otherwise."""
    ends = "csv_name(source) as source, csv_name(target) as target"
    write_csv(con, f"select * replace ({ends}), 'Undirected' as type from edges order by source, target", edges)
    write_csv(con, "select * replace (csv_name(id) as id) from nodes order by id", nodes)


def _fetch_attribute_types(con: DuckDBPyConnection, part: str) -> dict[str, str]:
    rows = con.sql(f"from {part}s")
    return {
        name: TYPES[kind.id]
        for name, kind in zip(rows.columns, rows.types, strict=True)
        if name not in KEY_COLUMNS[part]
    }


def _select_lines(part: str, opening: list[str], children: list[str], rows: str) -> str:
    """The rows are sorted before they are formatted, since sorting the lines takes several times the memory."""
    element = ", ".join([f"'<{part}'", *opening, "'>'", *children, f"'</{part}>'"])
    return f"select concat({element}) from (from {rows} order by {', '.join(KEY_COLUMNS[part])})"


def _declare_attributes(part: str, mode: str, attributes: dict[str, str]) -> str:
    declarations = "".join(
        f'<attribute id="{name}" title="{name}" type="{kind}"/>' for name, kind in attributes.items()
    )
    return f'<attributes class="{part}" mode="{mode}">{declarations}</attributes>'


def _write_lines(con: DuckDBPyConnection, path: Path, items: Iterable[str]) -> None:
    """Each of `items` is a line of XML, or a select of such lines."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for item in items:
            if item.startswith("<"):
                file.write(item + "\n")
            else:
                con.execute(item)
                while lines := con.fetchmany(10_000):
                    file.writelines(line + "\n" for (line,) in lines)
