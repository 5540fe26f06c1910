"""Any sequence of changes, damage and kills leaves the tables equal to a plain model, and nothing forgotten on disk.

`HASHGRAPH_MODEL_EXAMPLES=200 pytest tests/storage/test_store_model.py` searches for longer.
"""

import os
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import date
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from support.helpers import POST_TABLES, build_tables, erase_data, fetch_rows, make_warehouse, replace_files, write_csv
from support.kills import kill_at_write
from support.text_search import find_text_in_files

from hashgraph_dagster.engine.accounting import count_posts
from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.ingestion.ingest import connect_for_ingestion
from hashgraph_dagster.storage import catalog
from hashgraph_dagster.storage.atomic_io import get_file_size
from hashgraph_dagster.storage.garbage import list_unlisted_files
from hashgraph_dagster.storage.integrity import discard_lost_rows, find_damage, remove_damaged_files
from hashgraph_dagster.storage.raw import open_raw_store
from hashgraph_dagster.storage.suppression import SOURCES, SUBJECTS

HEADER = ("id", "user", "editor", "date", "text")
AUTHORS = ["annx", "bobx", "cyx", "deex", "evex"]
TABLES = (*POST_TABLES, "post_hashtags", "hashtag_counts")


@pytest.fixture(autouse=True)
def lower_small_day_limit(monkeypatch):
    """Days then move between their month's file and files of their own."""
    monkeypatch.setattr("hashgraph_dagster.storage.table_files.MAX_SMALL_DAY_POSTS", 3)


class Row(NamedTuple):
    """A row of an input. Its `number` is also its minute, so that it identifies a post without an id too."""

    number: int
    user: str
    editor: str
    first: int  # of the date `first/second/2021`
    second: int
    text: str


class Post(NamedTuple):
    number: int
    author: str
    day: date
    text: str


class InputModel:
    def __init__(self, path, id_base):
        self.path, self.id_base = path, id_base
        self.rows = []
        self.leftovers = {}  # the posts that only earlier versions have, by number

    def write(self):
        rows = [
            (
                self.id_base and self.id_base + n,
                user,
                editor,
                f"{first:02}/{second:02}/2021 {n // 60}:{n % 60:02}",
                text,
            )
            for n, user, editor, first, second, text in self.rows
        ]
        write_csv(self.path, rows, HEADER)


kills = st.none() | st.integers(0, 40)
indexes = st.integers(0, 99)
row_fields = st.lists(st.tuples(*[st.sampled_from(AUTHORS)] * 2, *[st.integers(1, 2)] * 2), min_size=1, max_size=4)


class StoreMachine(RuleBasedStateMachine):
    @initialize(first_fields=row_fields)
    def create_warehouse(self, first_fields):
        self.directory = Path(tempfile.mkdtemp()).resolve()
        (self.directory / "inputs").mkdir()
        self.options = {"columns": {"author_id": "user"}, "date_order": "dmy"}
        self.warehouse = make_warehouse(self.directory / "w", watch=[str(self.directory / "inputs")], **self.options)
        self.numbers, self.inputs, self.forgotten_authors, self.erased_texts = count(1), [], set(), set()
        self.forgotten_numbers = set()
        self.add_file(first_fields, 10**17, None, None)

    def teardown(self):
        with suppress(AttributeError):
            shutil.rmtree(self.directory)

    def create_rows(self, new_fields):
        numbers = [next(self.numbers) for _ in new_fields]
        return [Row(n, *fields, f"post{n}end #tag{n % 3}") for n, fields in zip(numbers, new_fields, strict=True)]

    def parse_row(self, row):
        day, month = (row.first, row.second)[:: 1 if self.options["date_order"] == "dmy" else -1]
        return Post(row.number, getattr(row, self.options["columns"]["author_id"]), date(2021, month, day), row.text)

    def get_input(self, index):
        return self.inputs[index % len(self.inputs)]

    def get_stored_posts(self, files):
        copies = [post for file in files for post in [*map(self.parse_row, file.rows), *file.leftovers.values()]]
        return [p for p in copies if p.author not in self.forgotten_authors and p.number not in self.forgotten_numbers]

    def get_expected_posts(self):
        """A post is in two files only with a platform id. Of its copies on one day, the longest text is kept."""
        copies = self.get_stored_posts(self.inputs)
        ordered = sorted(copies, key=lambda post: (-len(post.text), post.text, post.author), reverse=True)
        return list({(post.number, post.day): post for post in ordered}.values())

    def run_and_compare(self, kill_index=None):
        with kill_at_write(kill_index):
            build_tables(self.warehouse, tables=TABLES)
        if kill_index is not None:
            build_tables(self.warehouse, tables=TABLES)
        expected = self.get_expected_posts()
        assert fetch_rows(self.warehouse, "select author_id, day, text from posts order by all") == sorted(
            post[1:] for post in expected
        )
        hashtag_counts = Counter((post.day, post.text.partition("#")[2]) for post in expected)
        assert fetch_rows(self.warehouse, "select (day, hashtag), posts from hashtag_counts order by all") == sorted(
            hashtag_counts.items()
        )
        with catalog.open_connection(self.warehouse) as con:
            con.execute("create temp view days as select count(*) as posts from posts")
            assert count_posts(open_raw_store(self.warehouse), con).unaccounted_count == 0
        assert (find_damage(self.warehouse, use_checksums=True), list_unlisted_files(self.warehouse)) == ({}, [])
        self.assert_no_traces()

    def assert_no_traces(self):
        """Of forgotten authors, and of any text that the model no longer has."""
        self.erased_texts |= {row.text for file in self.inputs for row in file.rows}
        texts = self.erased_texts - {post.text for post in self.get_stored_posts(self.inputs)}
        assert find_text_in_files(self.warehouse.root, *self.forgotten_authors, *texts) == []

    @rule(new_fields=row_fields, id_base=st.sampled_from([10**17, 1000, None]), shared=st.none() | indexes, kill=kills)
    def add_file(self, new_fields, id_base, shared, kill):
        file = InputModel(self.directory / "inputs" / f"{next(self.numbers)}.csv", id_base)
        file.rows = self.create_rows(new_fields)
        if shared is not None and self.inputs and id_base == self.get_input(shared).id_base == 10**17:
            file.rows += self.get_input(shared).rows
        self.inputs.append(file)
        file.write()
        self.run_and_compare(kill)

    @precondition(lambda self: self.inputs)
    @rule(index=indexes, new_fields=row_fields, is_appended=st.booleans(), kill=kills)
    def grow_file(self, index, new_fields, is_appended, kill):
        file, rows = self.get_input(index), self.create_rows(new_fields)
        file.rows = file.rows + rows if is_appended else rows + file.rows
        file.write()
        self.run_and_compare(kill)

    @precondition(lambda self: self.inputs)
    @rule(index=indexes, row_index=indexes, kill=kills)
    def correct_text(self, index, row_index, kill):
        file = self.get_input(index)
        row = file.rows.pop(row_index % len(file.rows))
        file.rows.append(row._replace(text=f"p{next(self.numbers)}end #fixed"))
        file.write()
        self.run_and_compare(kill)

    @precondition(lambda self: self.inputs)
    @rule(index=indexes, new_fields=row_fields, kept_count=st.integers(0, 2), replace=st.booleans(), kill=kills)
    def rotate_or_replace_file(self, index, new_fields, kept_count, replace, kill):
        file = self.get_input(index)
        file.leftovers |= {row.number: self.parse_row(row) for row in file.rows[kept_count:]}
        file.rows = self.create_rows(new_fields) + file.rows[:kept_count]
        file.write()
        if replace:
            with kill_at_write(kill):
                replace_files(self.warehouse, file.path)
            replace_files(self.warehouse, file.path)
            file.leftovers = {}
        self.run_and_compare(None if replace else kill)

    @rule(author_column=st.sampled_from(["user", "editor"]), date_order=st.sampled_from(["dmy", "mdy"]), kill=kills)
    def change_options(self, author_column, date_order, kill):
        self.options = {"columns": {"author_id": author_column}, "date_order": date_order}
        self.warehouse.update_settings(self.options)
        self.run_and_compare(kill)

    @rule(timezone=st.sampled_from(["UTC", "Asia/Kolkata", "America/Vancouver"]), kill=kills)
    def change_timezone(self, timezone, kill):
        self.warehouse.update_settings({"timezone": timezone})
        self.run_and_compare(kill)

    @rule(author=st.sampled_from(AUTHORS), kill=kills)
    def forget_author(self, author, kill):
        self.forget_until_done(kill, authors=[author])
        # A platform's id keeps its post out, even if other options give it another author.
        posts = self.get_stored_posts(file for file in self.inputs if file.id_base == 10**17)
        self.forgotten_numbers |= {post.number for post in posts if post.author == author}
        self.forgotten_authors.add(author)
        self.run_and_compare()

    @precondition(lambda self: self.inputs)
    @rule(index=indexes, kill=kills)
    def forget_source(self, index, kill):
        file = self.inputs.pop(index % len(self.inputs))
        self.forget_until_done(kill, sources=[file.path])
        self.run_and_compare()
        assert find_text_in_files(self.warehouse.root, str(file.path)) == []

    def forget_until_done(self, kill, **subjects):
        """A killed `forget` is repeated only if it had not listed its subject, since else the next run finishes it."""
        path = self.warehouse.root / "forgotten" / (SOURCES if "sources" in subjects else SUBJECTS)
        before = get_file_size(path) and path.read_bytes()
        with kill_at_write(kill):
            erase_data(self.warehouse, **subjects)
        if (get_file_size(path) and path.read_bytes()) in (before, b"[]"):
            erase_data(self.warehouse, **subjects)

    @rule(
        pattern=st.sampled_from(["raw/posts/2*", "raw/posts/2*", "tables/*/2*", "tables/*/manifest*", "[cs]*.json",
                                 "raw/manifest.json", "raw-manifest-backup.json", "hashgraph.duckdb", "*/*/_schema*"]),
        index=indexes,
        damage=st.sampled_from(["delete", "truncate", "flip"]),
        kill=kills,
    )  # fmt: skip
    def damage_file(self, pattern, index, damage, kill):
        if not (paths := sorted(self.warehouse.root.glob(pattern))):
            return
        path = paths[index % len(paths)]
        data, lost_date = path.read_bytes(), path.name.partition("_")[0]
        if damage == "delete":
            path.unlink()
        elif damage == "flip" and path.name[0] == "2":
            path.write_bytes(data[:9] + bytes([data[9] ^ 1]) + data[10:])
            assert path in find_damage(self.warehouse, use_checksums=True)
            remove_damaged_files(self.warehouse, use_checksums=True)
        else:
            path.write_bytes(data[: len(data) // 2])
        has_leftovers = any(str(post.day) == lost_date for file in self.inputs for post in file.leftovers.values())
        if has_leftovers:  # No input has these posts, so either they were in another file or the run names the loss.
            try:
                build_tables(self.warehouse, tables=TABLES)
            except HashgraphError as error:
                assert f"Lost posts of {lost_date}" in str(error)
                self.discard_lost_posts(str(error))
        self.run_and_compare(kill)

    def discard_lost_posts(self, message):
        with connect_for_ingestion(self.warehouse) as con:
            discard_lost_rows(self.warehouse, con)
        for file in (file for file in self.inputs if str(file.path) in message):
            replace_files(self.warehouse, file.path)
            file.leftovers = {}


TestStore = StoreMachine.TestCase
TestStore.settings = settings(
    max_examples=int(os.environ.get("HASHGRAPH_MODEL_EXAMPLES", "2")),
    stateful_step_count=12,
    phases=[Phase.generate],  # Shrinking would take hours.
    suppress_health_check=list(HealthCheck),
)
