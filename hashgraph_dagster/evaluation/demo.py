"""Six weeks of seeded synthetic posts from an invented town, with things planted for the pipeline to find."""

import csv
import io
import random
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from string import Formatter
from typing import Any

from hashgraph_dagster.storage.atomic_io import write_text
from hashgraph_dagster.storage.warehouse import DEMO_POSTS, Warehouse

FIRST_DAY, DAYS = datetime(2024, 3, 4, tzinfo=UTC), 42
STORM = {15: 0.35, 16: 1.0, 17: 0.55, 18: 0.2, 19: 0.06}
CUP_RUN = {22: 2.5, 23: 5.0, 24: 2.5}
RESIDENTS, REGULARS = 3000, 400
# By subject: the days of each hijack, and its accounts.
HIJACK_DAYS = {"advert": range(25, 27), "scam": range(30, 33), "software": range(36, 38)}
HIJACK_AUTHORS = {
    "advert": ["turfdirect"],
    "scam": [f"gullcoin{number}" for number in range(14)],
    "software": [f"developer{number}" for number in range(60)],
}

PLANTED = """\
  lasting pairs     #jobs + #hiring, #ferry + #harbour, #gardening + #allotment
  an event          #StormOrla + #flood, 19 to 23 March
  a weekly hashtag  #MarketDay, on Saturdays
  a harmless surge  #SaltmereFC, 26 to 28 March
  a flood           #gardening, by one advertiser, 29 to 30 March
  a takeover        #AskTheMayor, by a scam, 3 to 5 April
  a name collision  #library, taken over by programmers, 9 to 10 April"""


def write_posts(warehouse: Warehouse) -> Path:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("id", "author_id", "created_at", "text"), *make_posts()])
    path = warehouse.root / DEMO_POSTS
    if not path.exists() or path.read_text(encoding="utf-8") != text.getvalue():
        write_text(path, text.getvalue())
    return path


def make_posts(seed: int = 1, hijack: bool = True) -> Iterator[tuple[str, str, str, str]]:
    """Yield each post's id, author, time and text. Without `hijack`, no hijack is injected."""
    town = tomllib.loads(Path(__file__).with_name("town.toml").read_text(encoding="utf-8"))
    rng = random.Random(seed)
    residents = [f"resident{number}" for number in range(RESIDENTS)]
    authors = {name: rng.sample(residents, REGULARS) for name in town["subjects"]} | HIJACK_AUTHORS
    author_weights = list(accumulate(1 / (rank + 8) for rank in range(REGULARS)))
    post_id = 10**18
    for day in range(DAYS):
        for name, subject in town["subjects"].items():
            expected = subject["posts"] * _get_volume_factor(name, day) * (hijack or name not in HIJACK_DAYS)
            for _ in range(round(expected * rng.gauss(1, 0.1))):
                post_id += rng.randrange(1, 10**6)
                [author] = rng.choices(authors[name], cum_weights=author_weights[: len(authors[name])])
                time = FIRST_DAY + timedelta(day, seconds=int(rng.triangular(6, 24, 18) * 3600))
                yield str(post_id), author, time.isoformat(), _compose_text(rng, town, subject)


def _get_volume_factor(subject: str, day: int) -> float:
    match subject:
        case "market":
            return 1 if day % 7 == 5 else 0.06
        case "storm":
            return STORM.get(day, 0)
        case "football":
            return CUP_RUN.get(day, 1)
    return day in HIJACK_DAYS[subject] if subject in HIJACK_DAYS else 1


def _compose_text(rng: random.Random, town: dict[str, Any], subject: dict[str, Any]) -> str:
    sentence = rng.choice(subject["sentences"])
    slots = [slot for _, slot, _, _ in Formatter().parse(sentence) if slot]
    sentence = sentence.format(**{slot: rng.choice(subject.get(slot) or town["words"][slot]) for slot in slots})
    text = f"{rng.choice(town['openers'])} {sentence}{'' if sentence.endswith('?') else '.'}".strip()
    hashtags = [tag for tag, probability in subject["hashtags"].items() if rng.random() < probability]
    spelled = [f"#{tag.lower() if rng.random() < 0.15 else tag}" for tag in hashtags]
    return " ".join(filter(None, [text[0].upper() + text[1:], rng.choice(town["closers"]), *spelled]))
