"""Signs that a file would be misread, from a sample of its texts and from its counts."""

import codecs
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from hashgraph_dagster.errors import InputFileError
from hashgraph_dagster.ingestion.readers.entries import InputPart
from hashgraph_dagster.ingestion.readers.formats import Flat
from hashgraph_dagster.ingestion.readers.formats.flat import PLAIN


class Damage(NamedTuple):
    """What a tool does to the hashtags of a table."""

    pattern: str
    min_share: float  # of the sampled texts
    min_count: int
    message: str


# In hexadecimal. An escaped emoji or punctuation mark only ends a hashtag, so it does no harm.
_LETTER_CODE = "(?i:(?!00[0-9AB]|2|30[0-3]|D[89A-F]|F[EF])[0-9A-F]{4})"
_LETTER_LEAD_BYTE = "(?!c2|e[2df])[c-e][0-9a-f]"
DAMAGES = (
    Damage(
        r"""^b['"]""", 0.5, 1,
        "its texts are Python byte strings (b'…'): decode each with ast.literal_eval(text).decode()",
    ),
    Damage(
        rf"#\w*<(?:U\+{_LETTER_CODE}|{_LETTER_LEAD_BYTE})>", 0.01, 1,
        "R has written letters of its hashtags as <U+00E9> or <c3>: export it as UTF-8, as readr::write_csv does",
    ),
    Damage(
        rf"#\w*\\(?:u{_LETTER_CODE}|x{_LETTER_LEAD_BYTE})", 0.01, 1,
        r"letters of its hashtags are written as escapes, such as \u00e9 or the byte \xc3: decode them first",
    ),
    Damage(
        r"(?s)^(?!.*(?<!\S)#\w).*(?<!\S)# [^\W\d]", 0.7, 2,
        "its texts have a space after each #, as GetOldTweets wrote them: replace '# ' with '#'",
    ),
)  # fmt: skip
# The code pages in which programs commonly open UTF-8.
MISTAKEN_CODE_PAGES = ("cp1252", "mac_roman", "cp1251")
_HASHTAG = re.compile(r"#\w+")
_ASCII = bytes(range(128))


def _encode_as_latin1(error: Any) -> tuple[bytes, int]:
    """Windows decodes the bytes that a code page lacks as the control characters of Latin-1."""
    return error.object[error.start : error.end].encode("latin-1", "replace"), error.end


codecs.register_error("pass-through", _encode_as_latin1)


def check_text(part: InputPart, texts: Sequence[str], encoding_setting: str) -> None:
    """Raise `InputFileError` if `texts`, a sample of those with a number sign, would give wrong hashtags."""
    if part.encoding and not part.encoding.startswith("utf") and _is_utf8_decoded_as(part.encoding, texts):
        raise InputFileError("it mixes UTF-8 with another encoding. To read its UTF-8 records: --set encoding=utf-8")
    if not isinstance(part.format, Flat):
        return
    for damage in DAMAGES:
        count = sum(map(bool, map(re.compile(damage.pattern).search, texts)))
        if count >= max(damage.min_count, damage.min_share * len(texts)):
            raise InputFileError(damage.message)
    for code_page in MISTAKEN_CODE_PAGES if encoding_setting != "utf-8" else ():
        if _is_utf8_decoded_as(code_page, texts):
            raise InputFileError(
                f"its text was encoded twice: UTF-8 was opened as {code_page} and saved again, which ruins hashtags. "
                "Use the original file, or repair it with ftfy. To read it as it is: --set encoding=utf-8"
            )


def describe_suspicious_result(part: InputPart, statistics: dict[str, Any], has_closed_topics: bool) -> str | None:
    """Return the file's `warning`, from its rows of `file_statistics.sql` and `text_samples.sql`."""
    if part.is_supplement or part.is_restricted:
        return None
    problems = []
    if statistics["missed_count"] and not statistics["tagged_count"] and not has_closed_topics:
        problems.append("its text seems to have hashtags, but none was found")
    post_count, distinct_count = statistics["post_count"], statistics["distinct_post_count"]
    if 2 * distinct_count < post_count:
        problems.append(f"{post_count - distinct_count:,} of its {post_count:,} posts are merged as duplicates")
        if part.format is PLAIN:
            problems.append("if they are different posts, name the column of their ids: --column id=NAME")
    return "; ".join(problems) or None


def _is_utf8_decoded_as(code_page: str, texts: Sequence[str]) -> bool:
    """Return whether a fifth of the non-ASCII `texts` are UTF-8 in `code_page`, and that changes a hashtag."""
    non_ascii = [text for text in texts if not text.isascii()]
    repairs = [(text, repaired) for text in non_ascii if (repaired := _recover_utf8(text, code_page))]
    return 5 * len(repairs) > len(non_ascii) and any(
        _HASHTAG.findall(text) != _HASHTAG.findall(repaired) for text, repaired in repairs
    )


def _recover_utf8(text: str, code_page: str) -> str | None:
    """Return `text` encoded in `code_page` and decoded as UTF-8, if nine in ten of its non-ASCII bytes survive."""
    encoded = text.encode(code_page, "pass-through")
    repaired = encoded.decode(errors="ignore")
    byte_count = len(encoded.translate(None, _ASCII)) + encoded.count(b"?") - text.count("?")
    return repaired if len(repaired.encode().translate(None, _ASCII)) >= 0.9 * byte_count else None
