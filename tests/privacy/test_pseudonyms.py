import pytest

from hashgraph_dagster.errors import HashgraphError
from hashgraph_dagster.privacy.pseudonyms import Pseudonyms
from hashgraph_dagster.storage.secret_key import KEY_FILE
from hashgraph_dagster.storage.warehouse import Warehouse


def test_each_warehouse_keeps_a_private_key_of_its_own(tmp_path):
    one, other = (Warehouse.open_or_create(tmp_path / name) for name in "ab")
    assert Pseudonyms.from_warehouse(one).hash_account("ann") == Pseudonyms.from_warehouse(one).hash_account("@Ann")
    assert Pseudonyms.from_warehouse(one).hash_account("ann") != Pseudonyms.from_warehouse(other).hash_account("ann")
    assert (one.root / KEY_FILE).stat().st_mode & 0o777 == 0o600


def test_an_emptied_key_is_refused(tmp_path):
    warehouse = Warehouse.open_or_create(tmp_path)
    (tmp_path / KEY_FILE).touch()
    with pytest.raises(HashgraphError, match="damaged"):
        Pseudonyms.from_warehouse(warehouse)


@pytest.mark.parametrize("handle", ["Ann_1", "ann.bsky.social", "ann@a-b.example"])
def test_a_mention_gets_the_name_of_its_account(handle):
    names = Pseudonyms("key")
    assert names.hash_mentions(f"ask @{handle}. Or write to bob@a.org") == [names.hash_account(handle)]
