"""A matrix with every kind of cell, built by the code that builds real ones."""

from citewell.domain.documents import Document
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import Column, Coverage, Report
from citewell.report.tables import building
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated

ASKED = "What does it make, for whom, and how does it sell it?"
COLUMNS = [
    Column(name="revenue", type="number"),
    Column(name="margin", type="number", formula="[net income] / [revenue] | %, 1"),
    Column(name="quay", type="number"),
    Column(name="status"),
    Column(name="version"),
    Column(name=ASKED),
]
MAKES = "Turbine blades for tidal plants, which it sells through dealers after a final inspection."
HOSTILE = "=1+1 <img src=//x.test/a onerror=alert(1)>"
MILLIONS = {"scale": 10**6, "period": "fiscal 2023"}


def matrix(kind="subjects"):
    """The report, and its documents."""
    documents = {}

    def row(subject, values, event="", failed=None, blanks=None):
        url = f"file:///filings/{subject.lower()}-{len(documents)}.md"
        text = f"{subject} reports on its year, with these figures."
        documents[url] = Document(url=url, title=f"{subject} annual report", text=text)
        quotes = [Span(url, 0, len(text))]

        def cell(column, value, unit=None, more=None, verdict="supported"):
            said = f"The {column} of {subject} is {value}."
            sentence = Sentence(text=said, quotes=quotes, verdict=verdict, reason="As read.")
            return [DraftCell(value=value, unit=unit, sentence=sentence, **(more or {}))]

        return DraftRow(
            subject=subject,
            event=event,
            sentence=Sentence(text=subject, verdict="uncited", quotes=quotes),
            cells={name: cell(name, *given) for name, given in values.items()},
            failed={name: cell(name, *given) for name, given in (failed or {}).items()},
            blanks=blanks or {},
        )

    def fields(status, version):
        return {"status": [status], "version": [version]}

    rows = [
        row(
            "Aldo",
            {"revenue": [1_204_000_000, "USD", MILLIONS], "margin": [12.5, "%"]}
            | {"quay": [3, "miles"], **fields("Final", "3.10"), ASKED: [HOSTILE]},
            event="restated",
        ),
        row(
            "Brill",
            {"revenue": [950_000_000, "EUR", MILLIONS], "margin": [8.1, "%", None, "partial"]}
            | {"quay": [800, "m"], **fields("Finalised", "3.1"), ASKED: [MAKES]},
        ),
        row(
            "Corva",
            {"revenue": [87_500_000, "USD", {"scale": 1000, "period": "fiscal 2022"}]}
            | {"quay": [2, "km"], **fields("Draft", "3.9")},
            blanks={"margin": "not_calculated", ASKED: "not_stated"},
        ),
        row(
            "Dunmo",
            fields("Final", "3.1.2"),
            failed={"revenue": [40_000_000, "USD", MILLIONS, "contradicted"]},
            blanks={"margin": "not_calculated", "quay": "not_looked_for", ASKED: "not_looked_for"},
        ),
    ]
    table = Tabulated(kind=kind, columns=COLUMNS, rows=rows, coverage=Coverage(documents=4))
    blank = Report(id="0123456789ab", question="How did they do?", status="done", kind="table")
    return building.render(blank, table, documents), documents
