"""The same invented posts, written as each format writes them. The reading benchmark uses these too."""

import csv
import html
import io
import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import polars as pl
import xlsxwriter

TWITTER_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657000, UTC)


@dataclass(frozen=True)
class Post:
    number: int
    account: int
    time: datetime
    words: str
    tags: tuple[str, ...] = ()
    parent: "Post | None" = None
    original: "Post | None" = None
    language: str = "en"

    @property
    def id(self):
        return str(((self.time - TWITTER_EPOCH) // timedelta(milliseconds=1) << 22) + self.number % (1 << 22) + 1)

    @property
    def author(self):
        return str(1000 + self.account)

    @property
    def handle(self):
        return f"user{self.account}"

    @property
    def text(self):
        """The text that a reader must return."""
        return (
            self.original.text if self.original else " ".join([self.words, *(f"#{tag}" for tag in self.tags)]).strip()
        )

    @property
    def escaped(self):
        return html.escape(self.text, quote=False)

    @property
    def api_text(self):
        """The text as Twitter's API returns it, with a repost truncated."""
        return f"RT @{self.original.handle}: …" if self.original else self.escaped

    @property
    def twitter_time(self):
        return f"{self.time:%a %b %d %H:%M:%S +0000 %Y}"

    @property
    def iso_time(self):
        return f"{self.time:%Y-%m-%dT%H:%M:%S}.000Z"

    @property
    def bare_time(self):
        return f"{self.time:%Y-%m-%d %H:%M:%S}"

    def get_entities(self, key="text"):
        return {"hashtags": [{key: tag, "indices": [0, 1]} for tag in self.tags], "urls": [], "user_mentions": []}

    def make_repost(self, number, account):
        return replace(self, number=number, account=account, words="", tags=(), parent=None, original=self)


def _get_field(post, name, default=None):
    return getattr(post, name) if post else default


# Most of a real record is a profile that nobody reads, with hashtags that belong to no post.
PROFILE = {
    "description": "Likes #trains and 紅茶",
    "followers_count": 12,
    **{f"profile_setting_{number}": "https://example.org/images/default.png" for number in range(24)},
}


def to_v1(post):
    return {
        "created_at": post.twitter_time, "id": int(post.id), "id_str": post.id, "text": post.api_text,
        "in_reply_to_status_id_str": _get_field(post.parent, "id"), "lang": post.language,
        "entities": post.get_entities(),
        "user": {"id": int(post.author), "id_str": post.author, "screen_name": post.handle, **PROFILE},
        **({"retweeted_status": to_v1(post.original)} if post.original else {}),
    }  # fmt: skip


def to_v2(post, inline=True):
    links = [{"type": "replied_to", "id": post.parent.id}] if post.parent else []
    if post.original:
        links = [{"type": "retweeted", "id": post.original.id} | (to_v2(post.original) if inline else {})]
    return {
        "id": post.id, "author_id": post.author, "created_at": post.iso_time, "text": post.api_text,
        "lang": post.language,
        "entities": post.get_entities("tag"), "referenced_tweets": links,
        **({"author": _to_v2_user(post)} if inline else {}),
    }  # fmt: skip


def _to_v2_user(post):
    return {"id": post.author, "username": post.handle, **PROFILE}


def to_v2_pages(posts):
    for start in range(0, len(posts), 100):
        page = posts[start : start + 100]
        originals = [to_v2(post.original, inline=False) for post in page if post.original]
        includes = {"users": list(map(_to_v2_user, page)), "tweets": originals}
        yield {
            "data": [to_v2(post, inline=False) for post in page],
            "includes": includes,
            "meta": {"result_count": 100},
        }


def to_gnip(post):
    return {
        "id": f"tag:search.twitter.com,2005:{post.id}", "verb": "share" if post.original else "post",
        "postedTime": post.iso_time, "body": post.api_text, "twitter_entities": post.get_entities(),
        "actor": {"id": f"id:twitter.com:{post.author}", "preferredUsername": post.handle, **PROFILE},
        "object": to_gnip(post.original) if post.original else {"summary": post.api_text},
        "twitter_lang": post.language,
        **({"inReplyTo": {"link": f"http://twitter.com/x/statuses/{post.parent.id}"}} if post.parent else {}),
    }  # fmt: skip


def to_archive_entry(post):
    tweet = to_v1(post) | {"id": post.id, "full_text": post.api_text}
    return {"tweet": {key: value for key, value in tweet.items() if key not in ("user", "text", "retweeted_status")}}


def to_snscrape(post):
    return {
        "_type": "snscrape.modules.twitter.Tweet", "id": int(post.id), "date": post.time.isoformat(),
        "rawContent": post.api_text, "user": {"id": int(post.author), "username": post.handle, **PROFILE},
        "lang": post.language, "inReplyToTweetId": post.parent and int(post.parent.id), "hashtags": None,
        "retweetedTweet": post.original and to_snscrape(post.original),
    }  # fmt: skip


def _to_web_result(post):
    legacy = {key: value for key, value in to_v1(post).items() if key not in ("user", "text", "retweeted_status")}
    legacy |= {"full_text": post.api_text, "user_id_str": post.author}
    if post.original:
        legacy["retweeted_status_result"] = {"result": _to_web_result(post.original)}
    account = {"core": {"screen_name": post.handle}, "legacy": PROFILE}
    return {"rest_id": post.id, "core": {"user_results": {"result": account}}, "legacy": legacy}


def to_zeeschuimer(post):
    return {
        "id": post.number,
        "source_platform": "twitter.com",
        "timestamp_collected": 1700000000000,
        "data": _to_web_result(post),
    }


def to_apify(post):
    return {
        "type": "tweet", "id": post.id, "text": post.api_text, "createdAt": post.twitter_time, "lang": post.language,
        "inReplyToId": _get_field(post.parent, "id"), "author": {"id": post.author, "userName": post.handle},
        "retweet": post.original and to_apify(post.original),
    }  # fmt: skip


def to_tiktok(post):
    item = {
        "id": post.id, "desc": post.text, "createTime": int(post.time.timestamp()), "textLanguage": post.language,
        "author": {"id": post.author, "uniqueId": post.handle},
        "textExtra": [{"hashtagName": tag} for tag in ("", *post.tags)],
    }  # fmt: skip
    return {"source_platform": "tiktok.com", "data": item}


def to_instagram(post):
    item = {"id": f"{post.id}_{post.author}", "taken_at": int(post.time.timestamp()), "caption": {"text": post.text}}
    return {"source_platform": "instagram.com", "data": item | {"user": {"pk": post.author, "username": post.handle}}}


def to_jetstream(post):
    facets = [{"features": [{"$type": "app.bsky.richtext.facet#tag", "tag": tag}]} for tag in post.tags]
    record = {"createdAt": post.iso_time, "text": post.text, "facets": facets, "langs": [post.language]}
    if post.parent:
        record["reply"] = {"parent": {"uri": f"at://did:plc:{post.parent.author}/app.bsky.feed.post/{post.parent.id}"}}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": post.id, "record": record}
    seen = int(post.time.timestamp() + 2) * 10**6
    return {"did": f"did:plc:{post.author}", "time_us": seen, "kind": "commit", "commit": commit}


def to_bluesky_feed_item(post):
    def get_uri(post):
        return f"at://did:plc:{post.author}/app.bsky.feed.post/{post.id}"

    shown, account = post.original or post, {"did": f"did:plc:{post.author}", "handle": post.handle}
    view = {"uri": get_uri(shown), "record": to_jetstream(shown)["commit"]["record"], "indexedAt": shown.iso_time}
    if post.original:
        return {"post": view, "reason": {"by": account, "uri": get_uri(post), "indexedAt": post.iso_time}}
    return {"post": view | {"author": account}}


def to_mastodon(post):
    content = html.escape(post.words, quote=False).replace("\n", "<br />")
    content += "".join(f' <a href="https://example.org/tags/{tag}">#<span>{tag}</span></a>' for tag in post.tags)
    return {
        "id": str(post.number), "uri": f"https://example.org/statuses/{post.id}", "created_at": post.iso_time,
        "content": f"<p>{content}</p>", "tags": [{"name": tag.lower()} for tag in post.tags], "language": post.language,
        "account": {"id": post.author, "acct": post.handle, "url": f"https://example.org/@{post.author}", **PROFILE},
        "in_reply_to_id": post.parent and str(post.parent.number),
        "reblog": post.original and to_mastodon(post.original),
    }  # fmt: skip


def to_activity(post):
    status = to_mastodon(post)
    note = {
        "id": status["uri"], "published": post.iso_time, "content": status["content"], "to": ["as:Public"],
        "inReplyTo": post.parent and to_mastodon(post.parent)["uri"], "contentMap": {post.language: ""},
        "tag": [{"type": "Mention", "name": "@a"}, *({"type": "Hashtag", "name": f"#{tag}"} for tag in post.tags)],
    }  # fmt: skip
    return {"type": "Create", "actor": f"https://example.org/users/{post.author}", "object": note}


def to_twarc_csv(post):
    hashtags = (post.original or post).get_entities("tag")["hashtags"]
    return {
        "id": post.id, "referenced_tweets.replied_to.id": _get_field(post.parent, "id"),
        "referenced_tweets.retweeted.id": _get_field(post.original, "id"), "author_id": post.author,
        "retweeted_user_id": _get_field(post.original, "author"), "created_at": post.iso_time,
        "text": post.escaped.replace("\n", "\\n"), "lang": post.language,
        "entities.hashtags": json.dumps(hashtags) if hashtags else "", "author.username": post.handle,
        "author.entities.description.hashtags": '[{"tag": "trains"}]', "": "",
    }  # fmt: skip


def to_twint(post):
    local = post.time - timedelta(hours=4)
    return {
        "id": post.id, "conversation_id": _get_field(post.parent, "id", post.id),
        "created_at": f"{local:%Y-%m-%d %X} EDT",
        "date": f"{local:%Y-%m-%d}", "time": f"{local:%H:%M:%S}", "timezone": "-0500", "user_id": post.author,
        "username": post.handle, "tweet": post.escaped, "language": post.language, "hashtags": "[]", "retweet": False,
    }  # fmt: skip


def to_rtweet(post):
    def prefix_id(post, name):
        return f"x{getattr(post, name)}" if post else "NA"

    return {
        "user_id": prefix_id(post, "author"), "status_id": prefix_id(post, "id"), "created_at": post.bare_time,
        "screen_name": post.handle, "text": post.escaped, "reply_to_status_id": prefix_id(post.parent, "id"),
        "is_retweet": str(bool(post.original)).upper(), "lang": post.language,
        "retweet_status_id": prefix_id(post.original, "id"), "retweet_text": _get_field(post.original, "escaped", "NA"),
        "retweet_user_id": prefix_id(post.original, "author"),
    }  # fmt: skip


def to_tags_sheet(post):
    return {
        "id_str": post.id, "from_user": post.handle, "text": post.api_text, "created_at": post.twitter_time,
        "time": f"{post.time + timedelta(hours=1):%d/%m/%Y %X}", "from_user_id_str": post.author,
        "in_reply_to_status_id_str": _get_field(post.parent, "id"), "entities_str": json.dumps(post.get_entities()),
    }  # fmt: skip


def to_twitwi(post):
    return {
        "id": post.id, "timestamp_utc": post.time.timestamp(), "user_screen_name": post.handle,
        "text": (f"RT @{post.original.handle}: " if post.original else "") + post.text, "lang": post.language,
        "to_tweetid": _get_field(post.parent, "id"), "user_id": post.author,
        "retweeted_id": _get_field(post.original, "id"),
        "retweeted_user_id": _get_field(post.original, "author"), "hashtags": "",
    }  # fmt: skip


def to_information_operations(post):
    return {
        "tweetid": post.id, "userid": post.author, "user_screen_name": post.handle, "tweet_language": post.language,
        "tweet_text": post.api_text, "tweet_time": post.bare_time, "in_reply_to_tweetid": _get_field(post.parent, "id"),
        "is_retweet": bool(post.original), "retweet_tweetid": _get_field(post.original, "id"), "hashtags": "[]",
    }  # fmt: skip


def to_dmi_tcat(post):
    return {
        "id": post.id, "time": int(post.time.timestamp()), "created_at": post.bare_time, "from_user_name": post.handle,
        "text": post.api_text, "lang": post.language, "in_reply_to_status_id": _get_field(post.parent, "id"),
        "from_user_id": post.author, "retweet_id": _get_field(post.original, "id"),
    }  # fmt: skip


def to_fivethirtyeight(post):
    return {
        "external_author_id": "9.06E+17", "author": post.author, "content": post.text, "language": post.language,
        "publish_date": f"{post.time.month}/{post.time.day}/{post.time:%Y %X}", "post_type": "", "tweet_id": post.id,
    }  # fmt: skip


def to_sentiment140(post):
    pacific = f"{post.time - timedelta(hours=7):%a %b %d %X PDT %Y}"
    return [4, post.id, pacific, "NO_QUERY", post.author, post.escaped]


def to_minet_bluesky(post):
    return {
        "did": "key", "uri": f"at://{post.id}", "timestamp_utc": post.bare_time, "user_did": f"did:plc:{post.author}",
        "text": f"{post.text} « a quoted #post »", "original_text": post.text,
        "to_post_uri": post.parent and f"at://{post.parent.id}",
    }  # fmt: skip


def to_4cat(post):
    return {
        "id": post.id, "thread_id": "1", "timestamp": post.bare_time, "body": post.escaped, "author": post.handle,
        "author_id": post.author, "language_guess": post.language, "is_retweet": "no", "is_reply": "no",
    }  # fmt: skip


def to_nodexl(post):
    return {
        "Vertex 1": post.author, "Vertex 2": "other", "ID": 3, "Relationship": "Mentions", "Tweet": post.escaped,
        "Tweet Date (UTC)": post.bare_time, "Imported ID": post.id, "Language": post.language,
        "In-Reply-To Tweet ID": _get_field(post.parent, "id"),
    }  # fmt: skip


def to_archive_row(post):
    return {
        "tweet_id": post.id, "in_reply_to_status_id": _get_field(post.parent, "id"), "source": "web",
        "timestamp": f"{post.bare_time} +0000", "text": post.escaped, "retweeted_status_id": "",
        "retweeted_status_user_id": "",
    }  # fmt: skip


def to_plain(post):
    return {"id": post.id, "author_id": post.author, "created_at": post.time.isoformat(), "text": post.text}


def encode_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def encode_csv(rows, **dialect):
    rows, text = list(rows), io.StringIO()
    if isinstance(rows[0], dict):
        rows = [rows[0], *(row.values() for row in rows)]
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def encode_parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def encode_workbook(**sheets):
    buffer = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **options}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def _make_writer(container, record):
    return lambda posts: container(map(record, posts))


def _make_envelope_writer(key, record):
    return lambda posts: json.dumps({key: list(map(record, posts))}).encode()


def _encode_archive(posts):
    return f"window.YTD.tweets.part0 = {json.dumps(list(map(to_archive_entry, posts)), indent=2)}".encode()


# Each way of writing posts: the format it is, the writer, and what it keeps besides id, time, text and hashtags.
ALL_FIELDS = "author replies reposts language"
EXPORTS = {
    "twitter-v1": ("twitter-v1", _make_writer(encode_json_lines, to_v1), ALL_FIELDS),
    "twitter-v2 flat": ("twitter-v2", _make_writer(encode_json_lines, to_v2), ALL_FIELDS),
    "twitter-v2 pages": ("twitter-v2", lambda posts: encode_json_lines(to_v2_pages(posts)), ALL_FIELDS),
    "gnip": ("gnip", _make_writer(encode_json_lines, to_gnip), ALL_FIELDS),
    "personal-archive": ("personal-archive", _encode_archive, "replies language"),
    "snscrape": ("snscrape", _make_writer(encode_json_lines, to_snscrape), ALL_FIELDS),
    "zeeschuimer": ("zeeschuimer", _make_writer(encode_json_lines, to_zeeschuimer), ALL_FIELDS),
    "apify": ("apify", _make_writer(encode_json_lines, to_apify), ALL_FIELDS),
    "tiktok": ("tiktok", _make_writer(encode_json_lines, to_tiktok), "author language"),
    "instagram": ("instagram", _make_writer(encode_json_lines, to_instagram), "author"),
    "bluesky-jetstream": ("bluesky-jetstream", _make_writer(encode_json_lines, to_jetstream),
    "author replies language"),
    "mastodon": ("mastodon", lambda posts: json.dumps(list(map(to_mastodon, posts))).encode(), ALL_FIELDS),
    "bluesky-api": ("bluesky-api", _make_envelope_writer("feed", to_bluesky_feed_item), ALL_FIELDS),
    "activitypub": ("activitypub", _make_envelope_writer("orderedItems", to_activity), "author replies language"),
    "twarc-csv": ("twarc-csv", _make_writer(encode_csv, to_twarc_csv), ALL_FIELDS),
    "twint CSV": ("twint", _make_writer(encode_csv, to_twint), "author language"),
    "twint JSON": ("twint", _make_writer(encode_json_lines, to_twint), "author language"),
    "rtweet": ("rtweet", _make_writer(encode_csv, to_rtweet), ALL_FIELDS),
    "tags-sheet": ("tags-sheet", _make_writer(encode_csv, to_tags_sheet), "author replies"),
    "twitwi": ("twitwi", _make_writer(encode_csv, to_twitwi), ALL_FIELDS),
    "information-operations": (
        "information-operations", _make_writer(encode_csv, to_information_operations), "author replies language"
    ),
    "dmi-tcat": ("dmi-tcat", _make_writer(encode_csv, to_dmi_tcat), "author replies language"),
    "fivethirtyeight": ("fivethirtyeight", _make_writer(encode_csv, to_fivethirtyeight), "author language"),
    "sentiment140": ("sentiment140", _make_writer(encode_csv, to_sentiment140), "author"),
    "minet-bluesky": ("minet-bluesky", _make_writer(encode_csv, to_minet_bluesky), "author replies"),
    "4cat": ("4cat", _make_writer(encode_csv, to_4cat), "author language"),
    "nodexl": ("nodexl", _make_writer(encode_csv, to_nodexl), "author replies language"),
    "personal-archive-csv": ("personal-archive-csv", _make_writer(encode_csv, to_archive_row), "replies"),
    "plain CSV": ("plain", _make_writer(encode_csv, to_plain), "author"),
    "plain JSON": ("plain", _make_writer(encode_json_lines, to_plain), "author"),
    "plain Parquet": ("plain", lambda posts: encode_parquet(pl.DataFrame(list(map(to_plain, posts)))), "author"),
    "plain workbook": (
        "plain",
        lambda posts: encode_workbook(posts=[list(to_plain(posts[0])), *(to_plain(p).values() for p in posts)]),
        "author",
    ),
}  # fmt: skip
