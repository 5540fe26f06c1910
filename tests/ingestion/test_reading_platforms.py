"""Streams, API replies and account archives that wrap their posts or spread them over several files."""

import json
from dataclasses import replace
from datetime import UTC, datetime

from support.helpers import ingest_files, write_lines
from support.input_formats import (
    Post,
    to_activity,
    to_archive_entry,
    to_bluesky_feed_item,
    to_jetstream,
    to_mastodon,
    to_v2,
    to_v2_pages,
    to_zeeschuimer,
)

POSTS = [Post(n, n, datetime(2024, 5, 20, 8, n, tzinfo=UTC), "late", ("Tram", f"line{n}")) for n in range(5)]


def get_counts(records):
    return [(r.format, r.post_count, r.notice_count, r.deletion_count, r.rejected_count) for r in records]


def test_jetstream_v2_gives_the_rows_of_v1(warehouse):
    def make_frame(kind, **payload):
        return {"$type": "message", "payload": {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", **payload}}

    event = to_jetstream(POSTS[0])
    frames = [
        make_frame("info", name="OutdatedCursor"),
        make_frame("commit", did=event["did"], time=POSTS[0].iso_time, **event["commit"]),
        make_frame("account", did="did:plc:gone", account={"active": False, "status": "deleted"}),
        {"$type": "error", "error": "ConsumerTooSlow"},
        event,
    ]
    records, rows, _ = ingest_files(warehouse, write_lines("frames", [*frames, frames[1]["payload"]]))
    assert get_counts(records) == [("bluesky-jetstream", 3, 3, 1, 0)]
    assert rows[0] == rows[1] == rows[2]


def test_bluesky_threads_records_and_posts_without_tag_facets(warehouse):
    views = [to_bluesky_feed_item(post)["post"] for post in POSTS]
    views[3]["record"] |= {"facets": [{"features": [{"uri": "https://example.org"}]}]}
    views[4]["record"] |= {"facets": [], "tags": ["extra"]}
    thread = {"post": views[1], "parent": {"post": views[0]}, "replies": [{"post": views[2]}, {"blocked": True}]}
    listed = {"uri": views[4]["uri"], "value": views[4]["record"]}
    replies = [{"thread": thread}, {"posts": [views[3]], "cursor": "1"}, {"records": [listed]}]
    records, rows, _ = ingest_files(warehouse, write_lines("replies", replies))
    assert get_counts(records) == [("bluesky-api", 5, 0, 0, 0)]
    assert [row["marked_hashtags"] for row in rows[2:]] == [["Tram", "line2"], None, ["Tram", "line4", "extra"]]


def test_mastodon_streams_and_threads(warehouse):
    statuses = list(map(to_mastodon, POSTS))
    events = [("update", json.dumps(statuses[0])), ("delete", "0"), ("delete", "99"), ("notification", "{}")]
    events.append(("status.update", "{cut"))
    paths = [
        write_lines("a", [{"stream": ["public"], "event": event, "payload": payload} for event, payload in events]),
        write_lines("b", [":)", *(f"event: {event}\ndata: {payload}\n" for event, payload in events)]),
        write_lines("c", [{"ancestors": statuses[1:2], "descendants": statuses[2:]}]),
    ]
    records, rows, rejects = ingest_files(warehouse, *paths)
    assert get_counts(records) == [*[("mastodon", 1, 3, 1, 1)] * 2, ("mastodon", 4, 0, 0, 0)]
    assert [line for line, _ in rejects] == [5, 15]
    assert {row["text"] for row in rows} == {post.text for post in POSTS}


def test_an_outbox_keeps_only_public_posts_and_names_them_as_the_api_does(warehouse):
    public, private = to_activity(POSTS[0]), to_activity(POSTS[1])
    private["object"]["to"] = [f"{private['actor']}/followers"]
    boost = public | {"type": "Announce", "object": "https://example.org/statuses/1"}
    outbox = write_lines("outbox.json", [{"orderedItems": [public, private, boost]}])
    records, rows, _ = ingest_files(warehouse, outbox, write_lines("status", [to_mastodon(POSTS[0])]))
    assert get_counts(records)[0] == ("activitypub", 1, 2, 0, 0)
    assert len({(row["id"], row["author_id"], row["text"]) for row in rows}) == 1


def test_the_v2_keys_that_x_has_renamed_give_the_same_rows(warehouse):
    [page] = to_v2_pages([POSTS[0].make_repost(8, 8), POSTS[1]])
    page["data"][1]["note_tweet"] = {"text": "the long text"}
    renamed = json.dumps(page).replace("tweet", "post").replace("reposted", "retweeted")
    _, rows, _ = ingest_files(warehouse, write_lines("pages", [page, renamed]))
    assert [row["text"] for row in rows] == [POSTS[0].text] * 2 + ["the long text"] * 2
    assert rows[::2] == rows[1::2]


def test_includes_in_a_second_file_complete_reposts_and_are_not_posts(warehouse):
    repost = POSTS[0].make_repost(8, 8)
    posts = write_lines("data_1.json", [[to_v2(repost, inline=False)]])
    includes = write_lines("users_1.json", [{"users": [], "tweets": [to_v2(POSTS[0], inline=False)]}])
    ingest_files(warehouse, posts)
    records, [row], _ = ingest_files(warehouse, includes)
    assert get_counts(records) == [("twitter-v2", 0, 1, 0, 0)]
    assert (row["id"], row["text"], row["marked_hashtags"]) == (repost.id, POSTS[0].text, ["Tram", "line0"])


def test_an_archives_notes_complete_its_long_posts(warehouse):
    thread = [replace(POSTS[0], number=n, words=f"@bob part {n}… https://t.co/x", tags=()) for n in (1, 2)]
    notes = [{"noteTweet": {"createdAt": POSTS[0].iso_time, "core": {"text": f"part {n} #end"}}} for n in (1, 2)]
    paths = write_lines("tweets.js", [list(map(to_archive_entry, thread))]), write_lines("note-tweet.js", [notes])
    _, rows, _ = ingest_files(warehouse, *paths)
    assert [(row["text"], row["marked_hashtags"]) for row in rows] == [("part 1 #end", None), ("part 2 #end", None)]


def test_web_results_in_a_graphql_reply_or_bare(warehouse):
    results = [to_zeeschuimer(post)["data"] for post in POSTS[:2]]
    items = [{"tweet_results": {"result": result}} for result in (results[0], {"__typename": "TweetTombstone"})]
    reply = {"data": {"timeline": {"instructions": [{"entries": [{"content": item} for item in items]}]}}}
    paths = write_lines("a", [reply]), write_lines("b", [results[1] | {"__import_meta": {}}])
    records, rows, _ = ingest_files(warehouse, *paths)
    assert get_counts(records) == [("zeeschuimer", 1, 1, 0, 0), ("zeeschuimer", 1, 0, 0, 0)]
    assert [row["text"] for row in rows] == [post.text for post in POSTS[:2]]
