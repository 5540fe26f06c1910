"""The package as users install it, and `dagster dev` in a checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.helpers import HASHGRAPH, ROOT
from support.serving import post_graphql, serve_ui

from hashgraph_dagster.tables import TABLES

pytestmark = pytest.mark.slow
ASSETS = {"alerts", "report", *(name for name, table in TABLES.items() if not table.enabled_by_setting)}


def fetch_asset_names(address):
    return {
        node["assetKey"]["path"][0]
        for node in post_graphql(address, "{ assetNodes { assetKey { path } } }")["assetNodes"]
    }


@pytest.fixture
def wheel(tmp_path):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "*-warehouse", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", "source"], check=True, capture_output=True)
    [path] = (tmp_path / "dist").glob("*.whl")
    return path


def test_the_wheel_has_every_source_file_and_no_other(wheel, tmp_path):
    source = tmp_path / "source"
    expected = {
        "hashgraph_dagster/" + path.relative_to(source).as_posix().removeprefix("hashgraph_dagster/")
        for directory in ("hashgraph_dagster", "assets", "sql")
        for path in (source / directory).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.extended
def test_a_wheel_in_a_new_environment_builds_the_demo_and_serves_the_ui(wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    programs = tmp_path / "env" / "bin"
    subprocess.run(
        [programs / "pip", "install", "--quiet", "--no-compile", "-c", ROOT / "requirements.lock", wheel], check=True
    )
    (tmp_path / "elsewhere").mkdir()
    result = subprocess.run([programs / "hashgraph", "demo"], cwd="elsewhere", capture_output=True, text=True)
    assert (result.returncode, "#AskTheMayor (" in result.stdout) == (0, True), result.stderr
    with serve_ui(programs / "hashgraph", "ui", "--warehouse", "demo-warehouse", cwd="elsewhere") as address:
        assert fetch_asset_names(address) == ASSETS


def test_dagster_dev_works_in_the_checkout(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    environment["HASHGRAPH_WAREHOUSE"] = str(tmp_path / "new")
    # Dagster stops on SIGTERM only where SIGINT is not ignored, as it is in a background job.
    with serve_ui(
        "env", "--default-signal=INT", HASHGRAPH.with_name("dagster"), "dev", cwd=ROOT, env=environment
    ) as address:
        assert fetch_asset_names(address) == ASSETS
