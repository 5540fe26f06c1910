"""Names for accounts that only the holder of a warehouse's secret key can link to the accounts."""

import hmac
import re
from dataclasses import dataclass, field

from hashgraph_dagster.storage.secret_key import load_secret_key
from hashgraph_dagster.storage.warehouse import Warehouse

# `@ann`, `@ann.bsky.social` and `@ann@example.social`.
_MENTION = re.compile(r"(?<![A-Za-z0-9_])[@\uff20](\w+(?:[.@-]+\w+)*)")


@dataclass(frozen=True)
class Pseudonyms:
    key: str = field(repr=False)

    @classmethod
    def from_warehouse(cls, warehouse: Warehouse) -> "Pseudonyms":
        return cls(load_secret_key(warehouse))

    def hash_account(self, id_or_handle: str) -> str:
        """Return one pseudonym for `Ann`, `@ann` and a mention, in every export and report of a warehouse."""
        name = id_or_handle.strip().lstrip("@").lower()
        return "user_" + hmac.digest(self.key.encode(), name.encode(), "sha256").hex()[:16]

    def hash_mentions(self, text: str) -> list[str]:
        return [self.hash_account(handle) for handle in _MENTION.findall(text)]
