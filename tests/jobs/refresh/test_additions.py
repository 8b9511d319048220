"""A source that keeps the quoted words, and gains others."""

import re
from pathlib import Path

import pytest
from standins import world
from standins.world import QUESTION

from citewell import Researcher

GPT = "openai:gpt-4o-mini"
CORRECTION = "Correction: 388, not 412."


def add(docs, text, name="plant.md"):
    (docs / name).write_text(f"{(docs / name).read_text()}\n\n{text}")


def kinds(report):
    return [change.change for change in report.changes]


def weighing(**answer):
    return {"additions": [{"id": "E1", **answer}]}


@pytest.fixture
def written(docs, model):
    standin = model(world.script())
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION)
    assert [s.verdict for s in report.statements] == ["supported"] * 2
    standin.calls.clear()
    return report, standin


@pytest.mark.parametrize(
    ("addition", "output"),
    [
        (CORRECTION, "contradicted"),
        ("## Errata\n\nOutput in 2024 was 388 gigawatt-hours.", "contradicted"),
        ("Correction, 3 March 2025: we gave 412. The right figure is 388.", "contradicted"),
        ("In 2025 the plant produced 430 gigawatt-hours.", "confirmed"),
        ("Output reached 430 GWh in 2025, up from 412.", "confirmed"),
        ("The plant was closed permanently in June 2026.", "confirmed"),
        ("The plant stopped generating on 9 March.", "confirmed"),
        ("Correction: the plant has 22 turbines, not 24.", "confirmed"),
    ],
)
def test_a_correction_contradicts_and_an_update_is_new(written, docs, addition, output):
    add(docs, addition)
    new = Researcher(model="none").refresh(written[0].id)
    assert kinds(new) == [output, "confirmed", "new"]
    assert new.changes[2].after.text == addition.rpartition("\n")[2]
    assert (new.statements[0].verdict == "supported") == (output == "confirmed")
    assert not any(change.real for change in Researcher().refresh(new.id).changes)


@pytest.mark.parametrize(
    "addition",
    [
        "The visitor centre is closed on Mondays.",
        "Correction: the photographer's name was misspelt.",
        "In 2024 the Marlow Point tidal plant produced 412 gigawatt-hours.",
        "Tours of the Marlow Point tidal plant cost £6.",
    ],
)
def test_a_harmless_addition_is_no_change(written, docs, addition):
    add(docs, addition)
    assert kinds(Researcher(model="none").refresh(written[0].id)) == ["confirmed"] * 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("in 2024. ", f"in 2024. {CORRECTION} "),
        ("in 2024. ", "in 2024 (correction: 388, not 412). "),
        ("It opened", f"{CORRECTION} It opened"),
    ],
)
def test_a_correction_inside_a_quotation_is_seen(docs, cli, old, new):
    first = Researcher(docs=[docs / "plant.md"], model="none").ask(QUESTION)
    (docs / "plant.md").write_text((docs / "plant.md").read_text().replace(old, new))
    report = Researcher().refresh(first.id)
    assert kinds(report)[0] == "contradicted" and re.search("Now: .*388, not 412", report.markdown)
    cli("export", report.id, "-o", "new.zip")
    assert Researcher(model="none").check("new.zip", offline=True).problems == []


def test_a_correction_in_one_source_contradicts_another(written, docs):
    add(docs, "The Marlow Point tidal plant produced 377 gigawatt-hours in 2024.", "fish.md")
    new = Researcher(model="none").refresh(written[0].id)
    assert kinds(new) == ["contradicted", "confirmed", "new"]


def test_it_is_plain_that_a_statement_was_not_reworded(written, docs, cli):
    (docs / "plant.md").write_text((docs / "plant.md").read_text().replace("412", "398"))
    new = Researcher(model="none").refresh(written[0].id)
    cli("export", new.id, "-o", "new.html")
    now = Path("new.html").read_text().partition(">Now</p>")[2].partition("</div>")[0]
    assert "398" in now and "412" not in now and "It is out of date" in now
    assert re.search(r"Now: “[^”]*398[^”]*”\s+- The report still has the old", new.markdown)


def test_the_judge_decides_in_one_call_for_the_changed_source(written, docs):
    old, standin = written
    standin.script = world.script(additions=weighing(updates=[1], reason="It no longer runs."))
    add(docs, "The sluices were welded shut, and the last shift went home.")
    assert kinds(Researcher().refresh(old.id)) == ["confirmed", "confirmed", "new"]
    [call] = standin.calls
    assert "1. The Marlow Point" in call.text and "fish pass" not in call.text

    add(docs, "The car park has closed.")
    standin.script = world.script(additions={"additions": [{"id": "E1"}, {"id": "E2"}]})
    new = Researcher().refresh(old.id)
    assert (kinds(new), new.problems) == (["confirmed"] * 2, [])


@pytest.mark.parametrize(
    "reply", [{"additions": []}, weighing(corrects=[7]), "Nothing has changed."]
)
def test_a_judge_that_does_not_answer_gives_no_all_clear(written, docs, reply):
    old, standin = written
    standin.script = world.script(additions=reply)
    add(docs, CORRECTION)
    new = Researcher().refresh(old.id)
    assert kinds(new)[0] == "contradicted" and "judge_failed" in [p.kind for p in new.problems]


@pytest.mark.parametrize(("figure", "verdict"), [("388", "supported"), ("412", "contradicted")])
def test_a_rewording_must_heed_the_correction(written, docs, figure, verdict):
    old, standin = written
    text = f"In 2024 the plant produced {figure} gigawatt-hours [E1][E2]."
    standin.script = world.script(
        additions=weighing(corrects=[1]),
        rewrites={"rewrites": [{"number": 1, "text": text}]},
        verdicts=world.judging("supported"),
    )
    add(docs, "Correction: the plant produced 388 gigawatt-hours in 2024, not 412.")
    new = Researcher().refresh(old.id)
    assert kinds(new)[0] == "contradicted"
    assert figure in new.statements[0].text and new.statements[0].verdict == verdict
