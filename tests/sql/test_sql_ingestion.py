"""Rows in, rows out, for the SQL that reads input."""

import json
from datetime import datetime

import pyarrow as pa
import pytest
from support.rows import assert_query_rows

from hashgraph_dagster.database import execute_sql, load_sql
from hashgraph_dagster.ingestion.readers import selects
from hashgraph_dagster.ingestion.readers.formats import OPTIONAL_FIELDS, Nested, flat, nested
from hashgraph_dagster.ingestion.readers.formats.nested import TWITTER_V1, TWITTER_V2


@pytest.fixture
def con(con):
    return con.execute(load_sql("ingestion/macros"))


def create_entries(con, format, records):
    """A flat format's records use the names that its files have."""
    lines = [json.dumps(record) for record in records]
    location = {
        "file": [0] * len(lines),
        "line": range(1, len(lines) + 1),
        "problem": pa.nulls(len(lines), pa.string()),
    }
    con.register("chunk", pa.table({**location, "json": lines}))
    keys = {key for record in records for key in record}
    select = (
        selects.select_nested_entries(format)
        if isinstance(format, Nested)
        else selects.select_flat_json_entries(format, keys, ())
    )
    con.execute(f"create table entries as {select}")


def test_macros(con):
    ids = ["12", " 12 ", '="12"', "'12", "12.0", "1.24586E+18", "1,2E+18", "1e+18", "NA", "", "a.0b"]
    [(found,)] = con.execute("select list_transform(?, lambda id: clean_id(id))", [ids]).fetchall()
    assert found == ["12"] * 5 + [None] * 5 + ["a.0b"]
    others = "select unescape_html('&lt;3 &amp;gt; &quot;'), get_last_number('tag:a,2005:12'), is_post_id('0')"
    assert con.execute(others).fetchall() == [('<3 &gt; "', "12", False)]


def test_plain(con):
    create_entries(con, flat.PLAIN, [{"User": "ann"}, {"user": "{'name': 'Bob', 'id': 7}"}, {"user": {"id": 8}}])
    assert_query_rows(con, "formats/plain", "author_id", [("ann",), ("7",), (None,)])


def test_a_time_is_in_utc_if_its_column_says_so(con):
    create_entries(con, flat.PLAIN, [{"Datetime (UTC)": "10:00"}, {"created_at": "11:00", "created_utc": "10:00"}])
    assert_query_rows(con, "formats/plain", "created_at, in_utc", [("10:00", True), ("11:00", False)])


def make_v1(number, text, *hashtags, **more):
    user = {"id_str": f"u{number}", "screen_name": f"name{number}"}
    entities = {"hashtags": [{"text": tag} for tag in hashtags]}
    return {"id": 1.5, "id_str": str(number), "user": user, "text": text, "entities": entities, **more}


def test_twitter_v1(con):
    long = make_v1(9, "cut…", extended_tweet={"full_text": "whole #a", "entities": {"hashtags": [{"text": "a"}]}})
    create_entries(con, TWITTER_V1, [
        long,
        make_v1(1, "RT @name9: cu…", retweeted_status=long),
        make_v1(2, "mine #b", "b", quoted_status=long, is_quote_status=True),
        {"id": 3, "user": {"id": 4}, "full_text": "no mark-up", "in_reply_to_status_id_str": "2"},
        {"delete": {"status": {"id_str": "2"}}},
    ])  # fmt: skip
    assert_query_rows(con, "formats/twitter_v1",
    "id, author_id, text, marked_hashtags, repost_of_id, reply_to_id, notice", [
        ("9", "u9", "whole #a", ["a"], None, None, False),
        ("1", "u1", "whole #a", ["a"], "9", None, False),
        ("2", "u2", "mine #b", ["b"], None, None, False),
        ("3", "4", "no mark-up", None, None, "2", False),
        (None, None, None, None, None, None, True),
    ])  # fmt: skip


def test_twitter_v2(con):
    original = {"id": "9", "author_id": "u9", "text": "whole #a", "entities": {"hashtags": [{"tag": "a"}]}}
    link = {"type": "retweeted", "id": "9"}
    create_entries(con, TWITTER_V2, [
        {"id": "1", "text": "RT cu…", "author": {"id": "u1", "username": "one"},
         "referenced_tweets": [link | original]},
        {"id": "2", "text": "mine", "referenced_tweets": [original | {"type": "quoted"}]},
        {"id": "3", "text": "cut…", "entities": {"hashtags": []}, "note_tweet": {"text": "long #n"}},
        {"data": [{"id": "4", "author_id": "u4", "text": "RT cu…", "referenced_tweets": [link]},
                  {"id": "5", "text": "x"}],
         "includes": {"tweets": [original], "users": [{"id": "u4", "username": "four"}]}},
        {"data": {"id": "6", "text": "RT lost…", "referenced_tweets": [link]}},
        {"meta": {"result_count": 0}},
        {"data": [], "meta": {"result_count": 0}},
    ])  # fmt: skip
    columns = "source_location.line, id, author_name, text, marked_hashtags, repost_of_author_id, notice"
    assert_query_rows(con, "formats/twitter_v2", columns, [
        (1, "1", "one", "whole #a", ["a"], "u9", False),
        (2, "2", None, "mine", None, None, False),
        (3, "3", None, "long #n", None, None, False),
        (4, "4", "four", "whole #a", ["a"], "u9", False),
        (4, "5", None, "x", None, None, False),
        (5, "6", None, "RT lost…", None, None, False),
        (6, None, None, None, None, None, True),
        (7, None, None, None, None, None, True),
    ], **TWITTER_V2.parameters)  # fmt: skip


def make_hashtags(*tags):
    return {"hashtags": [{"text": tag} for tag in tags]}


@pytest.mark.parametrize(
    ("format", "notice", "expected"),
    [
        (TWITTER_V1, {"delete": {"status": {"id": 1.5, "id_str": "2"}}}, "post 2"),
        (TWITTER_V1, {"delete": {"status": {"id": 1371400000000000001}}}, "post 1371400000000000001"),
        (TWITTER_V1, {"delete": {"favorite": {"tweet_id_str": "2"}}}, None),
        (TWITTER_V2, {"data": {"delete": {"tweet": {"id": "2"}, "event_at": "then"}}}, "post 2"),
        (TWITTER_V2, {"data": {"user_delete": {"user": {"id": "7"}, "event_at": "then"}}}, "account 7"),
        (TWITTER_V2, {"data": {"withheld": {"tweet": {"id": "2"}, "event_at": "then"}}}, None),
        (nested.GNIP, {"verb": "delete", "object": {"id": "tag:x:2"}}, "post 2"),
        (nested.PERSONAL_ARCHIVE, {"tweet": {"id_str": "2", "deleted_at": "then"}}, "post 2"),
        (nested.BLUESKY_JETSTREAM, {"did": "did:a", "kind": "commit", "commit": {
            "operation": "delete", "collection": "app.bsky.feed.post", "rkey": "k"
        }}, "post at://did:a/app.bsky.feed.post/k"),
        (nested.BLUESKY_JETSTREAM, {"did": "did:a", "kind": "commit", "commit": {
            "operation": "delete", "collection": "app.bsky.feed.like", "rkey": "k"
        }}, None),
        (nested.BLUESKY_JETSTREAM, {"did": "did:a", "type": "com", "commit": {
            "type": "d", "collection": "app.bsky.feed.post", "rkey": "k"
        }}, "post at://did:a/app.bsky.feed.post/k"),
        (nested.BLUESKY_JETSTREAM, {"did": "did:a", "kind": "account", "account": {"status": "deleted"}},
         "account did:a"),
        (nested.BLUESKY_JETSTREAM, {"did": "did:a", "kind": "account", "account": {"status": "deactivated"}}, None),
        (nested.BLUESKY_JETSTREAM, {"payload": {"$type": "#account", "did": "did:a", "account": {"status": "deleted"}}},
         "account did:a"),
        (nested.BLUESKY_JETSTREAM, {"payload": {
            "$type": "#commit", "did": "did:a", "operation": "delete", "collection": "app.bsky.feed.post", "rkey": "k"
        }}, "post at://did:a/app.bsky.feed.post/k"),
        (nested.MASTODON, {"event": "delete", "payload": "7", "uri": "https://a.org/7"}, "post https://a.org/7"),
    ],
)  # fmt: skip
def test_deletion_notice_subjects(con, format, notice, expected):
    create_entries(con, format, [notice])
    records = f"select notice, deletes from ({selects.select_records(format, 'from main.entries')})"
    parameters = {"max_text_bytes": 9, "undecodable": "?", **format.parameters}
    assert execute_sql(con, records, parameters).fetchall() == [(True, expected)]


def test_gnip(con):
    long = {
        "id": "tag:search.twitter.com,2005:9", "verb": "post", "actor": {"id": "id:twitter.com:90"}, "body": "cut…",
        "long_object": {"body": "whole #a", "twitter_entities": make_hashtags("a")},
    }  # fmt: skip
    create_entries(con, nested.GNIP, [
        long,
        {"id": "tag:x:1", "verb": "share", "body": "RT cu…", "twitter_entities": make_hashtags(), "object": long},
        {"id": "tag:x:2", "verb": "post", "body": "mine", "twitter_quoted_status": long, "object": {"id": "object:x:2"},
         "inReplyTo": {"link": "http://twitter.com/a/statuses/9"}},
        {"verb": "delete", "object": {"id": "tag:x:2"}},
        {"info": {"message": "Replay Request Completed"}},
    ])  # fmt: skip
    assert_query_rows(con, "formats/gnip",
    "id, text, marked_hashtags, repost_of_id, repost_of_author_id, reply_to_id, notice", [
        ("9", "whole #a", ["a"], None, None, None, False),
        ("1", "whole #a", ["a"], "9", "90", None, False),
        ("2", "mine", None, None, None, "9", False),
        *[(None, None, None, None, None, None, True)] * 2,
    ])  # fmt: skip


def test_personal_archive(con):
    tweet = {"id_str": "1", "full_text": "#a", "entities": make_hashtags("a")}
    create_entries(con, nested.PERSONAL_ARCHIVE, [{"tweet": tweet}, tweet, {"tweet": tweet | {"deleted_at": "then"}}])
    expected = [("1", "#a", ["a"], True, deleted) for deleted in (False, False, True)]
    assert_query_rows(
        con, "formats/personal_archive", "id, text, marked_hashtags, author_id = owner_placeholder(), notice", expected
    )


def test_snscrape(con):
    old = {"id": 1454247176964608011, "content": "old", "user": {"id": 5}}
    create_entries(con, nested.SNSCRAPE, [
        old, {"id": 2, "rawContent": "RT ol…", "retweetedTweet": old},
        {"id": 3, "rawContent": "mine", "quotedTweet": old}
    ])  # fmt: skip
    assert_query_rows(con, "formats/snscrape", "id, text, repost_of_author_id, quoted_id is not null", [
        ("1454247176964608011", "old", None, False), ("2", "old", "5", False), ("3", "mine", None, True)
    ])  # fmt: skip


def test_zeeschuimer(con):
    long = {
        "legacy": {"id_str": "9", "user_id_str": "90", "full_text": "cut…", "entities": make_hashtags()},
        "note_tweet": {"note_tweet_results": {"result": {"text": "whole #a", "entity_set": make_hashtags("a")}}},
        "core": {"user_results": {"result": {"legacy": {"screen_name": "nine"}}}},
    }
    repost = {"legacy": {"id_str": "1", "full_text": "RT cu…", "retweeted_status_result": {"result": {"tweet": long}}}}
    create_entries(con, nested.ZEESCHUIMER, [{"id": 1, "data": data} for data in (long, {"tweet": long}, repost)])
    assert_query_rows(con, "formats/zeeschuimer", "id, author_name, text, marked_hashtags, repost_of_author_id", [
        *[("9", "nine", "whole #a", ["a"], None)] * 2, ("1", None, "whole #a", ["a"], "90")
    ])  # fmt: skip


def test_bluesky_jetstream(con):
    def make_event(operation="create", collection="app.bsky.feed.post", **record):
        commit = {"operation": operation, "collection": collection, "rkey": "k", "record": record}
        return {"did": "did:a", "kind": "commit", "time_us": 1615817105000000, "commit": commit}

    facets = [{"features": [{"uri": "https://a.org"}]}, {"features": [{"tag": "a"}, {"tag": "$ACME"}]}]
    create_entries(con, nested.BLUESKY_JETSTREAM, [
        make_event(createdAt="2021-03-15T15:05:00+01:00", facets=facets, tags=["b"]),
        make_event(createdAt="2099-01-01T00:00:00Z", embed={"record": {"uri": "at://did:b/app.bsky.feed.post/q"}}),
        make_event(createdAt="soon"),
        make_event(collection="app.bsky.feed.repost"), make_event("delete"), {"did": "did:a", "kind": "identity"},
    ])  # fmt: skip
    uri = "at://did:a/app.bsky.feed.post/k"
    assert_query_rows(con, "formats/bluesky_jetstream", "id, created_at, marked_hashtags, is_quote", [
        (uri, "1615817100000000", ["a", "b"], None), (uri, "1615817105000000", None, True),
        (uri, "1615817105000000", None, None),
    ], where="not notice")  # fmt: skip


def test_mastodon(con):
    ann = {"id": "1", "acct": "ann", "url": "https://a.org/@ann"}
    bob = {"id": "2", "acct": "bob@b.org", "url": "https://b.org/@bob"}
    toot = {"uri": "u1", "account": ann, "content": "<p>a<br>b</p><p>#<span>Up</span></p>", "tags": [{"name": "up"}]}
    reply = {"account": bob, "mentions": [ann], "in_reply_to_id": "7", "in_reply_to_account_id": "1"}
    create_entries(con, nested.MASTODON, [
        toot,
        {"uri": "u2", "account": bob, "content": "", "tags": [], "reblog": toot},
        {"uri": "u3", "created_at": "2024-01-01", **reply},
        {"uri": "u5", "created_at": "2026-01-01", **reply},
        {"id": "9", "uri": "a.org/ap/users/1/statuses/9", **reply, "account": ann},
        {"uri": "u4", "account": ann, "mentions": [bob], "in_reply_to_id": "8", "in_reply_to_account_id": "2"},
    ])  # fmt: skip
    assert_query_rows(con, "formats/mastodon",
    "id, author_name, text, marked_hashtags, repost_of_id, is_reply, reply_to_id", [
        ("u1", "ann@a.org", "a\nb\n\n#Up", ["Up"], None, False, None),
        ("u2", "bob@b.org", "a\nb\n\n#Up", ["Up"], "u1", False, None),
        ("u3", "bob@b.org", None, None, None, True, "https://a.org/users/ann/statuses/7"),
        ("u4", "ann@a.org", None, None, None, True, None),
        ("u5", "bob@b.org", None, None, None, True, None),
        ("a.org/ap/users/1/statuses/9", "ann@a.org", None, None, None, True, "a.org/ap/users/1/statuses/7"),
    ], **nested.MASTODON.parameters)  # fmt: skip


def test_mastodon_hashtags_are_spelled_as_written_and_private_mentions_are_no_posts(con):
    links = "".join(f'<a href="/tags/x">#<span>{tag}</span></a>' for tag in ("Łódź", "Größe", "ガス", "カス"))
    tags = [{"name": name} for name in ("lodz", "große", "カス", "ガス", "café", "unwritten")]
    create_entries(con, nested.MASTODON, [
        {"content": f"<p>{links}<a>#Café</a></p>", "tags": tags, "visibility": "public"},
        {"content": "<ul><li>it&apos;s</li><li>a&nbsp;b</li></ul>", "visibility": "direct"},
    ])  # fmt: skip
    assert_query_rows(con, "formats/mastodon", "marked_hashtags, text, coalesce(restricted, false)", [
        (["Łódź", "Größe", "カス", "ガス", "Café", "unwritten"], "#Łódź#Größe#ガス#カス#Café", False),
        (None, "it's\na b\n", True),
    ], **nested.MASTODON.parameters)  # fmt: skip


def test_bluesky_api(con):
    view = {"uri": "at://did:a/app.bsky.feed.post/k", "record": {"text": "x"}, "indexedAt": "2024-01-01T00:00:00Z"}
    reason = {"by": {"did": "did:b"}, "indexedAt": "later"}
    create_entries(con, nested.BLUESKY_API, [{"post": view, "reason": {}}, {"post": view, "reason": reason}])
    assert_query_rows(con, "formats/bluesky_api", "id, author_id, created_at, repost_of_id", [
        (view["uri"], "did:a", "1704067200000000", None), (None, "did:b", "later", view["uri"])
    ])  # fmt: skip


def test_activitypub(con):
    note = {"id": "n", "url": "https://a.org/@ann/1", "cc": ["as:Public"]}
    create_entries(con, nested.ACTIVITYPUB, [
        {"type": "Create", "actor": "https://a.org/ap/users/7", "object": note},
        {"type": "Delete", "actor": "https://a.org/users/bob", "object": {"id": "m"}},
    ])  # fmt: skip
    assert_query_rows(con, "formats/activitypub", "author_id, author_name, restricted, deleted_id", [
        ("https://a.org/@ann", "ann@a.org", False, None), ("https://a.org/@bob", "bob@a.org", False, "m")
    ])  # fmt: skip


def test_tiktok(con):
    items = [{"author": {"id": "1", "uniqueId": "ann"}}, {"data": {"author": "bob", "authorId": "2"}}]
    create_entries(con, nested.TIKTOK, items)
    assert_query_rows(con, "formats/tiktok", "author_id, author_name", [("1", "ann"), ("2", "bob")])


def test_instagram(con):
    caption = {"edges": [{"node": {"text": "sun#sea#sand https://example.org/#top"}}]}
    create_entries(con, nested.INSTAGRAM, [
        {"id": "1_8", "user": {"pk": 8, "is_private": True}, "caption": None},
        {"data": {"id": "2", "owner": {"id": "9"}, "edge_media_to_caption": caption}},
    ])  # fmt: skip
    assert_query_rows(con, "formats/instagram", "id, author_id, marked_hashtags, restricted", [
        ("1", "8", [], True), ("2", "9", ["sea", "sand"], None)
    ])  # fmt: skip


def test_apify(con):
    original = {"id": "9", "text": "cut…", "fullText": "cut no more"}
    create_entries(con, nested.APIFY, [{"type": "tweet", "text": "RT cu…", "retweet": original}, {"noResults": True}])
    assert_query_rows(con, "formats/apify", "text, repost_of_id, notice", [
        ("cut no more", "9", False), (None, None, True)
    ])  # fmt: skip


def test_nodexl(con):
    edge = {"Relationship": "Retweet", "Imported ID": "1.2E+18", "Twitter Page for Tweet": "a.org/status/12"}
    create_entries(con, flat.NODEXL, [edge, {"Relationship": "Followed"}])
    assert_query_rows(con, "formats/nodexl", "id, is_repost, notice", [("12", True, False), (None, False, True)])


def test_personal_archive_csv(con):
    create_entries(con, flat.PERSONAL_ARCHIVE_CSV, [{"tweet_id": "1"}, {"tweet_id": "2", "user": "ann"}])
    assert_query_rows(con, "formats/personal_archive_csv", "id", [("1",)], where="author_id = owner_placeholder()")


def test_twarc_csv(con):
    cells = ['[{"start": 3, "tag": "a"}]', '["#a"]', ""]
    create_entries(con, flat.TWARC_CSV, [{"text": "x\\n#a", "entities.hashtags": cell} for cell in cells])
    assert_query_rows(
        con, "formats/twarc_csv", "text, marked_hashtags", [("x\n#a", ["a"]), ("x\n#a", ["#a"]), ("x\n#a", None)]
    )


def test_twint(con):
    id = str((1615817100000 - 1288834974657 << 22) + 1)
    row = {"id": id, "conversation_id": id, "date": "2021-03-15", "time": "10:05:00", "timezone": "-0500"}
    create_entries(con, flat.TWINT, [
        row,
        row | {"id": "1.37E+18", "conversation_id": "1.37E+18", "link": f"https://twitter.com/a/status/{id}"},
        row | {"id": "20", "date": "2006-03-21", "timezone": "-500"},
    ])  # fmt: skip
    assert_query_rows(con, "formats/twint", "id, created_at, is_reply", [
        (id, "1615817100", False), (id, "1615817100", None), ("20", "2006-03-21 10:05:00 -0500", True)
    ])  # fmt: skip


def test_rtweet(con):
    row = {"status_id": "x1", "user_id": "x2", "text": "cut…", "retweet_text": "NA"}
    create_entries(con, flat.RTWEET, [row, row | {"retweet_text": "whole", "retweet_status_id": "x9"}])
    expected = [("1", "2", "cut…", None), ("1", "2", "whole", "9")]
    assert_query_rows(con, "formats/rtweet", "id, author_id, text, repost_of_id", expected)


def test_tags_sheet(con):
    rounded = {"id_str": "1.2E+18", "status_url": "http://twitter.com/a/statuses/12", "entities_str": "NA"}
    create_entries(con, flat.TAGS_SHEET, [{"id_str": "1", "entities_str": json.dumps(make_hashtags("a"))}, rounded])
    assert_query_rows(con, "formats/tags_sheet", "id, marked_hashtags", [("1", ["a"]), ("12", None)])


def test_twitwi(con):
    create_entries(con, flat.TWITWI, [
        {"text": "RT @ann: whole", "retweeted_id": "9"},
        {"text": "« Lui: non » #a « ann: her\n#b — https://twitter.com/ann/status/9 » #c", "quoted_user": "Ann"},
        {"text": "« Lui: non » #a"},
    ])  # fmt: skip
    assert_query_rows(con, "formats/twitwi", "text", [("whole",), ("« Lui: non » #a #c",), ("« Lui: non » #a",)])


def test_fivethirtyeight(con):
    create_entries(con, flat.FIVETHIRTYEIGHT, [{"author": "ANN", "post_type": "RETWEET"}])
    assert_query_rows(con, "formats/fivethirtyeight", "author_name, is_repost, is_quote", [("ANN", True, False)])


AFTERNOON = datetime(2021, 3, 15, 14, 5)
ZONED = [
    "2021-03-15T14:05:00Z", "2021-03-15T14:05:00.000Z", "2021-03-15 14:05:00+00:00", "2021-03-15T09:05:00-05:00",
    "2021-03-15T19:35+0530", "2021-03-15 15:05:00+01", "2021-03-15 14:05:00 UTC", "2021-03-15t14:05:00z",
    "Mon Mar 15 14:05:00 +0000 2021", "Mon Mar 15 07:05:00 PDT 2021", "Mon, 15 Mar 2021 14:05:00 GMT",
    "Mon Mar 15 2021 15:05:00 GMT+0100 (Central European Time)", "20210315T140500Z", "Mar 15, 2021 · 2:05 PM UTC",
    "1615817100", "1615817100.0", "1615817100000", "1615817100000000", "1615817100000000000",
]  # fmt: skip
LOCAL = [
    "2021-03-15 14:05", " 2021-03-15T14:05:00 ", "2021/3/15 14:05", "15.03.2021 14:05", "15.3.21 14:05:00",
    "15 March 2021 14:05", "March 15th, 2021 at 2:05pm", "15-Mar-21 2:05\u202fp.m.", "Monday, March 15, 2021 02:05 PM",
    "2:05 PM - 15 Mar 2021", "20210315140500", "44270.586805556", "44270,586805556",
]  # fmt: skip
NO_TIMES = ["yesterday", "2021-02-30 10:00", "2021-03-15 25:00", "2021-03-15 10:00 IST", "7", "1" * 40]


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (ZONED, (AFTERNOON, AFTERNOON, True)),
        (LOCAL, (AFTERNOON, AFTERNOON, False)),
        (["15/03/2021 14:05", "15-3-21 14:05"], (AFTERNOON, None, False)),
        (["3/15/21 2:05 PM"], (None, AFTERNOON, False)),
        (["03/04/2021 12:00 AM", "03/04/2021"], (datetime(2021, 4, 3), datetime(2021, 3, 4), False)),
        (["3 Sept 2021", "03.09.2021", "20210903"], (datetime(2021, 9, 3), datetime(2021, 9, 3), False)),
    ],
)
def test_times(con, spellings, expected):
    con.register(
        "format_rows", pa.table({"created_at": spellings, "spelling": spellings, "clock": [None] * len(spellings)})
    )
    assert_query_rows(
        con, "ingestion/times", "spelling, time, time_month_first, zoned", [(text, *expected) for text in spellings]
    )


def test_invalid_times(con):
    con.register("format_rows", pa.table({"created_at": NO_TIMES, "clock": [None] * len(NO_TIMES)}))
    assert_query_rows(con, "ingestion/times", "time, time_month_first", [(None, None)] * len(NO_TIMES))


def test_a_date_column_beside_a_time_column(con):
    con.register(
        "format_rows", pa.table({"created_at": ["2021-03-15", "2021-03-15 14:05"], "clock": ["14:05", "09:00"]})
    )
    assert_query_rows(con, "ingestion/times", "time", [(AFTERNOON,)] * 2)


def test_records(con):
    optional = ", ".join(f"null::{kind} as {name}" for name, kind in OPTIONAL_FIELDS.items())
    con.execute(f"""
        create table timed_rows as
        select * exclude (line),
            {{'file': 0, 'line': line, 'problem': null::varchar, 'json': '{{}}'}} as source_location,
            time as time_month_first, true as zoned, null as time_text
        from (values
            (1, '123456789012345', 'a', 'RT @b: x', ['#One', ''], now()), (2, '12', 'a', '', null, now()),
            (3, '', '', 'x', null, now()), (4, '', 'a', null, null, now()), (5, '', 'a', 'x', null, null),
            (6, '', 'a', 'far too long', null, now()), (7, '', 'a', 'caf?', null, now()),
            (8, '', '9.06E+17', 'x', null, now())
        ) t(line, id, author_id, text, marked_hashtags, time)
        union all by name (select {optional} limit 0)
    """)
    assert_query_rows(con, "ingestion/records", "line, platform_id, kind, marked_hashtags, left(problem, 11)", [
        (1, True, "repost", ["One"], None),
        (2, False, "post", None, None),
        *((line, False, "post", None, problem) for line, problem in
          enumerate(["no author", "no text", "no time", "text longer", "bytes that ", "no author: "], 3)),
    ], max_text_bytes=10, undecodable="?")  # fmt: skip


def create_records(con):
    con.execute("""
        create table records as
        select *, null::varchar as problem, null as unparsed_json, null::varchar as reply_to_id,
            null::varchar as author_name,
            if(file = 0, owner_placeholder(), 'ann') as author_id, line::varchar as local_id, '2' as local_reply_to_id,
            null::varchar as local_deleted_id, null::double as repost_flag, 'post' as kind, true as platform_id,
            'text' as text, null::varchar[] as marked_hashtags
        from (values
            (0, 2, '1371400000000010000', '03/04/21', timestamp '2021-04-03', timestamp '2021-03-04', false),
            (0, 3, '1371400000000020000', '03/14/21', null, timestamp '2021-03-14', false),
            (1, 1, '1371400000000010000', null, timestamp '1970-01-01', timestamp '1970-01-01', false),
            (1, 2, '1371400000000010001', 'soon', null, null, false),
            (1, 3, null, null, null, null, true)
        ) t(file, line, id, time_text, time, time_month_first, notice)
    """)


def test_complete_texts(con):
    con.execute("""
        create table records as
        select *, null::varchar as problem, null::varchar[] as marked_hashtags, null::varchar as repost_of_author_id,
            timestamp '2024-01-01' + to_seconds(file) as time, owner_placeholder() as author_id
        from (values
            (0, '1', '9', 'RT cu'), (0, '2', null, 'other…'), (0, '3', null, 'cut…'), (1, '9', null, 'cut off')
        ) t(file, id, repost_of_id, text)
    """)
    con.execute(load_sql("ingestion/complete_texts"), {"supplement_files": [1]}).fetchall()
    assert con.sql("select id from records where text = 'cut off' order by id").fetchall() == [("1",), ("3",), ("9",)]


def test_text_samples(con):
    con.execute("""
        create table records as
        select *, false as notice, null as problem, null::varchar[] as marked_hashtags, null as time
        from (values (0, 1, '#a'), (0, 2, '#a#b'), (0, 3, 'a.org/#b'), (0, 4, 'none')) t(file, line, text)
        union all select 1, range, '#a', false, null, null, null from range(10000)
    """)
    assert_query_rows(con, "ingestion/text_samples", "len(texts), tagged_count, missed_count", [(3, 1, 1)], "file = 0")
    assert_query_rows(con, "ingestion/text_samples", "len(texts) between 150 and 250", [(True,)], "file = 1")


def test_file_statistics(con):
    create_records(con)
    expected = [
        (0, None, "03/14/21", "line 2 has the date 03/04/21", True, 1371400000000010000, False, 2, 2, 2),
        (1, None, None, None, False, None, False, 2, 2, 2),
    ]
    assert_query_rows(con, "ingestion/file_statistics", "*", expected)


def test_classified_records_and_record_counts(con):
    create_records(con)
    con.execute("""
        alter table records add column restricted boolean default false;
        alter table records add column deletes varchar;
        create table files as select *, now() as read_at, '7' as owner_id, 'me' as owner_name, false as restricted,
            false as supplement, false as ids_shared, false as repost_flags_valid, false as closed_topics
        from (values (0, 'r0', true, true), (1, 'r1', false, false)) t(file, record_id, month_first, ids_rounded)""")
    assert_query_rows(con, "ingestion/classified_records",
    "record_id, id is null, outcome, time::date::varchar, reason",
    [
        ("r0", True, "post", "2021-03-04", None),
        ("r0", True, "post", "2021-03-14", None),
        ("r1", False, "rejected", "1970-01-01", "implausible time: 1970-01-01 00:00:00"),
        ("r1", False, "rejected", None, "unreadable time: soon"),
        ("r1", True, "notice", None, None),
    ])  # fmt: skip
    assert_query_rows(con, "ingestion/classified_records", "distinct record_id, author_id, author_name, reply_to_id", [
        ("r0", "7", "me", "1371400000000010000"), ("r1", "ann", None, "1371400000000010001")
    ])  # fmt: skip
    con.execute("update files set restricted = file = 0")
    con.execute(f"create view classified_records as {load_sql('ingestion/classified_records')}")
    assert_query_rows(con, "ingestion/record_counts", "*", [
        ("r0", 0, 2, 0, 0, 2, None), ("r1", 0, 1, 2, 0, 0, "line 1: implausible time: 1970-01-01 00:00:00")
    ])  # fmt: skip
