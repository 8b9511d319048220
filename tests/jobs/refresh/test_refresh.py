import json

import pytest
from standins import world
from standins.server import Reply
from standins.tavily import site
from standins.world import QUESTION

from citewell import Researcher, UsageError

GPT = "openai:gpt-4o-mini"


def edit(docs, old, new):
    path = docs / "plant.md"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def kinds(report):
    return [change.change for change in report.changes]


@pytest.fixture
def written(docs, model):
    mended = {"rewrites": [{"number": 1, "text": "The plant produced 398 gigawatt-hours [E1]."}]}
    standin = model(world.script(rewrites=mended))
    report = Researcher(docs=[docs], model=GPT).ask(QUESTION)
    assert [s.verdict for s in report.statements] == ["supported"] * 2
    standin.calls.clear()
    return report, standin


def test_unchanged_sources_cost_no_model_call(written):
    old, standin = written
    new = Researcher().refresh(old.id)
    assert (kinds(new), standin.calls, new.previous) == (["confirmed"] * 2, [], old.id)
    assert [s.text for s in new.statements] == [s.text for s in old.statements]
    assert new.markdown[slice(*new.statements[0].at)].startswith("The Marlow Point")


def test_only_the_changed_statement_is_rewritten_and_the_old_run_stays(written, docs, cli):
    old, standin = written
    edit(docs, "412", "398")
    new = Researcher().refresh(old.id)
    assert kinds(new) == ["changed", "confirmed"]
    assert [call.fields for call in standin.calls] == [{"rewrites"}, {"verdicts"}]
    assert "fish pass" not in standin.calls[0].text
    change = new.changes[0]
    assert "412" in change.before.quotes[0].text and "398" in change.after.quotes[0].text
    assert (change.after.verdict, new.statements[1].text) == ("supported", old.statements[1].text)
    assert json.loads(cli("show", old.id, "--json").stdout) == old.model_dump(mode="json")


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("produced 412 gigawatt-hours of electricity", "generated 412 GWh of power", "confirmed"),
        ("The Marlow", "## Output\n\nFigures follow.\n\nThe Marlow", "confirmed"),
        ("plant produced", "plant never produced", "contradicted"),
        ("412", "421", "changed"),
        (world.PLANT[0], "Visitors are welcome.", "changed"),
    ],
)
def test_a_digest_tells_edits_of_fact_from_edits_of_wording(docs, cli, old, new, change):
    first = Researcher(docs=[docs], model="none").ask(QUESTION)
    edit(docs, old, new)
    report = Researcher().refresh(first.id)
    assert kinds(report)[0] == change and "new" not in kinds(report)
    for quote in report.statements[0].quotes:
        stored = cli("show", report.id, "--source", quote.source).stdout
        assert stored[quote.start : quote.end] == quote.text


def test_like_sentences_do_not_make_up_for_an_edited_one(tmp_path):
    lines = [
        "mean: A read-only property for the arithmetic mean of a normal distribution.",
        "stdev: A read-only property for the standard deviation of a normal distribution.",
        "variance: A read-only property for the variance of a normal distribution. "
        "Equal to the square of the standard deviation.",
    ]
    (file := tmp_path / "api.txt").write_text(text := "\n\n".join(lines))
    old = Researcher(docs=[file], model="none").ask(lines[1])
    file.write_text(text.replace("stdev: A read-only", "stdev: A writable"))
    assert "changed" in kinds(Researcher().refresh(old.id))


def test_a_new_source_is_quoted_and_may_contradict(written, docs):
    old, standin = written
    audit = "The Marlow Point tidal plant produced 377 gigawatt-hours of electricity in 2024."
    (docs / "audit.md").write_text(f"# Audit of Marlow Point\n\n{audit}")
    new = Researcher().refresh(old.id)
    assert kinds(new) == ["contradicted", "confirmed", "new"] and not standin.calls
    assert new.changes[0].after.quotes[0].text == audit == new.changes[2].after.text
    assert "new" not in kinds(Researcher().refresh(new.id))


def test_another_years_figure_is_new_but_no_contradiction(written, docs):
    later = "The Marlow Point tidal plant produced 430 gigawatt-hours of electricity in 2025."
    (docs / "later.md").write_text(f"# Marlow Point\n\n{later}")
    assert kinds(Researcher().refresh(written[0].id)) == ["confirmed", "confirmed", "new"]


@pytest.mark.parametrize(
    ("reply", "change"),
    [
        (Reply("", 410), "source_gone"),
        (Reply("", 500), "unreachable"),
        (
            world.html("plant").replace("<title>", "<title>RETRACTED: ").replace("h1>", "p>"),
            "retracted",
        ),
        (world.html("plant").replace("412", "398"), "changed"),
    ],
)
def test_a_page_is_fetched_afresh_and_its_fate_is_named(serve, monkeypatch, reply, change):
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    pages = {"/plant": world.html("plant")}
    old = Researcher(urls=[f"{serve(site(pages)).url}/plant"], model="none").ask(QUESTION)
    pages["/plant"] = reply
    new = Researcher().refresh(old.id)
    assert kinds(new)[0] == change
    assert (new.statements[0].verdict == "supported") == (change == "changed")
    pages["/plant"] = world.html("plant")
    if change == "unreachable":
        assert set(kinds(Researcher().refresh(new.id))) == {"confirmed"}


def test_the_exit_code_tells_of_a_change(docs, cli):
    old = Researcher(docs=[docs / "plant.md"], model="none").ask(QUESTION)
    assert cli("refresh", old.id, "--exit-on-change").returncode == 0
    (docs / "plant.md").unlink()
    result = cli("refresh", old.id, "--exit-on-change")
    assert result.returncode == 4 and "Source gone" in result.stdout


def test_only_finished_research_can_be_refreshed(docs):
    with pytest.raises(UsageError, match="no run"):
        Researcher().refresh("abc")
    paused = Researcher(docs=[docs], model="none").ask(QUESTION, review=True)
    with pytest.raises(UsageError, match="Resume it"):
        Researcher().refresh(paused.id)


def test_a_table_is_refreshed_row_by_row(tmp_path):
    folder = tmp_path / "news"
    folder.mkdir()

    def write(name, text):
        (folder / f"{name}.md").write_text(f"# {name}\n\n{name} {text}")

    for name in ("Aldo Robotics", "Brill Labs", "Corva Systems"):
        write(name, "raised a Series A round in March.")
    old = Researcher(docs=[folder], model="none").table("Which companies raised a Series A round?")
    write("Aldo Robotics", "has closed its office.")
    (folder / "Brill Labs.md").unlink()
    write("Dunmore Optics", "raised a Series A round in May.")
    new = Researcher().refresh(old.id)
    assert {change.subject: change.change for change in new.changes} == {
        "Aldo Robotics": "changed",
        "Brill Labs": "source_gone",
        "Corva Systems": "confirmed",
        "Dunmore Optics": "new",
    }
    assert [row.statement.verdict == "supported" for row in new.table.rows] == [0, 0, 1, 1]
