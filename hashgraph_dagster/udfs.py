"""The SQL functions on text that run in Python, a column at a time."""

import polars as pl
import pyarrow as pa

from hashgraph_dagster.hashtags import HASHTAG_CHARACTERS, LINK, fold_text

# The regex engine has no lookaround, so a candidate includes what would disqualify it: a link around it, a letter or
# `&` before it, another `#` or the start of a link after it.
_CANDIDATE = rf"{LINK}|[&{HASHTAG_CHARACTERS}]?(?:[#＃][{HASHTAG_CHARACTERS}]*)+(?:://|\.twitter\.com/)?"
# Scrapers leave no space before a post's last link. A regex for these suffixes would cost a third more time.
_UNLINKED = pl.element().str.strip_suffix("https://").str.strip_suffix("http://").str.strip_suffix("pic.twitter.com/")
# It needs a letter, and must not be the keycap emoji. Other emoji end in variation selectors, which are marks.
_BARE = r"^[\x{fe0e}\x{fe0f}]?[#＃]+(?:\pL|[^#＃\x{fe0f}\x{20e3}][^#＃]*[\pL\pM])[^#＃:/]*$"
_KEPT = pl.element().filter(pl.element().str.contains(_BARE)).str.strip_chars_start("\ufe0e\ufe0f#＃")
_HASHTAGS = pl.first().str.extract_all(_CANDIDATE).list.eval(_UNLINKED).list.eval(_KEPT)


def extract_hashtags(texts: pa.ChunkedArray) -> pa.Array:
    """Return each text's hashtags as spelled, without `#`. Polars' regexes are several times faster than DuckDB's."""
    return pl.Series(texts).to_frame().select(_HASHTAGS).to_series().to_arrow()


def fold_unicode(spellings: pa.ChunkedArray) -> pa.Array:
    encoded = spellings.combine_chunks().dictionary_encode()
    return pa.array(map(fold_text, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)
