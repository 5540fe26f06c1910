"""The declaration of every setting, and loading and validating `hashgraph.toml`."""

import difflib
import re
import tomllib
import zoneinfo
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_origin
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from hashgraph_dagster.errors import UsageError
from hashgraph_dagster.hashtags import parse_hashtag

READER_OPTIONS = ("columns", "date_order", "encoding")  # the settings that decide what a file's posts are

DEFAULT_COLLECTOR_URLS = {"bluesky": "wss://jetstream.us-east.bsky.network", "mastodon": "https://mastodon.social"}
DEFAULT_FILE_SECONDS = 300


@cache  # Each step of a run loads the settings.
def _validate_timezone(name: str) -> str:
    if name == "UTC":  # the default, which need not pay for listing every zone
        return name
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones() - {"localtime", "Factory"}}
    if name.lower() not in zones:
        raise ValueError("should be a time zone name such as Europe/London")
    return zones[name.lower()]


def _validate_encoding(name: str) -> str:
    if name.lower() == "auto":
        return "auto"
    from chardet.registry import lookup_encoding

    if not (encoding := lookup_encoding(name)):
        raise ValueError("should be auto, or an encoding such as utf-8, cp1251 or gbk")
    return encoding


def _validate_hashtag_pattern(pattern: str) -> str:
    if re.search(r"[\\^$|()+]|\.\*", pattern):
        raise ValueError("should be a hashtag or a pattern with * and ?, not a regular expression")
    return parse_hashtag(pattern)


def _validate_url(url: str) -> str:
    if url and not re.fullmatch(r"https?://[^\s/]+\S*", url):
        raise ValueError("should start with https:// or http://")
    return url


def _validate_memory_limit(text: str) -> str:
    if text.lower() == "auto":
        return "auto"
    size = re.fullmatch(r"(\d+(?:[.,]\d+)?) ?([MGT])(?:I?B)?", text.strip().upper())
    if not size or float(size[1].replace(",", ".")) * {"M": 1e-3, "G": 1, "T": 1e3}[size[2]] < 0.5:
        raise ValueError("should be auto, or a size from 500MB up, such as 4GB")
    return f"{size[1].replace(',', '.')}{size[2]}B"


def _resolve_directory(path: str) -> str:
    return path and str(Path(path).expanduser().absolute())


def _sort_unique(choices: list[str]) -> list[str]:
    return sorted(set(choices))


def _normalise_account(name: str) -> str:
    return name.strip().removeprefix("@").lower()


def _validate_collector_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise ValueError("should be a name of lower-case letters, digits and _")
    return name


def _validate_server_url(url: str) -> str:
    url = (url if "://" in url else f"https://{url}").rstrip("/")
    if not re.fullmatch(r"(http|ws)s?://[^\s/@?#]+(/[^\s@?#]*)?", url) or urlsplit(url).port == 0:
        raise ValueError("should be a server's address, such as https://example.org, without a login or a query")
    return url


def _split_items(items: list[str]) -> list[str]:
    return [word for item in items for word in item.replace(",", " ").split()]


def _parse_hashtags(items: list[str]) -> list[str]:
    keys = sorted(set(map(parse_hashtag, _split_items(items))))
    if (items and not keys) or not all(re.fullmatch(r"[^#*?/]+", key) for key in keys):
        raise ValueError("should be hashtags, not patterns")
    return keys


def _parse_languages(items: list[str]) -> list[str]:
    codes = sorted({code.lower().replace("_", "-") for code in _split_items(items)})
    if not all(re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]+)*", code) for code in codes):
        raise ValueError("should be language codes, such as en or pt-BR")
    return codes


class CollectorSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    source: Literal["bluesky", "mastodon"]
    url: Annotated[str, AfterValidator(_validate_server_url)]
    hashtags: Annotated[list[str], AfterValidator(_parse_hashtags)] = []
    languages: Annotated[list[str], AfterValidator(_parse_languages)] = []
    keep_untagged: bool = False
    file_seconds: float = Field(DEFAULT_FILE_SECONDS, gt=0, le=3600)

    @model_validator(mode="before")
    @classmethod
    def add_default_url(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("url") is None:
            return values | {"url": DEFAULT_COLLECTOR_URLS.get(str(values.get("source")))}
        return values

    @model_validator(mode="after")
    def check_filters(self) -> Self:
        if self.hashtags and self.keep_untagged:
            raise ValueError("should not have both hashtags and keep_untagged")
        return self


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    watch: list[str] = Field([], description="Paths and globs to read besides the inbox. `run` adds its inputs.")
    columns: dict[Literal["id", "author_id", "created_at", "text"], str] = Field(
        {}, description="Which column of a plain input holds each field, where its name is unusual. Set by `--column`."
    )
    date_order: Literal["auto", "dmy", "mdy"] = Field(
        "auto", description="How to read `03/04/2021` in a file where no date settles it. `auto` refuses to guess."
    )
    encoding: Annotated[str, AfterValidator(_validate_encoding)] = Field(
        "auto", description="The encoding of text files that are not Unicode, such as `cp1251`. `auto` detects it."
    )
    timezone: Annotated[str, AfterValidator(_validate_timezone)] = Field(
        "UTC", description="The zone of calendar days, and of times that name none."
    )
    count_reposts: bool = Field(True, description="Whether a repost counts as a post of the reposter.")
    honour_deletions: bool = Field(
        False,
        description="Whether a deletion notice erases its post for good, as `forget` does. Else it is never quoted.",
    )
    blocked_authors: list[Annotated[str, AfterValidator(_normalise_account)]] = Field(
        [], description="Ids or handles whose posts are left out."
    )
    blocked_hashtags: list[Annotated[str, AfterValidator(_validate_hashtag_pattern)]] = Field(
        [], description="Hashtags that are left out. `*` stands for any characters and `?` for one."
    )
    max_hashtags_per_post: int = Field(
        100, ge=2, le=1000, description="A post with more is counted but makes no pairs."
    )
    edge_kinds: Annotated[list[Literal["cooccurrence", "reply", "consecutive"]], AfterValidator(_sort_unique)] = Field(
        ["cooccurrence"],
        min_length=1,
        description="What joins two hashtags: one post, a post and a `reply`, or an author's `consecutive` posts.",
    )
    term_weight_span: Literal["all", "month"] = Field(
        "all", description="Whether term weights are taken over all days or within each calendar month."
    )
    top_pairs: int = Field(1000, ge=1, le=10**7, description="How many of the most frequent pairs are ranked.")
    affinity_hashtags: int = Field(
        1000, ge=1, le=10**7, description="How many of the most used hashtags have their affinity set stored."
    )
    neighbours: int = Field(20, ge=1, le=10**5, description="The size of an affinity set.")
    ranking: Literal["direct", "indirect"] = Field("direct", description="The similarity that ranks an affinity set.")
    hourly_similarity: bool = Field(False, description="Whether to score every edge of every hour, as a table.")
    sliding_days: int = Field(
        0, ge=0, le=366, description="If set, every edge of each window of so many days is scored, as a table."
    )
    popular_min_posts: int = Field(
        100,
        ge=1,
        le=10**9,
        description="The posts on one day that make a hashtag popular, for trending and the paper's methods.",
    )
    max_posts_per_hashtag_day: int = Field(
        2000,
        ge=1,
        le=10**9,
        description="Above this, the topic model reads a fixed sample of a hashtag's posts of a day.",
    )
    terms: Literal["nouns", "words"] = Field(
        "nouns", description="The terms of the topic model: English nouns, or all words for other languages."
    )
    topics: int = Field(5, ge=1, le=50, description="Topics in the model of each hashtag.")
    alpha: float = Field(1.0, gt=0, le=10**6, description="The weight of authors against terms in the topic model.")
    window_days: int = Field(3, ge=1, le=365, description="Active days in a window of Hotelling's test.")
    embedding_model_directory: Annotated[str, AfterValidator(_resolve_directory)] = Field(
        "", description="Where the files of `cohort`'s embedding model are. Empty: they are downloaded once."
    )
    false_discovery_rate: float = Field(
        0.1, gt=0, lt=1, description="The `q_value` below which an episode is called hijacked."
    )
    false_alert_rate: float = Field(
        0.002, gt=0, lt=1, description="How often an ordinary day of an ordinary hashtag may raise an alert."
    )
    memory_limit: Annotated[str, AfterValidator(_validate_memory_limit)] = Field(
        "auto",
        description="Past this, such as `4GB`, queries spill to disk. `auto` is 1.25 GB a core, from 2.5 GB up to half "
        "the memory of the machine or container.",
    )
    webhook_url: Annotated[str, AfterValidator(_validate_url)] = Field(
        "",
        repr=False,
        description="Where new alerts are posted, as a Slack message. Empty: nowhere. `HASHGRAPH_WEBHOOK_URL` in the "
        "environment overrides it.",
    )
    workers: int = Field(
        1, ge=1, le=1024, description="How many workers of a cluster share each run. No result depends on it."
    )
    collectors: dict[Annotated[str, AfterValidator(_validate_collector_name)], CollectorSettings] = Field(
        {},
        repr=False,  # A URL may be mistyped with a token in it.
        description="The [collectors](collectors.md) that `hashgraph ui` runs, by name. Set by `collect --save`.",
    )

    def get_values(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


def validate_settings(values: Mapping[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{source}: " + "; ".join(map(_describe_error, error.errors()))) from None


def _describe_error(error: Mapping[str, Any]) -> str:
    name = str(error["loc"][0])
    path = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden" and path != name:
        return f"there is no setting {path!r}. A collector has {', '.join(CollectorSettings.model_fields)}."
    if error["type"] == "missing":
        return f"{path} is missing"
    if error["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(name, Settings.model_fields, n=1)
        hint = f"Did you mean {similar[0]}?" if similar else f"The settings are {', '.join(Settings.model_fields)}."
        return f"there is no setting {name!r}. {hint}"
    reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not Settings.model_fields[name].repr:  # a secret
        return f"{path} is invalid: it {reason}"
    return f"{name} cannot be {error['input']!r}: it {reason}"


def load_settings(path: Path) -> Settings:
    return validate_settings(_read_toml(path), str(path))


def merge_settings(path: Path, changes: Mapping[str, Any]) -> Settings:
    """Return the settings in `path` with `changes` applied, which may replace an invalid value there."""
    validate_settings(changes, "--set")
    return validate_settings(_read_toml(path) | dict(changes), str(path))


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def parse_value(name: str, text: str) -> Any:
    """Parse `text` from `--set` for the setting `name`. Lists are `a,b` or TOML; pydantic converts the rest."""
    field = Settings.model_fields.get(name)
    if field is None or get_origin(field.annotation) not in (list, dict):
        return text
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = None
    if isinstance(value, list | dict):
        return value
    return [item.strip(" '\"") for item in text.removeprefix("[").removesuffix("]").split(",") if item.strip()]
