"""Sources that have moved, or that cannot be reached."""

from pathlib import Path

import pytest
from standins import world
from standins.server import Reply
from standins.tavily import site
from standins.world import QUESTION

from citewell import Researcher


def kinds(report):
    return [change.change for change in report.changes]


@pytest.mark.parametrize("given", ["", "plant.md"])
def test_a_renamed_file_is_found_by_its_content(docs, given):
    old = Researcher(docs=[docs / given], model="none").ask(QUESTION)
    moved = (docs / "plant.md").rename(docs / "marlow.md")
    new = Researcher().refresh(old.id)
    assert kinds(new) == ["confirmed"] * len(old.statements)
    assert new.sources[0].url == moved.as_uri() and new.problems[0].kind == "renamed"
    assert set(kinds(Researcher().refresh(new.id))) == {"confirmed"}


def test_a_file_that_was_renamed_and_edited_is_compared(docs):
    old = Researcher(docs=[docs], model="none").ask(QUESTION)
    moved = (docs / "plant.md").rename(docs / "marlow.md")
    moved.write_text(moved.read_text().replace("412", "398"))
    assert kinds(Researcher().refresh(old.id))[0] == "changed"


def test_another_file_from_the_same_template_is_not_taken_for_it(docs):
    old = Researcher(docs=[docs], model="none").ask(QUESTION)
    other = (docs / "plant.md").rename(docs / "other.md")
    other.write_text(other.read_text().replace("Marlow Point", "Sele Sound"))
    assert kinds(Researcher().refresh(old.id))[0] == "source_gone"


def test_an_outage_is_no_change_and_costs_no_verdict(serve, model, monkeypatch, cli):
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    monkeypatch.setenv("CITEWELL_RETRY_SECONDS", "0")
    pages = {"/plant": world.html("plant")}
    # Only the judge finds this supported.
    model(world.script("The sea is harnessed there [E1].", verdicts=world.judging("supported")))
    url = f"{serve(site(pages)).url}/plant"
    old = Researcher(urls=[url], model="openai:gpt-4o-mini").ask(QUESTION)
    pages["/plant"] = Reply("", 503)
    result = cli("refresh", old.id, "--exit-on-change", "-o", "down.html")
    assert result.returncode == 0
    for shown in (result.stderr, Path("down.html").read_text()):
        assert "0 confirmed, 1 not checked (source unreachable)" in shown

    down = Researcher().refresh(Researcher().refresh(old.id).id)
    pages["/plant"] = world.html("plant")
    back = Researcher().refresh(down.id)
    assert kinds(back) == ["confirmed"]
    assert back.statements[0].model_dump(exclude={"at"}) == old.statements[0].model_dump(
        exclude={"at"}
    )
