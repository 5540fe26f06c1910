"""Rows in, rows out, for the SQL that finds what is forgotten."""

import pytest
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.database import load_sql
from hashgraph_dagster.storage.suppression import SuppressionList

NOON = "timestamp '2021-03-01 12:00'"


@pytest.fixture
def forget(con, warehouse, tmp_path):
    def add_hashes(*subjects):
        suppressions = SuppressionList(warehouse)
        suppressions.define_views(con)
        suppressions.add_subjects(con, f"select keyed_hash(unnest([{', '.join(subjects)}]))", [], tmp_path)
        suppressions.define_views(con)

    return add_hashes


def test_macros(con):
    con.execute(load_sql("erasure/macros"))
    select = """select account_subject('@Ann'), post_subject(null), parse_repost('RT @a.b: RT @c x'),
        parse_repost('RT x'),
        get_first_poster('RT @a: RT @b: RT @c x'), get_first_poster('RT @a: x')"""
    assert con.sql(select).fetchall() == [("account ann", None, {"handle": "a.b", "body": "RT @c x"}, None, "c", None)]


def test_forgotten_posts(con, forget):
    forget(
        "account_subject('ann')", "post_subject('9')", "copy_subject('bob', 'hello')",
        f"post_subject(post_identity('1', false, 'bob', {NOON}, ''))",
    )  # fmt: skip
    con.execute(f"""
        create table raw_rows as
        select *, '' as segment_hash, {NOON} as time, if(file_row_number = 14, ['9'], null) as replaced_ids from (values
            (1, null, false, 'Ann', null, 'x', null, null), (2, null, false, '7', '@ANN', 'x', null, null),
            (3, null, false, 'bob', null, 'x', null, 'ann'), (4, null, false, 'bob', null, 'RT @Ann: x', null, null),
            (5, null, false, 'bob', null, 'RT @cy: RT @ann: x', null, null),
            (6, '9', true, 'bob', null, 'x', null, null),
            (7, null, false, 'cy', null, 'x', '9', null), (8, null, false, 'cy', null, 'RT @Bob: hello', null, null),
            (9, '1', false, 'bob', null, 'x', null, null),
            (10, '1', false, 'cy', null, 'x', null, null), (11, '9', false, 'cy', null, 'x', null, null),
            (12, null, false, 'anna', null, 'RT @anna: hi @ann', null, null),
            (13, null, false, 'cy', null, 'RT @bob: hello', '8', null), (14, '10', true, 'bob', null, 'x', null, null)
        ) t(file_row_number, id, platform_id, author_id, author_name, text, repost_of_id, repost_of_author_id)
    """)
    assert_query_rows(con, "erasure/forgotten_posts", "file_row_number", [(row,) for row in (*range(1, 10), 14)])


def test_forgotten_rejects(con, forget):
    forget("account_subject('ann')", "post_subject('9')")
    con.execute("""
        create table raw_rows as select *, '' as segment_hash from (values
            (1, null, 'ann', null, 'no time'), (2, null, '7', 'Ann', 'no time'), (3, '9', null, null, 'no author'),
            (4, null, 'x', null, 'unreadable time: ann'), (5, '8', 'bob', null, 'unreadable time: soon')
        ) t(file_row_number, id, author_id, author_name, reason)
    """)
    assert_query_rows(con, "erasure/forgotten_rejects", "file_row_number", [(1,), (2,), (3,), (4,)])


def test_quotes_forgotten(con, forget):
    forget("account_subject('ann')")
    found = con.execute(load_sql("erasure/quotes_forgotten"), ["its columns are 12, 'Ann', anna."]).fetchall()
    assert found == [("Ann",)]


def create_raw_rows(con, columns, rows):
    con.execute(load_sql("erasure/macros"))
    create_table(con, "raw_posts", columns, rows, created_at="2021-03-01 12:00", platform_id=False, text="x")
    con.execute(f"alter table raw_posts add column time timestamp default {NOON}")


@pytest.mark.parametrize("name", ["1", "@Ann", "ann_new"])
def test_named_accounts_follow_renames_but_not_a_handle_that_was_reassigned(con, name):
    rows = [("1", "ann"), ("1", "Ann_New"), ("ann", "ann"), ("1", "sold"), ("2", "sold"), ("3", "bob"), ("4", None)]
    create_raw_rows(con, "author_id, author_name", rows)
    expected = [("account 1", False), ("account ann", False), ("account ann_new", False), ("account sold", True)]
    assert_query_rows(con, "erasure/named_accounts", "subject, shared", expected, names=[name])


def test_named_posts(con):
    create_raw_rows(con, "id, author_id", [("1", "ann"), ("1", "bob"), ("2", "ann"), (None, "cy")])
    [(without_id,)] = con.sql(
        "select content_id(author_id, created_at, text) from raw_posts where id is null"
    ).fetchall()
    expected = [("1", "ann"), ("1", "bob"), (without_id, "cy")]
    assert_query_rows(con, "erasure/named_posts", "typed_id, author_id", expected, ids=["1", without_id])


def test_post_subjects_leave_out_a_row_number_that_another_post_has(con):
    create_raw_rows(con, "id, author_id", [("1", "ann"), ("1", "bob"), ("2", "ann"), ("3", "cy"), ("4", "cy")])
    con.execute("alter table raw_posts add column replaced_ids varchar[]")
    con.execute("update raw_posts set replaced_ids = ['0'] where id = '2'")
    con.execute("create table accounts as select 'account ann' as subject")
    con.execute("create table named_posts as from raw_posts where id = '3'")
    expected = [("post 0",), ("post 2",), ("post 3",), ("post 3-hash",), ("post hash",), ("account cy wrote x",)]
    assert_query_rows(con, "erasure/post_subjects", "regexp_replace(subject, '[0-9a-f]{24}', 'hash')", expected)
