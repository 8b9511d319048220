"""Tables without a language model, over invented documents."""

import csv
import json

import pytest

from citewell import Researcher, UsageError
from citewell.jobs.table.asked import parse

FUNDING = {
    "a.md": "# Funding news\n\nVeltrix raised $12 million in March 2025. Sequana led the round.",
    "b.md": "# Robots\n\nBerlin robotics firm Quorra Labs raised €4 million from Nordhaven.",
    "c.md": "# Briefs\n\nOstrava Bio, a maker of enzymes, raised $30 million. Tindle hired a chef.",
    "d.md": "# Briefs\n\nMarrowby has not raised money. VELTRIX Inc. raised $12 million.",
}
ENFORCEMENT = {
    "a.md": "# Actions\n\nThe Harbour Commission fined Brandt Shipping $2 million for a spill.",
    "b.md": "# June\n\nKestrel Marine was fined by the Harbour Commission in June.",
    "c.md": "# July\n\nThe Harbour Commission praised Lowell Ferries for its safety record.",
}
RECALLS = {
    "a.md": "# Notice\n\nThe following products were recalled:\n\n- Zephyr Kettle\n- Dunmore Crib",
    "b.md": "# Halden Heater\n\nThis product was recalled because it can overheat.",
    "c.md": "# Pico Lamp\n\nThis product was never recalled.",
}


def folder(tmp_path, files):
    (tmp_path / "files").mkdir()
    for name, text in files.items():
        (tmp_path / "files" / name).write_text(text, "utf-8")
    return tmp_path / "files"


@pytest.mark.parametrize(
    ("question", "claim"),
    [
        ("Which modules are deprecated under PEP 594?", "X is deprecated under PEP 594."),
        ("AI start-ups that raised money in Q1", "X raised money."),
        ("List all products recalled in 2024", "X was recalled in 2024."),
        ("Which companies did the FTC fine in 2024?", "the FTC did fine X in 2024."),
        ("Which functions return a list?", "X returns a list."),
        ("enforcement actions against Acme", "X is against Acme."),
        ("deprecated modules", "X is deprecated."),
        ("Who won the prize?", "X won the prize."),
    ],
)
def test_a_question_becomes_a_claim(question, claim):
    assert parse(question).claim("X") == claim


def test_a_quarter_is_judged_by_dates():
    asked = parse("start-ups that raised money in Q1 2025")
    assert asked.in_period("on 3 March 2025", None) and asked.in_period("today", "2025-02-01")
    assert not asked.in_period("in April 2025", None) and not asked.in_period("March 2024", None)
    assert parse("start-ups that raised money in the first quarter of 2025") == asked
    assert asked.in_period("in the first quarter of 2025", "2025-05-01")
    assert not asked.in_period("in the fourth quarter of 2024", "2025-02-01")


@pytest.mark.parametrize(
    ("question", "files", "subjects"),
    [
        ("start-ups that raised money", FUNDING, ["ostrava bio", "quorra labs", "veltrix"]),
        (
            "Which companies were fined by the Harbour Commission?",
            ENFORCEMENT,
            ["brandt shipping", "kestrel marine"],
        ),
        (
            "Which products were recalled?",
            RECALLS,
            ["dunmore crib", "halden heater", "zephyr kettle"],
        ),
    ],
)
def test_subjects_are_listed_with_quotes(tmp_path, question, files, subjects):
    report = Researcher(docs=[folder(tmp_path, files)], model="none").table(question)
    rows = report.table.rows
    assert [row.subject.lower().removesuffix(" inc") for row in rows] == subjects
    assert report.status == "done" and report.table.coverage.documents == len(files)
    assert [row.statement for row in rows] == report.statements
    for row in rows:
        assert row.statement.quotes and row.subject in report.markdown[slice(*row.statement.at)]


def test_the_command_exports_and_says_that_columns_need_a_model(tmp_path, cli):
    twin = "<title>Halden Heater</title><h1>Halden Heater</h1><p>This product was recalled.</p>"
    docs = folder(tmp_path, RECALLS | {"b.html": twin})
    given = ["--docs", docs, "--model", "none", "--column", "date:date", "--json", "-o", "t.csv"]
    result = cli("table", "Which products were recalled?", *given)
    assert result.returncode == 0
    assert [p["kind"] for p in json.loads(result.stdout)["problems"]] == ["needs_model"]
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["date"], row["verdict"]) for row in rows] == [("not found", "supported")] * 3


def test_no_rows_is_no_evidence(tmp_path):
    report = Researcher(docs=[folder(tmp_path, RECALLS)], model="none").table("Which ships sank?")
    assert (report.status, report.table.rows) == ("no_evidence", [])


@pytest.mark.parametrize(
    ("columns", "message"),
    [(["a:numbr"], "Did you mean 'number'"), (["Date", "date:date"], "twice"), ([":text"], "name")],
)
def test_wrong_columns_are_refused(docs, columns, message):
    with pytest.raises(UsageError, match=message):
        Researcher(docs=[docs], model="none").table("Which plants?", columns)


def test_an_impossible_range_is_refused(cli, docs):
    result = cli("table", "Which plants?", "--docs", docs, "--since", "2025", "--until", "2024")
    assert result.returncode == 2 and "is after" in result.stderr
