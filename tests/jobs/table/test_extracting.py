"""Tables with a scripted language model, alone and inside `ask`."""

import re
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
from standins import world
from standins.models import Failure
from standins.server import Reply
from standins.tavily import site

from citewell import Researcher
from citewell.sources.catchall import Found
from citewell.sources.catchall_records import CatchAllRecords
from citewell.sources.providers.base import Hit

GPT = "openai:gpt-4o-mini"
QUESTION = "Which start-ups raised money?"
COLUMNS = ["amount:number", "profitable:boolean"]
NEWS = {
    "a": "Veltrix raised $12 million in a Series A round. Veltrix is not profitable.",
    "b": "VELTRIX Inc raised $15 million in a Series A round.",
    "c": "Veltrix raised $40 million in a Series B round.",
    "d": "Quorra raised $4 million in a seed round.",
}
DESIGN = {
    "conditions": ["It raised money."],
    "columns": [{"name": "amount", "type": "number"}],
    "queries": ["start-up raised million", "funding round", "seed round raised"],
}


def rows(call):
    found = []
    for label, text in call.evidence.items():
        for said in re.finditer(r"(\w[\w ]*) raised (\$\d+ million) in a (.*?) round\.", text):
            cells = [{"column": "Amount", "value": said[2], "claim": said[0]}]
            if "not profitable" in text:
                cells.append({"column": "profitable", "value": False})
            row = {"subject": said[1], "event": said[3], "claim": said[0], "cells": cells}
            found.append(row | {"evidence": [label]})
    return {"rows": found}


def script(extract=rows, **more):
    return world.script(conditions=DESIGN, rows=extract, **more)


@pytest.fixture
def news(tmp_path):
    (tmp_path / "news").mkdir()
    for name, text in NEWS.items():
        (tmp_path / "news" / f"{name}.md").write_text(f"# Funding {name}\n\n{text}")
    return tmp_path / "news"


def values(report, column):
    return [[cell.value for cell in row.cells[column]] for row in report.table.rows]


def test_rounds_stay_apart_conflicts_stand_together_and_no_is_not_missing(news, model):
    standin = model(script())
    report = Researcher(docs=[news], model=GPT).table(QUESTION, COLUMNS)
    assert (report.status, report.problems) == ("done", [])
    assert values(report, "amount") == [[4e6], [12e6, 15e6], [40e6]]
    assert values(report, "profitable") == [[], [False], []]
    assert "12 million USD [2] **or** 15 million USD [3] | no [2] |" in report.markdown
    assert sum("verdicts" not in call.fields for call in standin.calls) == 2


def test_what_the_passages_do_not_say_is_left_out(news, model, cli):
    def lying(call):
        label = call.label_of("Quorra")
        cells = [
            {"column": "amount", "value": "$9 million", "claim": NEWS["d"]},
            {"column": "profitable", "value": "no", "claim": NEWS["d"]},
        ]
        return {
            "rows": [
                {"subject": "Quorra", "claim": NEWS["d"], "evidence": [label], "cells": cells},
                {"subject": "Ghostly", "claim": NEWS["d"], "evidence": [label]},
                {"subject": "Phantom", "claim": "Phantom raised $4 million.", "evidence": [label]},
                {"subject": "Veltrix", "claim": NEWS["c"], "evidence": ["E99"]},
            ]
        }

    model(script(lying))
    report = Researcher(docs=[news], model=GPT).table(QUESTION, COLUMNS)
    [row] = report.table.rows
    assert (row.subject, row.cells) == ("Quorra", {"amount": [], "profitable": []})
    assert [problem.kind for problem in report.problems] == ["removed"] * 5
    assert "| Quorra | *failed its check* | *failed its check* |" in report.markdown
    [amount], [profitable] = row.failed.values()
    assert (amount.value, profitable.value) == (9e6, False)
    assert amount.statement.verdict in ("unsupported", "contradicted")
    assert amount.statement.quotes[0].text == NEWS["d"]
    for name in ("table.csv", "table.html", "table.zip"):
        cli("export", report.id, "-o", name)
    assert "Quorra,failed its check,failed its check," in Path("table.csv").read_text()
    assert "amount: 9,000,000 USD failed its check" in Path("table.csv").read_text()
    assert "“9,000,000 USD” failed its check" in Path("table.html").read_text()
    assert Researcher(model="none").check("table.zip", offline=True).problems == []

    (news / "d.md").write_text(f"# Funding d\n\nThis is news.\n\n{NEWS['d']}")
    [amount] = Researcher().refresh(report.id).table.rows[0].failed["amount"]
    assert amount.statement.quotes[0].text == NEWS["d"]


def test_a_value_fails_only_if_no_passage_gives_it_and_a_range_is_not_missing(news, model):
    def careless(call):
        found = rows(call)["rows"]
        for row in found:
            value = "$3 million to $5 million" if row["subject"] == "Quorra" else "$12 million"
            row["cells"] = [{"column": "amount", "value": value}]
        return {"rows": found}

    model(script(careless))
    quorra, first, _ = Researcher(docs=[news], model=GPT).table(QUESTION, COLUMNS).table.rows
    assert [cell.value for cell in first.cells["amount"]] == [12e6] and not first.failed
    assert quorra.failed["amount"][0].statement.reason == "It is not one number."


def test_a_resumed_table_repeats_nothing(news, model):
    standin = model(script(Failure(401, "The key has expired.")))
    failed = Researcher(docs=[news], model=GPT).table(QUESTION)
    assert failed.status == "failed"
    standin.script = script()
    report = Researcher().resume(failed.id)
    assert (report.status, len(report.table.rows)) == ("done", 3)
    assert sum("conditions" in call.fields for call in standin.calls) == 1


def test_a_cap_or_an_unusable_reply_makes_it_partial(news, model):
    model(script(lambda call: "No." if "Quorra" in call.text else rows(call)))
    researcher = Researcher(docs=[news], model=GPT)
    capped = researcher.table(QUESTION, max_tokens=2000)
    assert (capped.status, capped.table.coverage.stopped) == ("partial", "The budget ran out.")
    report = researcher.table(QUESTION)
    assert report.status == "partial" and report.table.rows


@pytest.fixture
def web(serve, monkeypatch):
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    html = "<html><title>News {0}</title><body><article><p>{1}</p></article></body></html>"
    return serve(site({f"/{name}": html.format(name, text) for name, text in NEWS.items()})).url


def test_the_web_is_swept_until_a_round_adds_nothing(web, model, tavily):
    model(script())
    results = {"Quorra": "c", "funding": "a", "seed": "d"}
    tavily(lambda query: [f"{web}/{results.get(query.split()[0], 'a')}"])
    coverage = Researcher(search=["tavily"], model=GPT).table(QUESTION).table.coverage
    assert coverage.new_rows == [2, 1, 0] and "no new rows" in coverage.stopped
    assert coverage.estimate.low <= coverage.estimate.missing <= coverage.estimate.high
    assert "too low" in coverage.bias


def test_an_outage_is_a_failure_that_can_be_resumed(web, model, tavily):
    model(script())
    search = tavily(lambda query: Reply("Bad request", 400))
    failed = Researcher(search=["tavily"], model=GPT).table(QUESTION)
    assert failed.status == "failed"
    search.results = lambda query: [f"{web}/d"]
    report = Researcher().resume(failed.id)
    assert (report.status, len(report.table.rows)) == ("done", 1)


def test_records_give_rows_only_through_their_pages(web, docs, model, monkeypatch):
    async def records(catchall, *asked):
        page = await catchall._indexes.read(Hit(url=f"{web}/d"))
        return [(Found(title="Quorra", values={"amount": 9}), [page]), (Found(title="Gone"), [])]

    monkeypatch.setattr(CatchAllRecords, "records", records)
    monkeypatch.setattr(CatchAllRecords, "pages", AsyncMock(return_value=[]))
    monkeypatch.setenv("CATCHALL_API_KEY", "key")
    model(script())
    report = Researcher(docs=[docs], search=["catchall"], model=GPT).table(QUESTION)
    assert values(report, "amount") == [[4e6]] and "could be read: 1" in report.markdown


def test_ask_hands_over_a_list_and_code_adds_it_up(news, model):
    def written(call):
        return f"{NEWS['d']} [{call.label_of('Quorra')}]"

    model(script(topics={"topics": [{"question": QUESTION, "listing": True}]}, report=written))
    report = Researcher(docs=[news], model=GPT).ask("How much was raised?", depth="quick")
    assert report.status == "done" and "Supported rows found: 3" in report.markdown
    total = next(s for s in report.statements if s.text.startswith("The sum"))
    assert "44,000,000 USD, over 2 of these 3 rows" in total.text and len(total.quotes) == 2
    assert "| Veltrix (Series B) | 40 million USD |" in report.markdown


def test_a_refresh_reads_only_what_has_changed(news, model):
    standin = model(script())
    old = Researcher(docs=[news], model=GPT).table(QUESTION, COLUMNS)
    standin.calls.clear()
    assert {change.change for change in Researcher().refresh(old.id).changes} == {"confirmed"}
    assert not standin.calls
    (news / "d.md").write_text("# Funding d\n\nQuorra raised $6 million in a seed round.")
    new = Researcher().refresh(old.id)
    assert values(new, "amount") == [[6e6], [12e6, 15e6], [40e6]]
    changed = [(c.subject, c.column) for c in new.changes if c.change != "confirmed"]
    assert changed == [("Quorra", "amount")]
    assert not any("Veltrix" in call.text for call in standin.calls)
