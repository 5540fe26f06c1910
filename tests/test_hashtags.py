import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import SHARED, needs_shared

from hashgraph_dagster.hashtags import fold_text, parse_hashtag


def find_hashtags(con, text):
    return con.execute("select extract_hashtags($text)", {"text": text}).fetchall()[0][0]


@needs_shared
def test_every_case_of_twitters_conformance_suite(con):
    suite = yaml.safe_load((SHARED / "conformance" / "extract.yml").read_text(encoding="utf-8"))["tests"]
    cases = [case for section, cases in suite.items() if section.startswith("hashtags") for case in cases]
    assert len(cases) > 60
    for case in cases:
        expected = [item["hashtag"] if isinstance(item, dict) else item for item in case["expected"]]
        assert find_hashtags(con, case["text"]) == expected, case["description"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#one, (#two) and\n#3rd.", ["one", "two", "3rd"]),
        ("gate #12 and #_ and # alone", []),
        ("C# and F#sharp and fish&#chips and it&#39;s", []),
        ("#glued#together but ##doubled", ["doubled"]),
        ("https://example.org/a?b=#c example.org/#d #https://e.org #real", ["real"]),
        ("#topicpic.twitter.com/a1 #newshttp://e.org/#no #epic", ["topic", "news", "epic"]),
        ("https://example.org/x…#after", ["after"]),
        ("❤️#love 👍🏽#good #️⃣ #️⃣key", ["love", "good"]),
        ("雨です。＃天気予報 晴れ#違う", ["天気予報"]),
        ("#नमस्ते #نامه‌ها #col·legi", ["नमस्ते", "نامه‌ها", "col·legi"]),
    ],
)
def test_extraction(con, text, expected):
    assert find_hashtags(con, text) == expected


@pytest.mark.parametrize(
    ("typed", "key"),
    [("#İzmir", "izmir"), ("STRASSE", "strasse"), ("#Straße", "strasse"), ("＃ＸＹ", "xy"), ("Cafe\u0301", "café")],
)
def test_keys(typed, key):
    assert parse_hashtag(typed) == key


def test_sql_folds_as_python_does(con):
    @given(st.lists(st.text(max_size=8), max_size=20))
    def check_fold(spellings):
        [(keys,)] = con.execute(
            "select list_transform($all::varchar[], lambda s: fold(s))", {"all": spellings}
        ).fetchall()
        assert keys == [fold_text(spelling) for spelling in spellings]

    check_fold()
