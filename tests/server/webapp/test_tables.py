"""A table: asking for it, seeing it fill, reading it and adding to it."""

import threading
from pathlib import Path

from playwright.sync_api import expect
from standins import reports, world
from standins.matrices import ASKED, HOSTILE, matrix

from citewell.domain.body import Body, Grid, GridCell, GridRow, Run
from citewell.domain.events import Draft, Finished
from citewell.domain.options import Options
from citewell.store.record import RunRecord

from .steps import exported, inspect, press, refused


def open_matrix(page, api, store, kind="subjects"):
    page.goto(f"{api.url}/#/run/{reports.stored(store, *matrix(kind)).id}")


def assert_rows(page, *subjects):
    expect(page.locator("tbody th:visible .claim")).to_have_text(list(subjects))


def test_cells_look_different_and_sort_by_magnitude(page, api, store):
    open_matrix(page, api, store, "documents")
    expect(page.locator("tbody th").first).to_have_text("Aldo restated aldo-0.md")
    expect(page.locator("td.long").first).to_have_text(HOSTILE)
    inspect(page, "matrix")
    look = """cell => [cell, cell.firstChild].flatMap(part => {
        const { background, border, fontStyle } = getComputedStyle(part);
        return [background, border, fontStyle] }).join()"""
    states = ["filled", "doubtful", "not_stated", "not_looked_for", "not_calculated"]
    assert len({page.locator(f"td.{state}").first.evaluate(look) for state in states}) == 5

    press(page, "Step through 2")
    expect(page.locator(".claim[aria-current]")).to_contain_text("8.1%")
    for address in (page.url, exported(page, "HTML").as_uri()):
        page.goto(address)
        press(page, "quay")
        assert_rows(page, "Brill", "Corva", "Aldo", "Dunmo")
        press(page, "version")
        assert_rows(page, "Brill", "Dunmo", "Corva", "Aldo")
        press(page, "revenue")
        assert_rows(page, "Brill", "Corva", "Aldo", "Dunmo")
        expect(page.locator(".count")).to_have_text("4 rows, sorted apart: EUR, USD")


def test_a_filter_matches_whole_values_and_an_export_says_that_it_ignores_it(page, api, store):
    open_matrix(page, api, store)
    for typed, subjects in {
        "3.1": ["Brill"],
        "3.10": ["Aldo"],
        "fin": [],
        "1204": ["Aldo"],
        "not stated": ["Corva"],
        "doubtful": ["Brill", "Dunmo"],
        "(": ["Aldo"],
        " FINAL": ["Aldo", "Dunmo"],
    }.items():
        page.get_by_label("Filter rows").fill(typed)
        assert_rows(page, *subjects)
    press(page, "Show 1 more")
    assert_rows(page, "Aldo", "Brill", "Dunmo")
    page.get_by_label("Where to look").select_option(index=7)
    assert_rows(page, "Brill")
    page.get_by_text("Export", exact=True).click()
    expect(page.locator(".exports .notice")).to_contain_text("ignores the filter “FINAL”")
    page.get_by_label("Filter rows").fill("")
    page.get_by_text("Export", exact=True).click()
    expect(page.locator(".exports .notice")).to_be_hidden()


def test_typed_lists_are_split_as_they_were_meant(page, api):
    page.goto(api.url)
    page.get_by_label("Find all").check()
    page.get_by_label("The ones I name").check()
    for field, separator, names in [
        ("columns", ", ", ["amount (USD, millions):number", "date:date", "investors"]),
        ("columns", ", ", ["status", ASKED, "If it was rejected, why?:text", "version"]),
        ("columns", "; ", ["In 2022, what did it earn?", "staff over 1,000:boolean"]),
        ("columns", ", ", ["margin = net income / revenue | %, 1", "rise = growth(old, new)"]),
        ("columns", ", ", ["what it proposes", "status"]),
        ("columns", "\n", ["terms, in short", "law"]),
        ("rows", ", ", ["Aldo, Inc.", "Brill"]),
        ("rows", "\n", ["Smith, Ada", "Brill"]),
    ]:
        page.locator(f"[name={field}]").fill(separator.join(names))
        expect(page.locator(f"[data-read={field}] li")).to_have_text(names)
    inspect(page, "ask-table")
    page.get_by_label("Question").fill("Compare them")
    page.get_by_label("Columns").fill("law, law")
    with page.expect_request("**/api/table") as request:
        press(page, "Start")
    asked = request.value.post_data_json
    assert (asked["rows"], asked["per_document"]) == (["Smith, Ada", "Brill"], False)
    expect(page.get_by_role("alert")).to_contain_text("given twice")
    refused(page, 422)


def test_cells_fill_as_they_arrive(page, api, store):
    options = Options(columns=[], rows=["Aldo", "Brill"])
    run = store.create("Compare them", options, [], None)
    with store.claim(run) as fence:
        record = RunRecord(store, run, lambda _: None, fence)

        def show(*rows):
            lines = [GridRow(cells=[GridCell(runs=[Run(text)]) for text in row]) for row in rows]
            head = [[Run(name)] for name in ("Subject", "status", ASKED)]
            record.preview(Body(blocks=[Grid(head=head, rows=lines)]))
            record.emit(Draft(text=""))

        record.start(options)
        show(["Aldo", "Final", "…"], ["Brill", "…", "…"])
        page.goto(f"{api.url}/#/run/{run}")
        expect(page.locator("[data-count]")).to_have_text("1 of 4 cells")
        show(["Aldo", "Final", HOSTILE], ["Brill", "Draft", "…"])
        expect(page.locator(".filling .arrived")).to_have_text([HOSTILE, "Draft"])
        expect(page.locator(".filling .awaited")).to_have_count(1)
        inspect(page, "filling")
        record.emit(Finished(report=matrix()[0].model_copy(update={"id": run})))
    assert_rows(page, "Aldo", "Brill", "Corva", "Dunmo")


def test_a_row_for_each_document_and_then_more_cells(page, api, scripted):
    for name, status, version in (("Aldo", "Final", "3.10"), ("Brill", "Draft", "3.1")):
        fields = f"Status: {status}\n\nVersion: {version}"
        Path(f"{name}.md").write_text(f"# {name}\n\n{fields}\n\nIt proposes a new operator.")
    page.goto(api.url)
    page.get_by_label("Find all").check()
    page.get_by_label("Question").fill("The state of each proposal")
    page.get_by_label("One per document").check()
    page.get_by_label("Columns").fill("status")
    page.get_by_label("The server's files").uncheck()
    page.locator("[type=file]").set_input_files(sorted(Path().glob("*.md")))
    page.get_by_text("Model, budget and dates").click()
    page.locator("[name=model]").select_option("none")
    press(page, "Start")
    expect(page.locator(".rows td")).to_have_text(["Final", "Draft"])

    page.get_by_text("Add to the table").click()
    expect(page.locator("[value=fill]")).to_be_hidden()
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("Name a column or a row")
    page.get_by_label("New columns").fill("version, What does it add, if anything?")
    inspect(page, "extend")
    press(page, "Add")
    expect(page.locator(".rows td.filled")).to_have_text(["Final", "3.10", "Draft", "3.1"])

    free = threading.Event()

    def cells(call):
        free.wait(120)
        said = "It proposes a new operator."
        cell = {"column": "What does it add, if anything?", "value": "a new operator"}
        return {"cells": [cell | {"claim": said, "evidence": [call.label_of(said)]}]}

    scripted.script = world.script(cells=cells, columns={"columns": []})
    page.get_by_text("Add to the table").click()
    page.get_by_label("Read them with").select_option(index=1)
    press(page, "Fill the 2 cells")
    expect(page.locator("[data-count]")).to_have_text("4 of 6 cells")
    free.set()
    expect(page.locator(".rows td.filled:last-child")).to_have_text(["a new operator"] * 2)
