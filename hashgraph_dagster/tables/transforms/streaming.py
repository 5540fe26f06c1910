"""Processing a result that is sorted by hashtag in batches of whole hashtags, to bound memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl
from duckdb import DuckDBPyRelation

ROWS_PER_BATCH, MAX_POSTS_IN_MEMORY = 100_000, 1_000_000
Result = TypeVar("Result")


def iter_hashtag_batches(sorted_rows: DuckDBPyRelation, min_rows: int) -> Iterator[pl.DataFrame]:
    """Yield `sorted_rows` in batches of about `min_rows` that split no hashtag."""
    pending: list[pl.DataFrame] = []
    for batch in sorted_rows.to_arrow_reader(ROWS_PER_BATCH):
        pending.append(pl.DataFrame(batch))
        if sum(map(len, pending[1:])) >= min_rows:
            # The last hashtag may continue in the next batch.
            rows = pl.concat(pending)
            end = len(rows) - rows["hashtag"].rle().struct["len"][-1]
            pending = [rows.slice(end)]
            yield rows.head(end)
    if pending:
        yield pl.concat(pending)


def iter_hashtag_groups(sorted_rows: DuckDBPyRelation, rows_in_memory: int) -> Iterator[list[pl.DataFrame]]:
    """Yield each batch of `sorted_rows` as a list of zero-copy slices, one for each hashtag."""
    for rows in iter_hashtag_batches(sorted_rows, rows_in_memory):
        sizes = rows["hashtag"].rle().struct["len"]
        yield [rows.slice(end - size, size) for size, end in zip(sizes, sizes.cum_sum(), strict=True)]


def map_in_parallel(function: Callable[[pl.DataFrame], Result], hashtags: Iterable[list[pl.DataFrame]]) -> list[Result]:
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        # Largest first, so that the threads finish at about the same time.
        return [result for frames in hashtags for result in pool.map(function, sorted(frames, key=len, reverse=True))]
