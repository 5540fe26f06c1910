"""Creating a cluster's `dagster.yaml`, and migrating that of any warehouse."""

import re
from pathlib import Path

from hashgraph_dagster.instance.paths import CONFIG_FILE, get_cluster_home, is_cluster
from hashgraph_dagster.storage.atomic_io import write_text
from hashgraph_dagster.storage.warehouse import Warehouse

TEMPLATE_PATH = Path(__file__).with_name("cluster.yaml")
OVERRIDES_MODULE = "hashgraph_dagster.instance.overrides"
EVENT_LOG_MODULE = "hashgraph_dagster.instance.event_log"
FORMAT_1_CLUSTER_MODULE = "hashgraph_dagster.cluster.launcher"
FORMAT_1_LOCAL_MODULE = "hashgraph_dagster.history.instance"


def create_cluster_config(warehouse: Warehouse) -> None:
    with warehouse.lock_temp_directory("dagster"):
        if not is_cluster(warehouse):
            get_cluster_home(warehouse).mkdir(exist_ok=True)
            write_text(get_cluster_home(warehouse) / CONFIG_FILE, TEMPLATE_PATH.read_text(encoding="utf-8"))


def migrate_config(path: Path) -> None:
    """Replace the classes that format 1 names in the file at `path`, and keep the user's other edits."""
    if not path.exists():
        return
    text = original = path.read_text(encoding="utf-8")
    if FORMAT_1_CLUSTER_MODULE in (launcher := _find_section(text, "run_launcher")):
        retries = "" if _find_section(text, "run_retries") else _find_section(TEMPLATE_PATH.read_text(), "run_retries")
        text = text.replace(launcher, retries)
    if event_log := _find_section(text, "event_log_storage"):
        text = text.replace(event_log, event_log.replace(FORMAT_1_LOCAL_MODULE, EVENT_LOG_MODULE))
    text = text.replace(FORMAT_1_CLUSTER_MODULE, OVERRIDES_MODULE).replace(FORMAT_1_LOCAL_MODULE, OVERRIDES_MODULE)
    if text != original:
        write_text(path, text)


def _find_section(yaml_text: str, key: str) -> str:
    """Return the lines of the top-level `key`, or an empty string. Parsing the YAML would lose its comments."""
    match = re.search(rf"^{key}:.*\n(?:\n* .*\n)*", yaml_text, re.MULTILINE)
    return match[0] if match else ""
