"""Rows in, rows out, for the evidence, the episodes and the verdicts."""

import pytest
from support.helpers import to_date
from support.rows import assert_query_rows, create_table

from hashgraph_dagster.tables.transforms import hijack_words
from hashgraph_dagster.tables.transforms.segmentation import segment_run


def make_members(*probabilities):
    return [{"day": to_date(1), "post_id": post_id, "probability": value} for post_id, value in probabilities]


def find_words(con, group_texts, usual_texts=(), author_name="someone"):
    """Return the telling words of one episode of `#topic` by side, in rank order."""
    posts = [("group", text) for text in group_texts] + [("usual", text) for text in usual_texts]
    rows = [(rank, str(rank), *post) for rank, post in enumerate(posts)]
    constants = {"hashtag": "topic", "episode_id": "e1", "author_id": "1", "author_name": author_name}
    create_table(con, "hijack_posts", "rank, post_id, side, text", rows, **constants)
    words = hijack_words.compute_rows(con).sort("is_hashtag", "rank")
    return {side: words.filter(side=side)["word"].to_list() for side in ("group", "usual")}


def test_hijack_posts_has_every_post_of_every_episode_the_clearest_first(con):
    episodes = [
        ("e1", make_members(("1", 0.7), ("2", 0.9)), make_members(("3", 0.2), ("4", 0.1))),
        ("e2", make_members(("1", 1.0)), make_members(("4", 0.0))),
    ]
    create_table(con, "cohort_episodes", "episode_id, group_posts, baseline_posts", episodes, hashtag="a")
    posts = [("1", "repost", "x"), ("2", "post", "RT @ann: x"), ("3", "quote", "ART @ann"), ("4", "post", "y")]
    create_table(con, "posts", "post_id, kind, text", [*posts, ("5", "post", "unused")], day=to_date(1))
    con.execute("create macro is_deleted(post, author, original, writer) as post = '2'")
    assert_query_rows(con, "evidence/hijack_posts", "distinct post_id", [("2",)], where="text is null")
    expected = [
        *(("e1", "group", 1, "2", True), ("e1", "group", 2, "1", True)),
        *(("e1", "usual", 1, "4", False), ("e1", "usual", 2, "3", False)),
        *(("e2", "group", 1, "1", True), ("e2", "usual", 1, "4", False)),
    ]
    assert_query_rows(con, "evidence/hijack_posts", "episode_id, side, rank, post_id, is_repost", expected)


def test_sampled_runs_limits_each_side_of_each_episode(con):
    posts = [("e1", "group", 1), ("e1", "group", 2), ("e1", "group", 3), ("e1", "usual", 1), ("e2", "group", 1)]
    create_table(con, "hijack_posts", "episode_id, side, rank", posts, text="Buy @ann #Pills")
    expected = [(*post[:2], ["buy", "#pills"]) for post in posts[1:]]
    assert_query_rows(con, "evidence/sampled_runs", "episode_id, side, runs", expected, max_posts=2)


def test_hijack_words_compares_the_sides_of_each_episode(con):
    create_table(con, "hijack_posts", "episode_id", [])
    con.execute("""
        create table stop_words as select 'en' as language, 'the' as word;
        create table segmented_runs as select '台風と地震' as run, ['台風', '地震'] as words;
        create table sampled_runs as
        select 'a' as hashtag, * from (values
            ('e1', 'group', ['the', '#a', 'town', 'coins', 'coins', '#scam']),
            ('e1', 'usual', ['#a', 'town', 'ferry']),
            ('e2', 'group', ['台風と地震'])
        ) sides(episode_id, side, runs), range(2) ranks(rank)
    """)
    expected = [
        ("e1", "group", False, "coins", 1, 0),
        ("e1", "group", True, "#scam", 1, 0),
        ("e1", "usual", False, "ferry", 0, 1),
        ("e2", "group", False, "台風", 1, 0),
        ("e2", "group", False, "地震", 1, 0),
    ]
    assert_query_rows(
        con, "evidence/hijack_words", "episode_id, side, is_hashtag, word, group_share, usual_share", expected
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ann: They would have had your free hat, but the war and the fire", "free hat war fire"),
        ("El gobierno tiene que bajar los impuestos para todos, pero nunca", "gobierno bajar impuestos"),
        ("Die Regierung hat auch nicht über Steuern gesprochen", "regierung steuern gesprochen"),
        ("Nous sommes dans la rue avec les grévistes", "rue grévistes"),
        ("Это только война, которая идёт", "война идёт"),
        ("هذا هو الرئيس الذي في القاهرة", "الرئيس القاهرة"),
        ("仮想通貨で稼ぎたい人はプロフィールから無料登録してください", "仮想通貨 稼ぎ プロフィール 無料登録"),
        ("我们都知道警察在铜锣湾向示威者发射催泪弹", "知道 警察 铜锣湾 示威者 发射 催泪弹"),
        ("รัฐบาลประกาศเคอร์ฟิวเพื่อควบคุมการระบาดสำหรับตำรวจ", "รัฐบาล ประกาศ เคอร์ฟิว ควบคุม ระบาด ตำรวจ"),
    ],
)
def test_identical_copies_give_their_content_words(con, text, expected):
    assert sorted(find_words(con, [text] * 5)["group"]) == sorted(expected.split())


def test_stop_words_of_a_language_on_one_side_only_are_not_distinctive(con):
    words = find_words(con, ["las ofertas son para ustedes"] * 3, ["this ferry was there"] * 3)
    assert words == {"group": ["ofertas"], "usual": ["ferry"]}


def test_a_handle_is_not_a_distinctive_word(con):
    words = find_words(con, ["TurfKing sells lawns @gardener #TurfKing #sale"] * 3, author_name="@TurfKing")
    assert words["group"] == ["lawns", "sells", "#sale"]


def test_no_episode_has_no_words(con):
    assert find_words(con, []) == {"group": [], "usual": []}


def test_segmentation_joins_compounds_and_names():
    assert segment_run("新型コロナウイルスのワクチン接種が2021年に") == ["新型コロナウイルス", "ワクチン接種"]
    assert segment_run("郭文贵是他的朋友") == ["郭文贵", "朋友"]


def test_hijack_accounts_are_new_or_not_for_each_episode(con):
    create_table(
        con, "cohort_episodes", "episode_id, window_start", [("e1", to_date(5)), ("e2", to_date(9))], hashtag="a"
    )
    members = [
        *(("e1", "group", "new", True), ("e1", "group", "new", False), ("e1", "group", "old", False)),
        *(("e1", "usual", "other", False), ("e2", "group", "new", False)),
    ]
    create_table(con, "hijack_posts", "episode_id, side, author_id, is_repost", members, hashtag="a")
    uses = [("a", "new", to_date(5)), ("b", "new", to_date(2)), ("a", "old", to_date(3))]
    create_table(con, "post_hashtags", "hashtag, author_id, day", uses)
    create_table(con, "posts", "author_id, day", [("new", to_date(1)), ("old", to_date(3))])
    expected = [
        ("e1", "new", 2, 1, to_date(1), to_date(5), True),
        ("e1", "old", 1, 0, to_date(3), to_date(3), False),
        ("e2", "new", 1, 0, to_date(1), to_date(5), False),
    ]
    columns = "episode_id, author_id, posts, repost_count, first_day, first_day_here, newcomer"
    assert_query_rows(con, "evidence/hijack_accounts", columns, expected)


def create_episode(con, kind, q_value, daily_posts, texts, newcomers, words=()):
    """Create one episode from day 2 on. A text that starts with `RT` is a repost."""
    window = {"window_start": to_date(2), "window_end": to_date(1 + len(daily_posts))}
    create_table(con, "cohort_episodes", "episode_id, kind, q_value", [("e1", kind, q_value)], hashtag="a", **window)
    counts = [(to_date(number), posts) for number, posts in enumerate([99, *daily_posts, 99], start=1)]
    create_table(con, "hashtag_counts", "day, posts", counts, hashtag="a")
    posts = [("group", text, text.startswith("RT")) for text in texts] + [("usual", "RT earlier", True)]
    create_table(con, "hijack_posts", "side, text, is_repost", posts, episode_id="e1")
    create_table(con, "hijack_accounts", "newcomer", [(is_new,) for is_new in newcomers], episode_id="e1")
    rows = [(rank, side, word, share, share) for rank, (side, word, share) in enumerate(words, start=1)]
    create_table(
        con, "hijack_words", "rank, side, word, group_share, usual_share", rows, episode_id="e1", is_hashtag=False
    )


WORDS = [("group", "coins", 0.9), ("group", "profit", 0.5), ("group", "rare", 0.05), ("usual", "ferry", 0.4)]


@pytest.mark.parametrize(
    ("episode", "reason"),
    [
        (
            ("takeover", 0.01, [1000, 20], ["x", "y", "RT z"], [True, False], WORDS),
            "From 2021-03-02 to 2021-03-03, about 3 of its 1,020 posts differed from its earlier ones and came from "
            "2 accounts (1 new to it), including 1 repost, with the words coins, profit rather than its usual ferry.",
        ),
        (
            ("takeover", 0.1, [2], ["RT x", "RT y"], [False, False], WORDS[3:]),
            "On 2021-03-02, all or nearly all of its 2 posts differed from its earlier ones and came from 2 accounts "
            "(none new to it), all as reposts; the evidence is too weak to call it a takeover.",
        ),
        (
            ("flood", 0.01, [9], ["x https://t.co/1", "@ann x"], [True], [WORDS[0], WORDS[3]]),
            "On 2021-03-02, 2 of its 9 posts came from 1 account (new to it), repeating 1 text, with the word coins.",
        ),
        (
            ("flood", 0.01, [4], ["x", "x", "RT y", "RT y"], [True, True]),
            "On 2021-03-02, all of its 4 posts came from 2 accounts (all new to it), including 2 reposts, "
            "repeating 2 texts.",
        ),
        (
            ("flood", 0.5, [1], ["x"], [False]),
            "On 2021-03-02, its only post came from 1 account (not new to it); "
            "the evidence is too weak to call it a flood.",
        ),
    ],
)
def test_hijack_episodes_reason(con, episode, reason):
    create_episode(con, *episode)
    assert_query_rows(con, "hijacks/hijack_episodes", "reason", [(reason,)], false_discovery_rate=0.1)


@pytest.mark.parametrize(("rate", "verdict"), [(0.1, "hijacked"), (0.05, "clean")])
def test_hijack_episodes_counts_and_verdict(con, rate, verdict):
    create_episode(con, "takeover", 0.05, [10, 20], ["w", "x", "y", "RT z"], [True, True, False])
    columns = "verdict, post_count, repost_count, account_count, newcomer_count, window_post_count"
    assert_query_rows(con, "hijacks/hijack_episodes", columns, [(verdict, 4, 1, 3, 2, 30)], false_discovery_rate=rate)


def test_hijack_verdicts_take_the_strongest_episode_flagged_first(con):
    create_table(con, "trending_hashtags", "hashtag", [("a",), ("tested",), ("untested",)], trending=True)
    episodes = [
        ("a1", "a", "flood", "hijacked", 3, 0.01),
        ("a2", "a", "takeover", "hijacked", 2, 0.02),
        ("a3", "a", "takeover", "clean", 4, 0.3),
        ("s1", "small", "takeover", "clean", 1, 0.5),
    ]
    create_table(
        con, "hijack_episodes", "episode_id, hashtag, kind, verdict, score, q_value", episodes, window_end=to_date(1)
    )
    scores = [("a", 4), ("small", 1), ("tested", -2), ("small_tested", -3), ("untested", None)]
    rows = [(hashtag, "cohort", score, score and to_date(2)) for hashtag, score in scores]
    create_table(
        con,
        "hijack_scores",
        "hashtag, method, score, window_end",
        [*rows, ("untested", "nmf_hotelling", 9, to_date(3))],
    )
    expected = [
        ("a", "a1", "flood", "hijacked", 3, 0.01, to_date(1), True),
        ("small", "s1", "takeover", "clean", 1, 0.5, to_date(1), None),
        ("tested", None, None, "clean", -2, 1, to_date(2), True),
        ("untested", None, None, "too_little_data", None, None, None, True),
    ]
    columns = "hashtag, episode_id, kind, verdict, score, q_value, window_end, trending"
    assert_query_rows(con, "hijacks/hijack_verdicts", columns, expected)


def test_hijack_days_count_a_post_of_two_episodes_once(con):
    window = {"window_start": to_date(2), "window_end": to_date(2)}
    create_table(con, "hijack_verdicts", "hashtag, score", [("a", 1), ("untested", None)], **window)
    episodes = [("e1", "hijacked", 1, to_date(2)), ("e2", "clean", 2, to_date(3))]
    create_table(con, "hijack_episodes", "episode_id, verdict, score, window_end", episodes, hashtag="a", **window)
    posts = [
        ("group", to_date(2), "1"),
        ("group", to_date(2), "1"),
        ("group", to_date(3), "2"),
        ("usual", to_date(1), "3"),
    ]
    create_table(con, "hijack_posts", "side, day, post_id", posts, hashtag="a")
    counts = [(hashtag, to_date(number)) for hashtag in ("a", "untested") for number in (1, 2, 3)]
    create_table(con, "hashtag_counts", "hashtag, day", counts, posts=4)
    expected = [
        ("a", to_date(1), 0, False, None),
        ("a", to_date(2), 0.25, True, "e1"),
        ("a", to_date(3), 0.25, False, "e2"),
    ]
    assert_query_rows(con, "hijacks/hijack_days", "hashtag, day, foreign_share, in_window, episode_id", expected)


def test_hijacks_lists_episodes_and_with_all_the_hashtags_without_any(con):
    create_table(con, "hashtags", "hashtag, spelling", [("a", "A"), ("b", "B")])
    episodes = [("e1", "hijacked"), ("e2", "hijacked"), ("e3", "clean")]
    create_table(con, "hijack_episodes", "episode_id, verdict", episodes, hashtag="a")
    create_table(
        con, "hijack_verdicts", "hashtag, episode_id, verdict", [("a", "e1", "hijacked"), ("b", None, "clean")]
    )
    flagged = [("A", "e1"), ("A", "e2")]
    assert_query_rows(con, "queries/hijacks", "hashtag, episode_id", flagged, include_all=False)
    assert_query_rows(
        con, "queries/hijacks", "hashtag, episode_id", [*flagged, ("A", "e3"), ("B", None)], include_all=True
    )


def test_episode_days_follow_the_selected_episode(con):
    create_table(con, "hashtag_counts", "day", [(to_date(1),), (to_date(2),)], hashtag="a", posts=4)
    create_table(con, "hijack_days", "day", [])
    create_table(
        con,
        "hijack_scores",
        "hashtag, method, score, window_start, window_end",
        [("a", "cohort", 1, to_date(1), to_date(1))],
    )
    create_table(con, "hijack_episodes", "episode_id, window_start, window_end", [("e1", to_date(2), to_date(2))])
    create_table(con, "hijack_posts", "episode_id, day", [("e1", to_date(2)), ("e2", to_date(1))], side="group")
    for episode_id, expected in (("e1", [(False, 0), (True, 1)]), (None, [(True, 0), (False, 0)])):
        assert_query_rows(
            con, "queries/episode_days", "in_window, group_post_count", expected, key="a", episode_id=episode_id
        )
