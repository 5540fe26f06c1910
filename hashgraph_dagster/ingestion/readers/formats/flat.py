"""The tables of scrapers and data sets. The formats are tried in the order of their declaration."""

import re

from hashgraph_dagster.ingestion.readers.formats import Flat

TWARC_CSV = Flat(
    "twarc-csv",
    signature_columns="id author_id created_at text entities.hashtags",
    true_fields="platform_id in_utc escaped",
    fields={
        "id": "id", "author_id": "author_id", "author_name": "author.username", "created_at": "created_at",
        "text": "text", "entities": "entities.hashtags", "language": "lang",
        "reply_to_id": "referenced_tweets.replied_to.id", "quoted_id": "referenced_tweets.quoted.id",
        "repost_of_id": "referenced_tweets.retweeted.id", "repost_of_author_id": "retweeted_user_id",
        "edit_history": "edit_history_tweet_ids", "protected": "author.protected",
    },
)  # fmt: skip

TWINT = Flat(
    "twint",
    signature_columns="id date time timezone username tweet",
    true_fields="platform_id escaped",
    fields={
        "id": "id", "author_id": "user_id username", "author_name": "username", "created_at": "date", "clock": "time",
        "zone": "timezone", "text": "tweet", "language": "language", "link": "link",
        "conversation_id": "conversation_id", "quote_url": "quote_url", "is_repost": "retweet",
        "repost_of_id": "retweet_id", "repost_of_author_id": "user_rt_id",
    },
)  # fmt: skip

RTWEET = Flat(
    "rtweet",
    signature_columns="status_id user_id created_at screen_name text",
    true_fields="platform_id in_utc escaped",
    fields={
        "id": "status_id", "author_id": "user_id", "author_name": "screen_name", "created_at": "created_at",
        "text": "text", "language": "lang", "reply_to_id": "reply_to_status_id", "is_quote": "is_quote",
        "is_repost": "is_retweet", "original_text": "retweet_text", "repost_of_id": "retweet_status_id",
        "repost_of_author_id": "retweet_user_id",
    },
)  # fmt: skip

TAGS_SHEET = Flat(
    "tags-sheet",
    signature_columns="id_str from_user created_at text",
    true_fields="platform_id in_utc escaped",
    fields={
        "id": "id_str", "author_id": "from_user_id_str from_user", "author_name": "from_user",
        "created_at": "created_at", "text": "text", "entities": "entities_str", "link": "status_url",
        "reply_to_id": "in_reply_to_status_id_str", "language": "lang iso_language_code",
    },
)  # fmt: skip

TWITWI = Flat(
    "twitwi",
    signature_columns="id timestamp_utc user_screen_name text",
    true_fields="platform_id in_utc",
    fields={
        "id": "id", "author_id": "user_id user_screen_name", "author_name": "user_screen_name",
        "created_at": "timestamp_utc", "text": "text", "language": "lang", "reply_to_id": "to_tweetid",
        "quoted_id": "quoted_id", "quoted_user": "quoted_user", "repost_of_id": "retweeted_id",
        "repost_of_author_id": "retweeted_user_id",
    },
)  # fmt: skip

INFORMATION_OPERATIONS = Flat(
    "information-operations",
    signature_columns="tweetid userid tweet_time tweet_text",
    true_fields="platform_id in_utc escaped",
    fields={
        "id": "tweetid", "author_id": "userid", "author_name": "user_screen_name", "created_at": "tweet_time",
        "text": "tweet_text", "language": "tweet_language", "reply_to_id": "in_reply_to_tweetid",
        "quoted_id": "quoted_tweet_tweetid", "is_repost": "is_retweet", "repost_of_id": "retweet_tweetid",
        "repost_of_author_id": "retweet_userid",
    },
)  # fmt: skip

DMI_TCAT = Flat(
    "dmi-tcat",
    signature_columns="id created_at from_user_name text",
    true_fields="platform_id in_utc escaped",
    fields={
        "id": "id", "author_id": "from_user_id from_user_name", "author_name": "from_user_name",
        "created_at": "created_at", "text": "text", "language": "lang", "reply_to_id": "in_reply_to_status_id",
        "quoted_id": "quoted_status_id", "repost_of_id": "retweet_id",
    },
)  # fmt: skip

FIVETHIRTYEIGHT = Flat(
    "fivethirtyeight",
    signature_columns="author content publish_date",
    true_fields="in_utc",
    month_first=True,
    fields={
        "id": "tweet_id id", "author_id": "author", "created_at": "publish_date", "text": "content",
        "language": "language", "post_type": "post_type",
    },
)  # fmt: skip

SENTIMENT140 = Flat(
    "sentiment140",
    signature_columns="polarity id date query user text",
    true_fields="platform_id escaped",
    first_row=re.compile(r"[024]\t\d+\t\w{3} \w{3} \d\d [\d:]{8} [A-Z]{3} \d{4}\t"),
    fields={
        "id": "id", "author_id": "user", "author_name": "user", "created_at": "date", "text": "text",
    },
)  # fmt: skip

MINET_BLUESKY = Flat(
    "minet-bluesky",
    signature_columns="uri user_did timestamp_utc text",
    true_fields="platform_id in_utc",
    fields={
        "id": "uri", "author_id": "user_did", "author_name": "user_handle", "created_at": "timestamp_utc",
        "text": "original_text text", "reply_to_id": "to_post_uri", "quoted_id": "quoted_uri",
    },
)  # fmt: skip

FOURCAT = Flat(
    "4cat",
    signature_columns="id thread_id timestamp body author",
    true_fields="in_utc escaped",
    fields={
        "id": "id", "author_id": "author_id author", "author_name": "author", "created_at": "unix_timestamp timestamp",
        "text": "body", "language": "language_guess", "is_repost": "is_retweet", "is_quote": "is_quote_tweet",
        "is_reply": "is_reply",
    },
)  # fmt: skip

NODEXL = Flat(
    "nodexl",
    signature_columns="vertex_1 vertex_2",
    true_fields="in_utc escaped",
    fields={
        "id": "imported_id", "author_id": "vertex_1", "created_at": "tweet_date_utc relationship_date_utc",
        "text": "tweet tweet_text", "link": "twitter_page_for_tweet", "relationship": "relationship",
        "language": "language", "reply_to_id": "in_reply_to_tweet_id", "quoted_id": "quoted_status_id",
        "repost_of_id": "retweet_id",
    },
)  # fmt: skip

_HANDLES = (
    "username screen_name user_screen_name handle author_handle author_username from_user_name from_user user_handle "
    "user_username author_screen_name acct account_acct account_username owner_username"
)
_AUTHORS = (
    f"author_id user_id user_id_str account_id from_user_id author_did user_did owner_id {_HANDLES} author user "
    "account author_name author_meta_id did"
)
_PERMALINKS = "permalink tweet_permalink tweet_url status_url post_link"

PERSONAL_ARCHIVE_CSV = Flat(
    "personal-archive-csv",
    signature_columns="tweet_id timestamp source text retweeted_status_id retweeted_status_user_id",
    true_fields="platform_id in_utc escaped",
    has_one_author=True,
    fields={
        "id": "tweet_id", "author_id": _AUTHORS, "created_at": "timestamp", "text": "text",
        "reply_to_id": "in_reply_to_status_id", "repost_of_id": "retweeted_status_id",
        "repost_of_author_id": "retweeted_status_user_id",
    },
)  # fmt: skip

_UTC_TIMES = "created_at_utc created_utc datetime_utc timestamp_utc"
PLAIN = Flat(
    "plain",
    signature_columns="",
    fields={
        "id": "tweet_id post_id status_id toot_id message_id id_str id ids",
        "uri": "uri post_uri",
        "author_id": f"{_AUTHORS} {_PERMALINKS}",
        "author_name": _HANDLES,
        "did": "did",
        "permalink": _PERMALINKS,
        "created_at": f"created_at {_UTC_TIMES} datetime timestamp tweet_time tweet_created_at tweet_created "
        "created_time create_time posted_at published_at publish_date date_created tweet_date post_date created "
        "published posted date date_utc time record.created_at indexed_at",
        "utc_time": f"{_UTC_TIMES} date_utc",
        "clock": "time",
        "text": "full_text text tweet_text post_text raw_content content tweet_content tweet body message post status "
        "record.text caption video_description original_text",
        "content": "content",
        "long_text": "extended_tweet.full_text note_tweet.text",
        "original_text": "retweeted_status.extended_tweet.full_text retweeted_status.full_text retweeted_status.text "
        "sourcetweet_text retweet_text retweeted_text retweet_full_text rt_text original_tweet_text reblog.content",
        "reply_to_id": "reply_to_id in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id "
        "in_reply_to_id",
        "is_repost": "is_repost is_retweet is_rt is_reblog",
        "retweet": "retweet repost rt",
        "post_type": "sourcetweet_type tweet_type post_type reference_type type",
        "source_id": "sourcetweet_id referenced_tweet_id",
        "source_author_id": "sourcetweet_author_id",
        "repost_of_id": "repost_of_id retweeted_status_id_str retweeted_status_id retweeted_id reblog.id",
        "repost_of_author_id": "repost_of_author_id retweeted_user_id retweeted_status_user_id",
        "language": "language lang tweet_language",
        "visibility": "visibility",
    },
)

FLAT = [value for value in vars().values() if isinstance(value, Flat)]
