"""The secret behind a warehouse's pseudonyms, and behind the hashes in its suppression list."""

import re
import secrets

from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.storage.atomic_io import publish_path, sync_path
from hashgraph_dagster.storage.warehouse import Warehouse

KEY_FILE = "secret.key"


def load_secret_key(warehouse: Warehouse) -> str:
    """Return the key, creating it with mode 0600 on first use. It must never leave the warehouse."""
    path = warehouse.root / KEY_FILE
    if not path.exists():
        with warehouse.lock_temp_directory("key") as directory:
            if not path.exists():
                (directory / KEY_FILE).touch(mode=0o600)
                (directory / KEY_FILE).write_text(secrets.token_hex(16))
                publish_path(directory / KEY_FILE, path)
                sync_path(warehouse.root)
    key = path.read_text(errors="replace").strip()
    if not re.fullmatch("[0-9a-f]{32}", key):
        raise HashgraphError(f"{path} is damaged. Restore it from a backup.")
    return key
