"""Splitting scripts without spaces into words, with ICU's dictionaries."""

import re

from icu4py.breakers import WordBreaker

from hashgraph_dagster.tables.transforms.stop_words import load_stop_words

KANA = re.compile("[ぁ-ヿ]")
# Hiragana alone, and the Chinese phrases of a pronoun or a particle that ICU has as one segment, such as 他的 and 都是.
FUNCTION_WORD = re.compile("[ぁ-ゟー]+|.[的了是]|[我你他她这這那][们們个個些样樣会會就也在有]")
HAN_OR_KATAKANA_WORD = re.compile("[々ァ-ヺー㐀-鿿]+")
# NFKC decomposes the vowel AM of Thai and Lao, which the dictionaries have as one character.
DECOMPOSED_VOWELS = {"\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}


def segment_run(run: str) -> list[str]:
    """Return the words of `run`, a folded string of letters, without Japanese particles and inflections.

    ICU splits compounds and unknown names, so adjacent segments are joined again: all nouns in Japanese, and single
    characters in Chinese.
    """
    for decomposed, composed in DECOMPOSED_VOWELS.items():
        run = run.replace(decomposed, composed)
    is_japanese = bool(KANA.search(run))
    stop_words = load_stop_words()["ja" if is_japanese else "zh"]
    words: list[str] = []
    follows_noun = False
    for segment in WordBreaker(run, "en"):  # The script selects the dictionary, whatever the locale.
        is_noun = bool(HAN_OR_KATAKANA_WORD.fullmatch(segment)) and segment not in stop_words
        if is_noun and follows_noun and (is_japanese or 1 in (len(segment), len(words[-1]))):
            words[-1] += segment
        else:
            words.append(segment)
        follows_noun = is_noun
    return [word for word in words if len(word) > 1 and not word.isdigit() and not FUNCTION_WORD.fullmatch(word)]
