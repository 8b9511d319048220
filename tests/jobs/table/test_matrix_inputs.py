"""A matrix from documents and columns as people write them, and as they change."""

import asyncio
import random
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from citewell import Researcher
from citewell.domain.documents import UPLOAD
from citewell.domain.drafts import Sentence
from citewell.domain.report import Column
from citewell.jobs.table.columns import parse_columns
from citewell.jobs.table.matrix import fields, subjects
from citewell.reading.identity import headers
from citewell.reading.readers import parse
from citewell.report.tables import formulas
from citewell.report.tables.calculated import calculate
from citewell.report.tables.rows import DraftRow

SIGNS = "+-*/^"


def read(text, name="lease.txt"):
    return parse(text.encode(), f"file:///leases/{name}")


def settled(document, *asked):
    columns = parse_columns(asked)
    return [
        [cell.value for cell in fields.settled(column, "Lease", [document], "Terms", columns)]
        for column in columns
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Tenant: Acme Ltd\nNotice Period: 3 months\nRent: $900"),
        ("a.txt", "Notice Period: 3 months\nTenant: Acme Ltd\nRent: $900"),
        ("a.txt", "TENANT: Acme Ltd\nNOTICE PERIOD: 3 months\nRENT: $900"),
        ("a.txt", "tenant: Acme Ltd\nstatus: Signed\nnotice period: 3 months\nrent: $900"),
        ("a.txt", "Tenant: Acme Ltd\nStart Date: 3 May 2024\nRent: $900\nNotice period: 3 months"),
        ("a.md", "- **Tenant:** Acme Ltd\n- Notice period: 3 months\n- Rent (monthly): $900"),
        ("a.csv", "Tenant,Notice Period,Rent\nAcme Ltd,3 months,900"),
    ],
)
def test_fields_as_people_write_them(name, text):
    found = settled(read(text, name), "tenant", "notice period", "rent:number")
    assert found == [["Acme Ltd"], ["3 months"], [900]]


def test_one_row_of_many_does_not_speak_for_its_file():
    assert settled(read("Tenant,Status\nAcme,Signed\nBirch,Draft", "a.csv"), "status") == [[]]


def test_any_field_is_a_span_of_its_document():
    chance, count = random.Random(19), 0
    pieces = ["Status", ": ", ": ", " ", "Due Date", "a", "\n", "\n\n", ";", "É", "(x)", "1", "ß+"]
    for _ in range(200):
        document = read("Rent" + "".join(chance.choices(pieces, k=chance.randint(1, 14))))
        for field in headers.labelled(document, chance.sample(pieces, 2)):
            span, count = document.text[field.start : field.end], count + 1
            assert span.startswith(field.label) and span.endswith(field.value) and field.value
    assert count > 30


def test_a_formula_names_only_columns_that_are_there():
    assert parse_columns(["Größe:number", "half = größe / 2"])[1].formula == "[Größe] / 2"
    assert [c.formula for c in parse_columns(["net = after tax", "half = net / 2"])] == ["", ""]


def test_any_formula_over_any_figures_gives_a_cell_or_says_why_not():
    figures = ["0", "-5", "(5)", "$3", "€2.5 billion", "1,204", "4.5%", "5 MW", "9" * 25, "5-7"]
    chance, worked = random.Random(19), 0
    for _ in range(150):
        document = read("Rent: {}\n\nArea: {}".format(*chance.choices(figures, k=2)))
        terms = chance.choices(["rent", "AREA", "[area]", "abs(rent)", "2"], k=2)
        formula = f"rent {chance.choice(SIGNS)} ({f' {chance.choice(SIGNS)} '.join(terms)})"
        columns = parse_columns(["rent:number", "area:number", f"result = {formula}"])
        row = DraftRow(subject="Lease", sentence=Sentence(text="A lease."))
        for name in ("rent", "area"):
            row.cells[name] = fields.settled(Column(name=name, type="number"), "", [document], "")
        faults = calculate(row, columns, {document.url: document})
        is_given = all(row.cells[name] for name in formulas.inputs(columns[2], columns))
        assert len(faults) + len(row.cells.get("result", [])) == is_given, formula
        worked += "result" in row.cells
    assert worked > 20


def test_a_refresh_follows_each_rows_document_and_calculates_its_cells_again(tmp_path):
    def write(name, title, rent):
        (folder / name).write_text(f"# {title}\n\nRent: ${rent}\n\nArea: 100\n")

    (folder := tmp_path / "leases").mkdir()
    write("a.md", "Acme lease", 900)
    researcher = Researcher(docs=[folder], model="none")
    columns = ["rent:number", "area:number", "rate = rent / area"]
    first = researcher.table("Leases", columns, per_document=True)
    write("b.md", "Birch lease", 500)
    longer = researcher.extend(first.id, rows=["Birch"])
    write("a.md", "Acme lease", 800)
    write("b.md", "Birch lease", 600)
    write("c.md", "Acme lease", 100)
    report = researcher.refresh(longer.id)
    assert [(row.subject, [c.value for c in row.cells["rate"]]) for row in report.table.rows] == [
        ("Acme lease", [8]),
        ("Birch", [6]),
        ("Acme lease (c.md)", [1]),
    ]
    assert {change.change for change in report.changes} == {"confirmed", "changed", "new"}


def test_uploads_with_one_name_and_one_title_get_rows_that_differ():
    uploads = [parse(b"# Lease\n\nRent: $9", f"{UPLOAD}{each}/a.md") for each in ("0a", "0b")]
    library = AsyncMock(**{"documents.return_value": uploads, "given_pages.return_value": []})
    rows = asyncio.run(subjects.of_documents(SimpleNamespace(library=library)))
    assert [row.name for row in rows] == ["Lease (a.md)", "Lease (a.md) (2)"]
