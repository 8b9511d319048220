"""Tables whose rows are given: with a scripted model, and with none."""

import json
import random
import re

import pytest
from standins import world
from standins.filings import accounts, form
from standins.tavily import site

from citewell import Researcher
from citewell.domain.errors import UsageError
from citewell.jobs.table.columns import parse_columns

GPT = "openai:gpt-4o-mini"
REVENUES = {"Norvale Foods": 2000, "Kelby Mills": 5000}
FIGURES = ["revenue:number", "net income:number", "margin = net income / revenue | %, 1"]
ROWS = {"revenue": "Total revenues", "net income": "Net income", "assets": "Total assets"}
SKIES = "rain snow fog hail sun wind frost thunder sleet".split()
FILLER = "\n\n".join(
    f"## Weather of day {n}\n\n" + " ".join(f"Hour {n}{h} had {sky}." for h in range(45))
    for n, sky in enumerate(SKIES)
)


def asked(call):
    return re.findall(r"(?m)^- (.*) \(\w+\)$", call.turns[0].partition("\nRow: ")[0])


def bare_digits(call):
    """Like a model that copies a figure, and not the scale above its table."""
    return {
        "cells": [
            {"column": name, "value": found[1], "claim": said, "evidence": [label]}
            for name in asked(call)
            for label, text in call.evidence.items()
            if (found := re.search(rf"{ROWS.get(name, '$^')}; 2022: (\d+)", text))
            for said in [f"In 2022, {subject(call)} had {ROWS[name].lower()} of {found[1]}."]
        ]
    }


def subject(call):
    return re.search(r"(?m)^Row: (.*?)(?:, Inc.*)?$", call.turns[0])[1]


def script(cells=bare_digits, columns=(), **more):
    return world.script(**more, cells=cells, columns={"columns": list(columns)})


def readings(standin):
    return [call for call in standin.calls if "cells" in call.fields]


def values(report, column):
    return [[cell.value for cell in row.cells[column]] for row in report.table.rows]


@pytest.fixture
def reports(tmp_path):
    (folder := tmp_path / "reports").mkdir()
    for number, (name, revenue) in enumerate(REVENUES.items()):
        text = form(f"{name}, Inc.", name[:3].upper(), body=accounts(2022, revenue))
        (folder / f"{number}.md").write_text(text)
    return folder


@pytest.fixture
def leases(tmp_path):
    (folder := tmp_path / "leases").mkdir()
    (folder / "2.md").write_text("# Lease\n\nStatus: Signed\n\nAnnual rent: €9,000\n\nNo pets.")
    (folder / "10.md").write_text("# Lease\n\nStatus: Draft\n\nAnnual rent: $12,500")
    return folder


def test_figures_keep_their_scale_and_a_formula_costs_no_call(reports, model, cli):
    standin = model(script())
    report = Researcher(docs=[reports], model=GPT).table("Results", FIGURES, per_document=True)
    assert (report.status, report.problems, report.table.kind) == ("done", [], "documents")
    assert values(report, "revenue") == [[2e9], [5e9]]
    assert values(report, "margin") == [[15], [15]]
    [revenue], _, [margin] = report.table.rows[0].cells.values()
    assert (revenue.scale, revenue.period, revenue.statement.verdict) == (
        10**6,
        "2022",
        "supported",
    )
    assert [each.text for each in margin.statement.calculation.operands] == ["300", "2000"]
    assert "| 2,000 million *(2022)* [1] |" in report.markdown
    assert "6 of 6 statements" in report.markdown
    assert [asked(call) for call in readings(standin)] == [["revenue", "net income"]] * 2
    assert not any("Kelby" in call.text and "Norvale" in call.text for call in readings(standin))
    cli("export", report.id, "-o", "table.zip")
    assert Researcher(model="none").check("table.zip", offline=True).problems == []


def test_a_blank_is_tried_in_other_words_and_differs_from_a_doubtful_value(tmp_path, model):
    notice = "Either party may withdraw by giving ninety days of written warning."
    (file := tmp_path / "lease.md").write_text(
        f"# Lease\n\nThe rent is $900 a month.\n\n{FILLER}\n\n## Last\n\n{notice}"
    )

    def cells(call):
        if "rent" not in asked(call):
            return {"cells": [{"column": "item B", "value": notice}] * (notice in call.text)}
        rent = {"column": "rent", "value": "$950", "claim": "The rent is $950 a month."}
        return {"cells": [rent, {"column": "item B", "search": "withdraw, written warning"}]}

    searches = [
        {"name": name, "search": "weather of day 3"} for name in ("rent", "item B", "deposit")
    ]
    standin = model(script(cells, searches))
    columns = ["rent:number", "item B", "deposit:number", "cover = deposit / rent"]
    report = Researcher(docs=[file], model=GPT).table("Terms", columns, per_document=True)
    [row] = report.table.rows
    assert [asked(call) for call in readings(standin)][1:] == [["item B", "deposit"]]
    assert row.cells["item B"][0].statement.quotes[0].text == notice
    assert (row.cells["rent"], row.failed["rent"][0].value) == ([], 950)
    assert row.blanks == {"deposit": "not_stated", "cover": "not_calculated"}


def test_a_cap_leaves_cells_not_looked_for_and_resuming_fills_them(reports, model):
    model(script())
    researcher = Researcher(docs=[reports], model=GPT)
    report = researcher.table("Results", FIGURES, per_document=True, max_tokens=1500)
    assert report.status == "partial"
    assert {why for row in report.table.rows for why in row.blanks.values()} == {"not_looked_for"}
    assert values(researcher.resume(report.id, max_tokens=50_000), "margin") == [[15], [15]]


def test_a_question_that_lists_its_subjects_needs_no_flag(reports, model):
    names = ["Kelby Mills", "Norvale", "Ghostly Ltd"]
    model(script(conditions={"conditions": [], "subjects": names}))
    report = Researcher(docs=[reports], model=GPT).table("Compare them", ["revenue:number"])
    assert [row.subject for row in report.table.rows] == names
    assert values(report, "revenue") == [[5e9], [2e9], []]
    assert [problem.kind for problem in report.problems] == ["no_source"]

    question = "What was the revenue of Kelby Mills and Norvale in 2021?"
    report = Researcher(docs=[reports], model="none").table(question, ["revenue:number"])
    assert values(report, "revenue") == [[4545e6], [1818e6]]


def test_adding_to_a_table_pays_only_for_the_new_cells(reports, model, cli):
    standin = model(script())
    researcher = Researcher(docs=[reports], model=GPT)
    first = researcher.table("Results", FIGURES[:2], rows=["Norvale"])
    standin.calls.clear()
    more = ["--column", "assets:number", "--column", "turnover = revenue / assets | 2"]
    wider = json.loads(cli("extend", first.id, *more, "--row", "Kelby", "--json").stdout)
    assert sorted((subject(call), asked(call)) for call in readings(standin)) == [
        ("Kelby", ["revenue", "net income", "assets"]),
        ("Norvale", ["assets"]),
    ]
    assert [row["cells"]["turnover"][0]["value"] for row in wider["table"]["rows"]] == [1.11, 1.11]
    for columns, rows, cause in (
        (["Revenue"], [], "twice"),
        ([], ["norvale"], "twice"),
        ([], [], "Name"),
    ):
        with pytest.raises(UsageError, match=cause):
            researcher.extend(first.id, columns, rows=rows)


def test_without_a_model_fields_and_cells_are_copied_and_the_rest_says_why(leases, reports):
    columns = ["status", "rent:number", "Are pets allowed?:boolean"]
    events = []
    researcher = Researcher(docs=[leases], model="none", on_event=events.append)
    report = researcher.table("Leases", columns, per_document=True)
    assert [row.subject for row in report.table.rows] == ["Lease (2.md)", "Lease (10.md)"]
    assert values(report, "status") == [["Signed"], ["Draft"]]
    assert values(report, "rent") == [[9000], [12500]]
    assert "EUR, USD" in report.table.cautions["rent"]
    assert report.table.rows[0].blanks == {"Are pets allowed?": "not_looked_for"}
    assert [problem.kind for problem in report.problems] == ["needs_model"]
    assert any(event.kind == "draft" for event in events)

    report = Researcher(docs=[reports], model="none").table("Results", FIGURES, per_document=True)
    assert values(report, "revenue") == [[2e9], [5e9]]  # and not the segment's
    assert values(report, "margin") == [[15], [15]]


def test_given_pages_get_a_row_each(serve, monkeypatch):
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    text = "<p>This lease runs for three years, and either party may end it with notice.</p>" * 5
    server = serve(site({"/a": f"<title>Mill lease</title><p>Status: Signed</p>{text}"}))
    researcher = Researcher(urls=[f"{server.url}/a"], model="none")
    assert values(researcher.table("Leases", ["status"], per_document=True), "status") == [
        ["Signed"]
    ]


def test_a_calculated_cell_follows_an_edit_of_its_input(reports):
    researcher = Researcher(docs=[reports], model="none")
    report = researcher.table("Results", FIGURES, per_document=True)
    [revenue], _, [margin] = report.table.rows[0].cells.values()
    with pytest.raises(UsageError, match="is calculated"):
        researcher.edit(report.id, margin.statement.id, text="20%")
    edited = researcher.edit(report.id, revenue.statement.id, remove=True)
    assert values(edited, "margin") == [[], [15]]
    assert edited.table.rows[0].blanks["margin"] == "not_calculated"


def test_a_refresh_changes_only_what_moved_and_adds_new_documents(reports, model):
    standin = model(script())
    researcher = Researcher(docs=[reports], model=GPT)
    first = researcher.table("Results", FIGURES, per_document=True)
    standin.calls.clear()
    assert {change.change for change in researcher.refresh(first.id).changes} == {"confirmed"}
    assert standin.calls == []

    file = reports / "0.md"
    file.write_text("Amended.\n\n" + file.read_text().replace("income | 300", "income | 240"))
    (reports / "2.md").write_text(form("Orwick Steel, Inc.", "ORW", body=accounts(2022, 1000)))
    report = researcher.refresh(first.id)
    assert values(report, "margin") == [[12], [15], [15]]
    moved = [(c.subject[:7], c.column, c.change) for c in report.changes if c.change != "confirmed"]
    assert moved == [
        ("Norvale", "net income", "changed"),
        ("Norvale", "margin", "changed"),
        ("Orwick ", None, "new"),
    ]


def test_ask_hands_a_comparison_to_the_matrix(reports, model, cli):
    topic = {"question": "Revenue", "rows": ["Norvale", "Kelby"], "columns": ["revenue:number"]}

    def written(call):
        assert "write no such table" in call.text
        return f"Kelby Mills had total revenues of 5,000 million in 2022 [{call.label_of('5000')}]."

    model(script(report=written, topics={"topics": [topic | {"covers": [1, 2, 3]}]}))
    report = Researcher(docs=[reports], model=GPT).ask("Compare Norvale with Kelby")
    assert "| Norvale | 2,000 million *(2022)* |" in report.markdown
    assert {statement.verdict for statement in report.statements} == {"supported"}
    cli("export", report.id, "-o", "report.zip")
    assert Researcher(model="none").check("report.zip", offline=True).problems == []


def test_documents_of_the_kind_are_listed_by_their_fields_and_no_word_is_a_row(tmp_path):
    (folder := tmp_path / "rfcs").mkdir()
    body = (
        "Several other ideas were rejected. Below is why they were rejected. It has several parts."
    )
    for number, status in enumerate(("Final", "Rejected"), 1):
        (folder / f"{number}.md").write_text(f"# RFC {number}: Mail\n\nStatus: {status}\n\n{body}")
    researcher = Researcher(docs=[folder], model="none")
    assert [row.subject for row in researcher.table("Which RFCs were rejected?").table.rows] == [
        "RFC 2: Mail"
    ]
    for question in ("Which RFCs were not rejected?", "Which patches were rejected?"):
        report = researcher.table(question)
        assert not {"Several", "Below", "RFC 2: Mail"} & {row.subject for row in report.table.rows}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("amount (USD, millions):number", ("amount (USD, millions)", "number", "")),
        ("Risk: summary", ("Risk: summary", "text", "")),
        ("Is it due at 10:30 or later?", ("Is it due at 10:30 or later?", "text", "")),
        ("half = SALES / 2", ("half", "number", "[sales (USD)] / 2")),
        ("up = growth(cost, sales) | %", ("up", "number", "growth([cost], [sales (USD)]) | %")),
        ("margin = profit / sales", ("margin = profit / sales", "text", "")),
    ],
)
def test_a_column_as_people_type_it(given, expected):
    column = parse_columns(["sales (USD):number", "cost", given])[-1]
    assert (column.name, column.type, column.formula) == expected


def test_any_typed_columns_are_taken_or_refused_with_a_reason():
    chance = random.Random(18)
    pieces = [*"ab=:|[]()+/\\*% ,1", "a = ", "b = ", "number", "growth(", "İ", "\ud800"]
    taken = 0
    for _ in range(1500):
        given = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(2)]
        try:
            columns = parse_columns(["a b", *given])
        except UsageError:
            continue
        taken += 1
        assert [c.name for c in parse_columns(columns)] == [c.name for c in columns]
    assert taken > 300
    with pytest.raises(UsageError, match="each other"):
        parse_columns(["a = b + 1", "b = a + 1"])
    with pytest.raises(UsageError, match="not both"):
        Researcher(model="none").table("Leases", ["a"], per_document=True, rows=["b"])
    with pytest.raises(UsageError, match="needs documents"):
        Researcher(model="none").table("Leases", ["a"], per_document=True)


def test_a_statements_own_line_is_read_beside_the_prose_that_rounds_it(tmp_path, model):
    talk = "\n\n".join(
        f"## Liquidity {n}\n\nOperating cash flow was about $0.4 billion, {sky} aside. "
        + FILLER[:700]
        for n, sky in enumerate(SKIES)
    )
    (file := tmp_path / "a.md").write_text(form(body=f"{talk}\n\n{accounts(2022, 2000)}"))
    standin = model(script())
    Researcher(docs=[file], model=GPT).table("Cash", ["operating cash flow"], per_document=True)
    assert "operating activities; 2022: 380" in readings(standin)[0].text


@pytest.mark.parametrize(("number", "holds"), [(544, True), (545, False)])
def test_a_summary_may_call_a_document_by_the_number_in_its_title(tmp_path, model, number, holds):
    text = (
        "RFC 484 defines nominal types. This RFC specifies protocol classes for structural types."
    )
    (file := tmp_path / "a.md").write_text(f"# RFC 544: Protocols\n\n{text}")
    said = f"RFC {number} specifies protocol classes for structural types."
    model(script({"cells": [{"column": "aim", "value": said}]}))
    report = Researcher(docs=[file], model=GPT).table("Aims", ["aim"], per_document=True)
    assert values(report, "aim") == [[said] * holds]
