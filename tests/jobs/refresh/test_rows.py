"""Refreshing a table whose cells a scripted model has read."""

import re
from pathlib import Path

import pytest
from standins import world
from standins.server import Reply
from standins.tavily import site

from citewell import Researcher

GPT = "openai:gpt-4o-mini"
QUESTION = "Which start-ups raised money?"
COLUMNS = ["amount:number", "staff:number", "lead"]
QUORRA = "Quorra raised $4 million from Tern Capital and has 31 employees."
VELTRIX = "Veltrix raised $12 million from Oak Partners and has 58 employees."
DEAL = re.compile(r"(\w+) raised (\$\d+ million) from (\w+ \w+) and has (\d+) employees\.")


def rows(call):
    """Each cell's claim is the whole sentence."""
    found = []
    for label, text in call.evidence.items():
        for said in DEAL.finditer(text):
            values = {"amount": said[2], "lead": said[3], "staff": said[4]}
            cells = [{"column": c, "value": v, "claim": said[0]} for c, v in values.items()]
            found.append(
                {"subject": said[1], "claim": said[0], "cells": cells, "evidence": [label]}
            )
    return {"rows": found}


@pytest.fixture
def standin(model):
    return model(world.script(conditions={"conditions": ["It raised money."]}, rows=rows))


@pytest.fixture
def write(tmp_path, standin):
    (tmp_path / "news").mkdir()

    def write(name, *paragraphs):
        (tmp_path / "news" / f"{name}.md").write_text("\n\n".join(["# Funding", *paragraphs]))

    return write


@pytest.fixture
def table(tmp_path):
    return lambda: Researcher(docs=[tmp_path / "news"], model=GPT).table(QUESTION, COLUMNS)


def different(report):
    return [(c.subject, c.column, c.change) for c in report.changes if c.change != "confirmed"]


def values(row, of="cells"):
    return {name: [cell.value for cell in own] for name, own in getattr(row, of).items() if own}


@pytest.mark.parametrize(
    ("old", "new", "column", "value"),
    [("$4 m", "$6 m", "amount", 6e6), ("Tern Capital", "Lark Ventures", "lead", "Lark Ventures")],
)
def test_one_value_of_a_sentence_changes_one_cell(write, table, old, new, column, value):
    write("a", QUORRA)
    first = table()
    write("a", QUORRA.replace(old, new))
    report = Researcher().refresh(first.id)
    assert different(report) == [("Quorra", column, "changed")]
    assert values(report.table.rows[0]) == values(first.table.rows[0]) | {column: [value]}
    assert {s.verdict for s in report.all_statements()} == {"supported"}


def test_without_a_model_the_changed_value_fails_and_the_others_stand(write, table):
    write("a", QUORRA)
    first = table()
    write("a", QUORRA.replace("$4", "$6"))
    report = Researcher(model="none").refresh(first.id)
    assert [column for _, column, _ in different(report) if column] == ["amount"]
    [row] = report.table.rows
    assert values(row) == {"staff": [31], "lead": ["Tern Capital"]}
    assert values(row, "failed") == {"amount": [4e6]}


def test_a_settled_conflict_leaves_the_table(write, table, cli):
    write("a", QUORRA)
    write("b", "It was a busy week for young firms in the north.", QUORRA.replace("$4", "$5"))
    first = table()
    assert sorted(values(first.table.rows[0])["amount"]) == [4e6, 5e6]
    write("b", "It was a busy week for young firms in the north.", QUORRA)
    report = Researcher().refresh(first.id)
    assert different(report) == [("Quorra", "amount", "changed")]
    cli("export", report.id, "-o", "table.csv")
    exported = Path("table.csv").read_text()
    assert "4000000" in exported and not re.search(r"conflict|5000000|\$5", exported)


@pytest.mark.parametrize("judge", [GPT, "none"])
def test_a_correction_contradicts_its_cell_alone(write, table, judge):
    write("a", QUORRA, VELTRIX)
    first = table()
    write("a", QUORRA, VELTRIX, "Correction: 85 employees, not 58.")
    report = Researcher(model=judge).refresh(first.id)
    assert different(report) == [
        ("Veltrix", None, "contradicted"),
        ("Veltrix", "staff", "contradicted"),
    ]
    assert values(report.table.rows[1], "failed") == {"staff": [58]}
    assert "85 employees" in report.table.rows[1].failed["staff"][0].statement.quotes[0].text

    # The wrong figure still stands in the source, and is read from it again.
    write("a", QUORRA, VELTRIX, "Correction: 85 employees, not 58.", "Comments are welcome.")
    again = Researcher().refresh(report.id)
    assert not different(again) and "staff" not in values(again.table.rows[1])


def test_a_closure_is_news_of_its_own_row(write, table):
    write("a", QUORRA, VELTRIX)
    first = table()
    write("a", QUORRA, VELTRIX, "Quorra went out of business in May.")
    report = Researcher().refresh(first.id)
    assert different(report) == [("Quorra", None, "new")]
    assert "Now: “Quorra went out of business in May.”" in report.markdown


@pytest.fixture
def cut_off(standin, serve, monkeypatch):
    """A table of pages that a cap cut short, and the pages."""
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    monkeypatch.setenv("CITEWELL_RETRY_SECONDS", "0")
    pages = {}
    for n in range(21):
        name = f"Firm{chr(97 + n) * 3}"
        talks = " ".join(
            f"Bank {name}{i} joined the talks with {name} in week {i}." for i in range(9)
        )
        deal = QUORRA.replace("Quorra", name).replace("$4", f"${n + 2}")
        pages[f"/{n}"] = f"<html><title>{name}</title><main><p>{deal} {talks}</p></main>"
    base = serve(site(pages)).url
    researcher = Researcher(urls=[base + path for path in pages], model=GPT)
    whole = researcher.table(QUESTION, COLUMNS)
    cap = whole.usage.input_tokens + whole.usage.output_tokens
    partial = researcher.table(QUESTION, COLUMNS, max_tokens=cap)
    assert partial.status == "partial" and 0 < len(partial.table.rows) < len(whole.table.rows) == 21
    return partial, pages


def test_a_table_that_was_cut_off_gets_the_rest_or_stays_partial(cut_off):
    partial, pages = cut_off

    def outcome(report):
        whole = "Every document was considered" in report.markdown
        return report.status, len(report.table.rows) == 21, whole

    assert outcome(Researcher().refresh(partial.id, max_tokens=10**6)) == ("done", True, True)
    assert outcome(Researcher().refresh(partial.id, max_tokens=500)) == ("partial", False, False)
    assert outcome(Researcher(model="none").refresh(partial.id))[::2] == ("partial", False)
    pages.update(dict.fromkeys(pages, Reply("", 503)))
    assert outcome(Researcher().refresh(partial.id, max_tokens=10**6)) == ("partial", False, False)
