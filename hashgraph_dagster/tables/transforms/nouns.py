"""English nouns, by the part-of-speech lexicon that TextBlob ships. A word it does not list counts as a noun."""

from functools import cache
from importlib.metadata import distribution

import polars as pl


@cache
def load_non_nouns() -> pl.DataFrame:
    # Read as a file: importing TextBlob would import all of NLTK.
    path = str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt"))
    lexicon = pl.read_csv(
        path,
        has_header=False,
        separator=" ",
        quote_char=None,
        comment_prefix=";;;",
        schema={"entry": pl.String, "tag": pl.String},
        truncate_ragged_lines=True,
        glob=False,
    ).with_columns(word=pl.col("entry").str.to_lowercase())
    # "Will" is a name but "will" is not. Posts capitalize inconsistently, so the lower-case entry decides.
    tags = lexicon.group_by("word").agg(pl.col("tag").sort_by("entry").last())
    return tags.filter(~pl.col("tag").str.starts_with("NN")).select("word")
