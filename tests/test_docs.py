"""The docs match the real commands, tables and settings."""

import re
import runpy

import pytest
import typer.main
from support.helpers import ROOT

from hashgraph_dagster.cli import app

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
CODE_PATTERN = re.compile(r"`+([^`]+)`+")
COMMANDS = typer.main.get_command(app).commands


def test_the_generated_pages_are_up_to_date():
    for name, page in runpy.run_path(str(ROOT / "docs" / "generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page(), "run `make docs`"


def test_every_command_is_documented_and_has_help():
    running = (ROOT / "docs" / "running.md").read_text(encoding="utf-8")
    assert [name for name, command in COMMANDS.items() if f"`hashgraph {name}" not in running or not command.help] == []


def find_wrong_calls(markdown):
    """Return each call of `hashgraph`, in a code block or span, whose command or options do not exist."""
    calls = re.findall(r"(?:^|bin/)hashgraph ([^#\n]+)", "\n".join(CODE_PATTERN.findall(markdown)), re.MULTILINE)
    return [call for call in calls if not is_valid_call(call.split())]


def is_valid_call(words):
    command = typer.main.get_command(app)
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        if not (command := command.commands.get(words.pop(0))):
            return False
    options = {"--help", *(name for option in command.params for name in option.opts)}
    return set(re.findall(r"--[a-z-]+", " ".join(words))) <= options


def test_a_wrong_command_or_option_is_found():
    wrong = ["rebuild", "export chart", "run --fast", "export graph --yes"]
    right = "hashgraph has `hashgraph run --dry-run`, and `hashgraph export graph --out a.gexf`."
    markdown = f"{right} `hashgraph {wrong[0]}`\n```sh\n" + "".join(f"hashgraph {call}\n" for call in wrong[1:]) + "```"
    assert find_wrong_calls(markdown) == wrong


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_options_exist(page):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    assert find_wrong_calls(text) == []
