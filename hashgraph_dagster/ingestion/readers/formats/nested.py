"""The JSON of platforms and scrapers. The formats are tried in the order of their declaration."""

import json
import re
from typing import Any

from hashgraph_dagster.ingestion.readers.formats import Nested, Record

TEXT = "VARCHAR"


def _declare_texts(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, TEXT)


def _has_any_key(value: Any, *names: str) -> bool:
    """Return whether `value` is an object with one of the keys `names`."""
    return isinstance(value, dict) and not value.keys().isdisjoint(names)


_V1_ENTITIES = {"hashtags": [_declare_texts("text")]}
_V1_USER_NAMES = ("id_str", "id", "screen_name")
_EDIT_IDS = {"edit_tweet_ids": [TEXT]}
_V1_BODY = {
    **_declare_texts("id_str", "id"),
    "user": _declare_texts(*_V1_USER_NAMES, "protected"),
    **_declare_texts("text", "full_text"),
    "entities": _V1_ENTITIES,
    "extended_tweet": {"full_text": TEXT, "entities": _V1_ENTITIES},
}
_V1_NOTICES = ("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "friends")
_V1_DETAILS = _declare_texts(
    "created_at", "lang", "in_reply_to_status_id_str", "in_reply_to_status_id", "is_quote_status"
)

TWITTER_V1 = Nested(
    "twitter-v1",
    lambda record: (
        (
            "created_at" in record
            and _has_any_key(record, "text", "full_text")
            and _has_any_key(record.get("user"), *_V1_USER_NAMES)
        )
        or (len(record) == 1 and isinstance(record.get("delete", record.get("limit")), dict))
    ),
    {
        **_V1_BODY,
        **_V1_DETAILS,
        **_declare_texts("event", *_V1_NOTICES),
        "retweeted_status": _V1_BODY,
        "edit_history": _EDIT_IDS,
    },
    true_fields="platform_id escaped",
)

_WEB_BODY = {
    "legacy": {**_declare_texts("id_str", "user_id_str", "full_text"), "entities": _V1_ENTITIES},
    "note_tweet": {"note_tweet_results": {"result": {"text": TEXT, "entity_set": _V1_ENTITIES}}},
}
_WEB_TWEET = {
    **_WEB_BODY,
    **_declare_texts("rest_id", "trusted_friends_info_result", "exclusivityInfo"),
    "core": {
        "user_results": {
            "result": dict.fromkeys(("core", "legacy", "privacy"), _declare_texts("screen_name", "protected"))
        }
    },
    "edit_control": {**_EDIT_IDS, "edit_control_initial": _EDIT_IDS},
    "legacy": {
        **_WEB_BODY["legacy"],
        **_V1_DETAILS,
        "retweeted_status_result": {"result": {**_WEB_BODY, "tweet": _WEB_BODY}},
    },
}
_WEB_RESULT = {**_WEB_TWEET, "tweet": _WEB_TWEET, "__typename": TEXT}


def _get_captured_item(record: Record) -> Record:
    """Zeeschuimer has a platform's item under `data`, and 4CAT has it bare."""
    return record["data"] if "source_platform" in record and isinstance(record.get("data"), dict) else record


def _is_web_result(item: Record) -> bool:
    tweet = item.get("tweet", item)
    is_removed = item.get("__typename") in ("TweetTombstone", "TweetUnavailable")
    return is_removed or (isinstance(tweet, dict) and _has_any_key(tweet.get("legacy"), "full_text"))


ZEESCHUIMER = Nested(
    "zeeschuimer",
    lambda record: _is_web_result(_get_captured_item(record)),
    {**_WEB_RESULT, "data": _WEB_RESULT},
    true_fields="platform_id escaped",
)

_TIKTOK_ITEM = {
    **_declare_texts("id", "desc", "createTime", "author", "authorId", "textLanguage"),
    "textExtra": [_declare_texts("hashtagName")],
}
TIKTOK = Nested(
    "tiktok",
    lambda record: {"id", "desc", "createTime", "author"} <= _get_captured_item(record).keys(),
    {**_TIKTOK_ITEM, "data": _TIKTOK_ITEM},
    true_fields="platform_id",
)

_INSTAGRAM_ITEM = {
    **_declare_texts("id", "pk", "taken_at", "taken_at_timestamp"),
    **dict.fromkeys(("user", "owner"), _declare_texts("id", "pk", "username", "is_private")),
    "caption": _declare_texts("text"),
    "edge_media_to_caption": {"edges": [{"node": _declare_texts("text")}]},
}
INSTAGRAM = Nested(
    "instagram",
    lambda record: (
        _has_any_key(item := _get_captured_item(record), "taken_at", "taken_at_timestamp")
        and (_has_any_key(item.get("user") or item.get("owner"), "pk", "id"))
    ),
    {**_INSTAGRAM_ITEM, "data": _INSTAGRAM_ITEM},
    true_fields="platform_id",
)

_APIFY_BODY = {
    **_declare_texts("id", "text", "fullText"),
    "author": _declare_texts("id", "userName", "protected"),
}
APIFY = Nested(
    "apify",
    lambda record: ("createdAt" in record and _has_any_key(record.get("author"), "userName")) or "noResults" in record,
    {
        **_APIFY_BODY,
        **_declare_texts("type", "createdAt", "lang", "inReplyToId", "isRetweet", "isQuote", "noResults"),
        **dict.fromkeys(("retweet", "retweeted_tweet"), _APIFY_BODY),
    },
    true_fields="platform_id escaped",
)

_V2_ENTITIES = {"hashtags": [_declare_texts("tag")]}
_V2_BODY = {
    **_declare_texts("id", "text", "author_id"),
    "entities": _V2_ENTITIES,
    # X has renamed each `tweet` in a key to `post`.
    **{name: {"text": TEXT, "entities": _V2_ENTITIES} for name in ("note_tweet", "note_post")},
}
_V2_USER = _declare_texts("id", "username", "protected")
_V2_LINKED = {**_V2_BODY, "type": TEXT}
_V2_TWEET = {
    **_V2_BODY,
    **_declare_texts("created_at", "lang"),
    "author": _V2_USER,
    **{name: [_V2_LINKED] for name in ("referenced_tweets", "referenced_posts")},
    **{name: [TEXT] for name in ("edit_history_tweet_ids", "edit_history_post_ids")},
}


def _is_v2(record: Record) -> bool:
    data = record.get("data")
    if isinstance(data, dict) and any(_has_any_key(event, "event_at") for event in data.values()):
        return True  # a compliance event
    first = data[0] if isinstance(data, list) and data else data
    if _has_any_key(first, "text"):
        return _has_any_key(first, "id") and not _has_any_key(first, "user", "username", "date")
    if _has_any_key(record.get("meta"), "result_count"):  # Accounts and lists come in pages too.
        return not data
    has_author = "author_id" in record or _has_any_key(record.get("author"), "id")
    if not (has_author and {"id", "text", "created_at"} <= record.keys()):
        return False
    v2_keys = {"public_metrics", *_V2_TWEET} - {"author"}
    # A bare post has the plain input's fields, but the API's way with ids and times.
    bare = re.fullmatch(r"\d{15,} .*\.000Z", f"{record['id']} {record['created_at']}")
    return bool(bare) or any(isinstance(record.get(key), dict | list) for key in v2_keys)


TWITTER_V2 = Nested(
    "twitter-v2",
    _is_v2,
    {
        **_V2_TWEET,
        **dict.fromkeys(("data", "meta", "errors"), "JSON"),
        "includes": {"tweets": [_V2_LINKED], "posts": [_V2_LINKED], "users": [_V2_USER]},
    },
    parameters={"tweet_shape": json.dumps(_V2_TWEET)},
    true_fields="platform_id escaped",
)

_GNIP_TEXT = {"body": TEXT, "twitter_entities": _V1_ENTITIES}
_GNIP_BODY = {"id": TEXT, "actor": _declare_texts("id", "preferredUsername"), **_GNIP_TEXT, "long_object": _GNIP_TEXT}
GNIP = Nested(
    "gnip",
    lambda record: "verb" in record and ("postedTime" in record or record["verb"] == "delete"),
    {
        **_GNIP_BODY,
        **_declare_texts("verb", "postedTime", "twitter_lang", "info"),
        "inReplyTo": _declare_texts("link"),
        "twitter_quoted_status": _declare_texts("id"),
        "object": _GNIP_BODY,
    },
    true_fields="platform_id escaped",
)

_ARCHIVED_EDIT_IDS = {"editTweetIds": [TEXT]}
_ARCHIVED = {
    **_declare_texts("id_str", "full_text", "deleted_at"),
    **_V1_DETAILS,
    "entities": _V1_ENTITIES,
    "edit_info": {
        "initial": _ARCHIVED_EDIT_IDS,
        "edit": {"initialTweetId": TEXT, "editControlInitial": _ARCHIVED_EDIT_IDS},
    },
}
PERSONAL_ARCHIVE = Nested(
    "personal-archive",
    lambda record: (
        _has_any_key(record.get("tweet"), "full_text")
        or _has_any_key(record.get("noteTweet"), "core")
        # Before 2020 the entries had no wrapper.
        or ({"id_str", "full_text", "display_text_range", "entities"} <= record.keys() and "user" not in record)
    ),
    {**_ARCHIVED, "tweet": _ARCHIVED, "noteTweet": {"createdAt": TEXT, "core": _declare_texts("text")}},
    true_fields="platform_id escaped",
)

_SNSCRAPE_BODY = {**_declare_texts("id", "rawContent", "content"), "user": _declare_texts("id", "username")}
SNSCRAPE = Nested(
    "snscrape",
    lambda record: (
        "date" in record
        and _has_any_key(record, "rawContent", "content")
        and _has_any_key(record.get("user"), "username")
    ),
    {
        **_SNSCRAPE_BODY,
        **_declare_texts("date", "lang", "inReplyToTweetId"),
        "quotedTweet": _declare_texts("id"),
        "retweetedTweet": _SNSCRAPE_BODY,
    },
    true_fields="platform_id escaped",
)

_BLUESKY_POST = {
    **_declare_texts("text", "createdAt", "created_at"),  # The Python SDK renames the keys.
    **{name: [TEXT] for name in ("langs", "tags")},
    "facets": [{"features": [_declare_texts("tag")]}],
    "reply": {"parent": _declare_texts("uri")},
    "embed": _declare_texts("record"),
}
_COMMIT = {**_declare_texts("operation", "collection", "rkey"), "record": _BLUESKY_POST}
_EVENT = {**_COMMIT, **_declare_texts("did", "time", "$type"), "account": _declare_texts("status")}
BLUESKY_JETSTREAM = Nested(
    "bluesky-jetstream",
    lambda record: (
        ("did" in record and "time_us" in record)
        or (isinstance(event := record.get("payload", record), dict) and ".jetstream." in str(event.get("$type")))
        or (record.get("$type") == "error" and "error" in record)
    ),
    {
        **_EVENT,
        **_declare_texts("kind", "type", "time_us"),
        "commit": {**_COMMIT, "type": TEXT},
        "payload": _EVENT,
    },
    true_fields="platform_id",
)

_BLUESKY_ACCOUNT = _declare_texts("did", "handle")
_INDEXED = _declare_texts("uri", "indexedAt", "indexed_at")
_POST_VIEW = {**_INDEXED, "author": _BLUESKY_ACCOUNT, "record": _BLUESKY_POST, "value": _BLUESKY_POST}


def _is_bluesky_post(view: Any) -> bool:
    return _has_any_key(view, "record", "value") and "/app.bsky.feed.post/" in str(view.get("uri"))


BLUESKY_API = Nested(
    "bluesky-api",
    lambda record: _is_bluesky_post(record.get("post", record)),
    {**_POST_VIEW, "post": _POST_VIEW, "reason": {**_INDEXED, "by": _BLUESKY_ACCOUNT}},
    true_fields="platform_id",
)

_MASTODON_BODY = {
    **_declare_texts("uri", "content", "visibility"),
    "account": _declare_texts("id", "url", "acct"),
    "tags": [_declare_texts("name")],
}
_MASTODON_STATUS = {
    **_MASTODON_BODY,
    **_declare_texts("id", "created_at", "language", "edited_at", "in_reply_to_id", "in_reply_to_account_id", "quote"),
    "mentions": [_declare_texts("id", "url", "acct")],
    "reblog": _MASTODON_BODY,
}
MASTODON = Nested(
    "mastodon",
    lambda record: (
        ("content" in record and _has_any_key(record.get("account"), "acct"))
        or ("event" in record and isinstance(record.get("stream"), list))
        or (record.get("event") in ("update", "status.update", "delete") and "payload" in record)
    ),
    {**_MASTODON_STATUS, **_declare_texts("event", "payload")},
    parameters={"status_shape": json.dumps(_MASTODON_STATUS)},
    true_fields="platform_id escaped",
)

ACTIVITYPUB = Nested(
    "activitypub",
    lambda record: {"type", "actor", "object"} <= record.keys() and isinstance(record["actor"], str),
    {
        **_declare_texts("type", "actor", "published"),
        "object": {
            **_declare_texts("id", "url", "published", "updated", "content", "inReplyTo", "to", "cc", "quote"),
            "contentMap": "JSON",
            "tag": [_declare_texts("type", "name")],
        },
    },
    true_fields="platform_id escaped",
)

NESTED = [value for value in vars().values() if isinstance(value, Nested)]
