"""The manual's examples run, its commands parse, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from citewell.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages):
    return [
        pytest.param(code, id=page.name)
        for page in PAGES
        for language, code in re.findall(
            r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
        )
        if language in languages
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs_and_prints_what_it_says(code, capsys):
    shutil.copytree(ROOT / "docs", "docs")
    exec(code, {})
    printed = capsys.readouterr().out
    assert all(promised in printed for promised in re.findall(r"print\(.*\)  # (.*)", code))


@pytest.mark.parametrize("code", [b for b in blocks("sh", "") if "citewell " in b.values[0]])
def test_a_command_parses(code):
    for line in re.findall(r"(?:^|\s)citewell ([a-z].*?)(?: 2>.*)?$", code, re.M):
        command, words = get_command(app), shlex.split(line, comments=True)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("citewell", words)  # raises for an unknown flag or a missing argument


def test_the_readmes_first_command_answers(cli):
    shutil.copytree(ROOT / "docs", "docs")
    line = re.search(r"^\./run citewell (.*)", PAGES[0].read_text("utf-8"), re.M)[1]
    result = cli(*shlex.split(line, comments=True))
    assert result.returncode == 0 and "PDF" in result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
