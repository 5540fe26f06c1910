"""Rows in, rows out, for the SQL of exports."""

import pyarrow as pa
import pytest
from support.helpers import to_date
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.outputs.escaping import escape_csv_cell, escape_xml_text


@pytest.fixture
def con(con):
    for name, function in {"to_csv_text": escape_csv_cell, "to_xml_text": escape_xml_text}.items():
        con.create_function(name, function, ["VARCHAR"], "VARCHAR")
    con.execute(load_sql("exports/macros"))
    return con.execute("create table edges as from (values ('a', 'b'), ('a', 'c')) t(source, target)")


def test_the_macros_skip_only_text_that_the_rules_would_leave_alone(con):
    characters = [chr(code) for code in (*range(0x3100), 0xFEFF, 0xFFFE, 0xFFFF, 0x1F600)]
    texts = [form.format(character) for character in characters for form in ("{}", "{}=1", "a{}")]
    con.register("texts", pa.table({"text": texts}))
    for text, for_csv, for_xml in con.sql("select text, csv_text(text), xml_text(text) from texts").fetchall():
        assert (for_csv, for_xml) == (escape_csv_cell(text), escape_xml_text(text))


def test_edges(con):
    con.execute("""create table summed_pairs as select *, 1 as active_days, 0 as indirect_sim from (values
        ('a', 'b', 5, 1.0), ('a', 'c', 2, 3.0), ('b', 'c', 2, 3.0), ('c', 'd', 9, 3.0), ('a', 'd', 1, 3.0)
    ) t(hashtag_a, hashtag_b, posts, direct_sim)""")
    for centre, least, ranking, expected in [
        (None, 0, "direct", "ab ac bc cd"), (None, 3, "direct", "ac bc cd"), (None, 3, "indirect", ""),
        ("a", 0, "direct", "ab ac bc"),
    ]:  # fmt: skip
        chosen = {"centre": centre, "min_posts": 2, "min_similarity": least, "ranking": ranking}
        assert_query_rows(con, "exports/edges", "source, target", list(map(tuple, expected.split())), **chosen)


def test_nodes(con):
    create_table(con, "hashtags", "hashtag, spelling", [("a", "A"), ("b", "b"), ("c", "c"), ("d", "d")])
    con.execute("""
        create table chosen_hashtag_counts as from (values ('a', 2), ('a', 3), ('b', 1), ('d', 1)) t(hashtag, posts);
        create table chosen_graph_nodes as select *, 1 as community
        from (values ('a', 7), ('a', 4), ('b', 1), ('c', 2)) t(hashtag, degree)""")
    assert_query_rows(
        con, "exports/nodes", "*", [("a", "A", 5, 2, 7, 1), ("b", "b", 1, 1, 1, 1), ("c", "c", 0, 1, 2, 1)]
    )


def test_the_days_of_edges_and_nodes(con):
    con.execute(f"""
        create table chosen_pair_similarity as from (values
            (date '{to_date(3)}', 'a', 'b', 4), ('{to_date(1)}', 'a', 'b', 2), ('{to_date(2)}', 'b', 'x', 9)
        ) t(day, hashtag_a, hashtag_b, posts);
        create table chosen_graph_nodes as select day, 'b' as hashtag, 6 as degree, 7 as community
        from chosen_pair_similarity""")
    days = "list_transform(days, lambda one: [day(one.day), one.{}])"
    assert_query_rows(
        con, "exports/edge_days", f"source, target, {days.format('weight')}", [("a", "b", [[1, 2], [3, 4]])]
    )
    expected = [("a", [[1, None], [3, None]]), ("b", [[1, 6], [3, 6]])]
    assert_query_rows(con, "exports/node_days", f"id, {days.format('daily_degree')}", expected)
