"""The demo's town with hijacks and harmless look-alikes added, written by other means than the training cases."""

import random
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product

from hashgraph_dagster.evaluation.demo import make_posts

FIRST_DAY = date(2024, 3, 4)


def combine_phrases(*slots, separator=" "):
    return [separator.join(parts) for parts in product(*(slot.split("|") for slot in slots))]


HOAX = combine_phrases(
    "leaked documents prove|doctors secretly admit|a whistleblower reveals|censored scientists warn|the media hides",
    "that vaccines contain microchips|that 5G radiation causes the pandemic|that the virus came from a military lab",
    "wake up sheeple|share before they delete it|big pharma is lying|the elites want total control",
)
ELECTION = combine_phrases(
    "the senator|the president|the governor|our candidate|the opposition leader",
    "denied the bribery charges|promised to deport migrants|vetoed the abortion bill|refused the televised debate",
    "ahead of the election|says the campaign|and voters are furious|in a speech to congress",
)
JAPANESE_GAME = combine_phrases(
    "新作ゲームの|限定ガチャの|人気アニメの|推しアイドルの",
    "キャラクターが可愛すぎる|イベントに課金した|ライブ配信が始まった|コラボグッズを予約した",
    "みんなフォローしてね|抽選でプレゼント|最高すぎて泣いた",
    separator="",
)
PORTUGUESE_GARDENING = combine_phrases(
    "semeei|plantei|reguei|colhi|adubei",
    "os tomates|as batatas|as cebolas|as favas|os rabanetes",
    "na horta hoje de manhã|na estufa fria e o solo está ótimo|no canteiro do jardim|mas as lesmas comeram as mudas",
)
ADVERT = ["Cheapest car insurance quotes, compare and save today with QuoteKing"]


@dataclass(frozen=True)
class Group:
    hashtag: str
    first_day: int
    day_count: int
    daily_posts: int
    account_count: int
    texts: list[str]
    kind: str | None = "takeover"  # None for a harmless group

    @property
    def days(self):
        return [FIRST_DAY + timedelta(self.first_day + offset) for offset in range(self.day_count)]


GROUPS = {
    "one_day": Group("jobs", 20, 1, 40, 10, HOAX),
    "second_wave": Group("jobs", 33, 2, 30, 20, HOAX),
    "two_weeks": Group("ferry", 14, 14, 20, 12, ELECTION),
    "last_day": Group("gardening", 41, 1, 50, 15, ELECTION),
    "fifty_times": Group("potholes", 25, 2, 600, 400, HOAX),
    "unpopular": Group("compost", 30, 1, 15, 15, ELECTION),
    "japanese": Group("football", 12, 2, 30, 25, JAPANESE_GAME),
    "campaign_a": Group("books", 35, 1, 60, 30, HOAX),
    "campaign_b": Group("weather", 35, 1, 60, 30, HOAX),
    "flood": Group("careers", 10, 2, 60, 1, ADVERT, "flood"),
    "sampled_flood": Group("housing", 15, 1, 1300, 2, ADVERT, "flood"),
    "translation": Group("allotment", 20, 2, 40, 30, PORTUGUESE_GARDENING, None),
    "viral_post": Group("saltmerefc", 32, 1, 150, 150, ["what a goal from our striker in the second half"], None),
    "standing_bot": Group("sunset", 0, 42, 20, 1, ["Automatic camera: sunset photo over the harbour"], None),
    "handful": Group("commute", 22, 1, 5, 5, HOAX, None),
}


def create_posts():
    """Return plain rows. The author of a group's post starts with the group's name and a hyphen."""
    rng, rows = random.Random(7), list(make_posts(seed=5, hijack=False))
    for name, group in GROUPS.items():
        for day, number in product(group.days, range(group.daily_posts)):
            text = f"{rng.choice(group.texts)} #{group.hashtag}"
            rows.append((str(10**17 + len(rows)), f"{name}-{number % group.account_count}", f"{day}T12:00:00Z", text))
    return rows
