"""Each SQL file must be executed by a test that asserts something."""

import ast

from support.helpers import ROOT


def find_tested_names(source):
    """Return the string arguments of the calls that an asserting test makes, itself or through helpers and fixtures."""
    functions = {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    names = set()
    for test_name in (name for name in functions if name.startswith("test_")):
        reached_names, nodes = [test_name], []
        for name in reached_names:
            nodes += ast.walk(functions[name])
            used_names = {getattr(node, "id", None) or getattr(node, "arg", None) for node in nodes}
            reached_names += (used_names & functions.keys()).difference(reached_names)
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        if any(isinstance(node, ast.Assert) for node in nodes) or any(
            ast.unparse(c.func) == "assert_query_rows" for c in calls
        ):
            names |= {argument.value for call in calls for argument in call.args if isinstance(argument, ast.Constant)}
    return names


def test_a_name_counts_only_if_an_asserting_test_passes_it_to_a_call():
    source = """
# assert_query_rows(con, "a/comment")
NAMES = ["a/constant"]
def unused_helper(con): assert_query_rows(con, "a/unused")
def test_without_assertion(con): con.sql(load_sql("a/unasserted"))
def table(con): con.sql(load_sql("a/fixture"))
def test_with_fixture(table): assert table
def test_rows(con): assert_query_rows(con, "a/checked")
"""
    assert find_tested_names(source) == {"a/fixture", "a/checked"}


def test_every_sql_file_has_a_test():
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("tests/sql/test_sql*.py")]
    names = {f"{path.parent.name}/{path.stem}" for path in ROOT.glob("sql/*/*.sql")}
    assert len(names) > 20
    assert names.difference(*map(find_tested_names, sources)) == set()
