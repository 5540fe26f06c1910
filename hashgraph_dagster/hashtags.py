"""The key of a hashtag. `udfs.py` finds hashtags in text."""

import unicodedata

# Letters, marks, digits, and the joiners and signs that Twitter allows inside a hashtag.
HASHTAG_CHARACTERS = (
    r"\pL\pM\p{Nd}_\x{200c}\x{200d}\x{a67e}\x{5be}\x{5f3}\x{5f4}\x{ff5e}\x{301c}\x{309b}\x{309c}\x{30a0}\x{30fb}"
    r"\x{3003}\x{f0b}\x{f0c}\x{b7}"
)
LINK = r"(?:(?i:https?)://|[A-Za-z0-9-]\.[a-z]{2,}/)[!-~]*"


def fold_text(spelling: str) -> str:
    """Return the case- and width-folded form that all spellings of a hashtag or word share."""
    folded = unicodedata.normalize("NFKC", spelling).casefold()
    # Folding turns the Turkish İ into an i with a second dot.
    return unicodedata.normalize("NFKC", folded).replace("i\u0307", "i")


def parse_hashtag(tag: str) -> str:
    """Return the key of `tag`, typed with or without `#`."""
    return fold_text(tag.strip()).lstrip("#")
