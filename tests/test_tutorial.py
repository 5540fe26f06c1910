"""The tutorial's commands and the Python example, run as they are written."""

import json
import os
import re
import subprocess
from pathlib import Path

import networkx as nx
import pytest
from support.helpers import HASHGRAPH, ROOT


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.slow
def test_the_tutorial_and_the_python_example(hashgraph):
    environment = os.environ | {"PATH": f"{HASHGRAPH.parent}{os.pathsep}{os.environ['PATH']}"}
    output = {}
    for command in "".join(find_code_blocks("tutorial.md", "sh")).splitlines():
        result = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, (command, result.stderr)
        output[command.removeprefix("hashgraph ")] = result.stdout
    assert re.search(r"hiring +jobs +lasting", output["pairs"])
    assert re.search(r"flood +StormOrla +event", output["pairs"])
    assert "harbour" in output["related ferry"]
    for row in ("AskTheMayor +takeover", "library +takeover", "gardening +flood"):
        assert re.search(row, output["hijacks"])
    assert "SaltmereFC" not in output["hijacks"]
    assert "gullcoin" in output["explain AskTheMayor"]
    assert nx.read_gexf("storm.gexf").has_edge("flood", "stormorla")
    assert "gullcoin1" not in Path("share.html").read_text(encoding="utf-8")
    left_out = "select count(*) as n from post_hashtags where author_id = 'resident7' or hashtag like 'gull%'"
    assert json.loads(hashgraph("sql", left_out, "--format", "json").out) == [{"n": 0}]
    assert json.loads(hashgraph("sql", left_out, "--format", "json", "--warehouse", "demo-warehouse").out)[0]["n"] > 0

    [example] = find_code_blocks("questions.md", "python")
    exec(example, {})
