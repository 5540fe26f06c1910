"""The rows of an export, as tables and views of its own connection."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

import pyarrow as pa
from duckdb.func import PythonUDFType

from hashgraph_dagster.database import load_sql, quote_literal
from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.outputs.escaping import escape_csv_cell, escape_xml_text
from hashgraph_dagster.outputs.exports.pseudonymous import select_pseudonymous_columns
from hashgraph_dagster.outputs.queries import Ranking
from hashgraph_dagster.outputs.session import ReadSession
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms
from hashgraph_dagster.storage.suppression import define_deletion_filter
from hashgraph_dagster.storage.warehouse import Warehouse
from hashgraph_dagster.tables import TABLES, Table

TEXT_COLUMNS = {"text", "words", "tokens"}


@dataclass(frozen=True)
class GraphOptions:
    first: date | None = None
    last: date | None = None
    hashtag: str | None = None
    min_posts: int = 1
    min_similarity: float = 0
    by: Ranking | None = None
    dynamic: bool = False


class ExportSession(ReadSession):
    def __init__(self, warehouse: Warehouse) -> None:
        super().__init__(warehouse)
        self._define_function("to_csv_text", escape_csv_cell)
        self._define_function("to_xml_text", escape_xml_text)
        self.con.execute(load_sql("exports/macros"))

    def create_graph_tables(self, options: GraphOptions) -> None:
        """Create the tables `edges` and `nodes`, and views of the daily tables on the days of `options`."""
        centre = None if options.hashtag is None else self.resolve_hashtag(options.hashtag)[0]
        day_filter = self._format_day_filter(options.first, options.last)
        for name in ("days", "pair_similarity", "hashtag_counts", "graph_nodes"):
            self.con.execute(f"create temp view chosen_{name} as from {name} where {day_filter}")
        # The sums are those of `pair_totals`, over the chosen days.
        self.con.execute(f"""
            create temp view summed_pairs as
            with days as (from chosen_days), pair_similarity as (from chosen_pair_similarity)
            from ({load_sql("shared/summed_pairs")})""")
        filters = {"min_posts": options.min_posts, "min_similarity": options.min_similarity, "centre": centre}
        self.create_temp_table(
            "edges", load_sql("exports/edges"), ranking=options.by or self.settings.ranking, **filters
        )
        self.create_temp_table("nodes", load_sql("exports/nodes"))
        if len(self.fetch_rows("from chosen_days where status != 'gap'")) != 1:
            self.con.execute("alter table nodes drop column community")  # Each day numbers its own.

    def select_table(self, table: Table, first: date | None, last: date | None, pseudonyms: Pseudonyms | None) -> str:
        """Return the select of the rows of `table` from `first` to `last`, ordered by its key."""
        names = [column.name for column in table.columns]
        if (first or last) and "day" not in names:
            raise UsageError(f"{table.name} has no days to choose from.")
        columns = {name: name for name in names}
        if pseudonyms:
            self._define_function("pseudonym", lru_cache(maxsize=1 << 18)(pseudonyms.hash_account))
            self._define_function("mentioned", lambda text: " ".join(pseudonyms.hash_mentions(text)))
            columns = select_pseudonymous_columns(table)
        column_list = ", ".join(f"{value} as {name}" for name, value in columns.items())
        order = ", ".join(table.key) if table.key and set(table.key) <= set(columns) else "all"
        day_filter = self._format_day_filter(first, last) if first or last else "true"
        return f"from (select {column_list} from ({self._select_quotable_rows(table, day_filter)})) order by {order}"

    def _select_quotable_rows(self, table: Table, condition: str) -> str:
        """Select the rows of `table` that meet `condition`, with null for the text of deleted posts in any form."""
        names = {column.name for column in table.columns}
        if not (names & TEXT_COLUMNS and define_deletion_filter(self.warehouse, self.con)):
            return f"from {table.name} where {condition}"
        post_id = "post_id" if "post_id" in names else "id"
        is_deleted = f"is_deleted({post_id}, author_id, repost_of_id, repost_of_author_id)"
        if "repost_of_id" not in names:
            is_deleted = f"(day, post_id) in (select day, post_id from posts where {condition} and {is_deleted})"
        hidden = ", ".join(f"if({is_deleted}, null, {name}) as {name}" for name in names & TEXT_COLUMNS)
        return f"select * replace ({hidden}) from {table.name} where {condition}"

    def _format_day_filter(self, first: date | None, last: date | None) -> str:
        """The days are literals, so that DuckDB skips the files of other days."""
        day_range = self.resolve_day_range(first, last)
        return f"day between date {quote_literal(day_range['first'])} and date {quote_literal(day_range['last'])}"

    def _define_function(self, name: str, function: Callable[[str], str]) -> None:
        def apply_to_column(texts: Any) -> Any:
            return pa.array(map(function, texts.to_pylist()), pa.string())

        self.con.create_function(name, apply_to_column, ["VARCHAR"], "VARCHAR", type=PythonUDFType.ARROW)


def resolve_table(typed_name: str) -> Table:
    name = typed_name.strip().lower().replace("-", "_")
    if name not in TABLES:
        similar = difflib.get_close_matches(name, TABLES, n=1)
        hint = f"Did you mean {similar[0]}?" if similar else f"The tables are {', '.join(TABLES)}."
        raise UsageError(f"There is no table {typed_name!r}. {hint}")
    return TABLES[name]
