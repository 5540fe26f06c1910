"""The stop words of 58 languages, from Stopwords ISO."""

from functools import cache

import stopwordsiso

from hashgraph_dagster.hashtags import fold_text

# Some of its lists were made by frequency, and include words that name a subject.
CONTENT_WORDS = {
    "de": "mensch menschen recht",
    "en": """ad ai bill billion buy case cases cause click computer copy cry dc eu fact facts fire fix free goods group
        groups help hk home index information interest invention join keys low man member members men microsoft mill
        million mine move mp mug novel nz open order orders pm problem problems proud research results ring room rooms
        shell site state states stop system test text tip trillion tv uk un value web website wells work working world
        young""",
    "es": "acuerdo cuenta empleo estado estados pais poder trabajar trabajo valor verdad",
    "fr": "droite état",
    "it": "comprare consiglio futuro gruppo lavoro miliardi milioni stato vita",
    "pt": "apoio conselho direita estado poder povo sistema trabalhar trabalho valor verdade viagem",
    "ru": """вода война голос город деньги дом дорога жена женщина жизнь земля книга мать машина мир москва народ отец
        правда работа ребенок россия русский сила советский страна улица""",
}
# Shorthand of posts, which the English list lacks.
EXTRA_ENGLISH_WORDS = "amp pls plz rt ur"


@cache
def load_stop_words() -> dict[str, set[str]]:
    """Return the folded stop words by ISO 639-1 language code."""
    by_language = {
        language: set(map(fold_text, stopwordsiso.stopwords(language))) - set(CONTENT_WORDS.get(language, "").split())
        for language in stopwordsiso.langs()
    }
    by_language["en"].update(EXTRA_ENGLISH_WORDS.split())
    return by_language
