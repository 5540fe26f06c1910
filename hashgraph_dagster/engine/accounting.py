"""Reconciling the posts that were read with those in the tables."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from hashgraph_dagster.storage.raw import RawStore


@dataclass(frozen=True)
class PostCounts:
    """Each is counted independently, so a lost post cannot be mistaken for a duplicate."""

    read_count: int
    kept_count: int
    duplicate_count: int  # with the earlier versions of corrected and edited posts
    excluded_count: int

    @property
    def unaccounted_count(self) -> int:
        return self.read_count - self.kept_count - self.duplicate_count - self.excluded_count


def count_posts(raw: RawStore, con: DuckDBPyConnection) -> PostCounts:
    """`con` needs the views `source_files`, `days` and `omitted_post_counts`."""
    [row] = con.execute("""
        select (select sum(posts) from source_files), (select sum(posts) from days),
            sum(duplicate_count), sum(excluded_count)
        from omitted_post_counts""").fetchall()
    read_count, kept_count, duplicate_count, excluded_count = (count or 0 for count in row)
    return PostCounts(read_count, kept_count, duplicate_count + raw.count_unstored_copies(), excluded_count)
