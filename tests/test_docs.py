"""The manual's examples run, its commands parse, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from citewell import Researcher
from citewell.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text("utf-8")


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
    shutil.copytree(ROOT / "examples", "examples")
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


def test_the_readmes_first_command_prints_what_it_shows(cli):
    shutil.copytree(ROOT / "examples", "examples")
    line = re.search(r"^\./run citewell (.*)", README, re.M)[1]
    shown = re.search(r"^```text\n(.*?)^```", README, re.M | re.S)[1]
    result = cli(*shlex.split(line, comments=True))
    assert result.returncode == 0 and shown in result.stdout


def test_the_example_memo_has_the_two_errors_that_the_readme_tells_of():
    report = Researcher(model="none").check(ROOT / "examples" / "memo.md")
    wrong, invented = (one for one in report.statements if one.verdict != "supported")
    assert wrong.reason in README and "chain of bakeries" in invented.text


def test_the_readmes_index_has_every_page():
    index = README.partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
