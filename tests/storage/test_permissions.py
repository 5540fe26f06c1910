"""File modes of a warehouse."""

import os
import stat
from pathlib import Path

import pytest
from support.helpers import make_warehouse, write_csv

from hashgraph_dagster.privacy import inbox
from hashgraph_dagster.storage.warehouse import SETTINGS_FILE, Warehouse


@pytest.fixture(autouse=True)
def permissive_umask():
    previous_umask = os.umask(0o022)
    yield
    os.umask(previous_umask)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("directory_exists", [False, True])
def test_a_new_warehouse_is_private(tmp_path, directory_exists):
    root = tmp_path / "new"
    if directory_exists:
        root.mkdir()
    make_warehouse(root, topics=3)
    assert (get_mode(root), get_mode(root / SETTINGS_FILE)) == (0o700, 0o600)


def test_an_existing_warehouse_keeps_its_mode(warehouse):
    warehouse.root.chmod(0o750)
    assert get_mode(Warehouse.open_or_create(warehouse.root).root) == 0o750


@pytest.mark.parametrize("mode", [0o400, 0o600, 0o640, 0o664], ids=oct)
def test_changing_a_setting_keeps_the_file_mode(warehouse, mode):
    (warehouse.root / SETTINGS_FILE).chmod(mode)
    warehouse.update_settings({"topics": 3})
    assert (get_mode(warehouse.root / SETTINGS_FILE), warehouse.load_settings().topics) == (mode, 3)


def test_inbox_files_stay_private_when_forget_moves_them_out(warehouse):
    inbox_file = write_csv(warehouse.inbox / "a.csv", [])
    inbox.move_inbox_files(warehouse, [inbox_file], inbox.get_archive_directory(warehouse), [])
    [moved_file] = Path("warehouse-inputs").glob("*/a.csv")
    assert get_mode(moved_file.parent) == 0o700
