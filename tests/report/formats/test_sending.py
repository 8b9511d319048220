"""Files for a client: footnotes, styles, the appendix and spreadsheets, also in LibreOffice."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pypdfium2
import pytest
from standins import client_reports, reports, world
from standins.installed import require

from citewell import Researcher, UsageError
from citewell.domain.report import Calculation, Operand
from citewell.report import formats
from citewell.report.formats.layout import Layout

NOTE_STYLE = """<style xmlns="http://purl.org/net/xbiblio/csl" class="note" version="1.0">
<citation><layout><group delimiter=" at ">
<text variable="title" prefix="See "/><text variable="locator"/>
</group></layout></citation></style>"""


def made(report, name, *layout, **more):
    return formats.render(report, name, None, Layout(*layout, **more))[0]


def pdf_text(data):
    pages = pypdfium2.PdfDocument(data)
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())


def lines(report):
    return list(csv.DictReader(io.StringIO(made(report, "a.csv").decode("utf-8-sig"))))


def test_a_pdf_has_its_title_and_footnotes_with_pages():
    data = made(client_reports.written(), "a.pdf")
    assert pypdfium2.PdfDocument(data).get_metadata_value("Title") == "Orle Energy in 2024"
    shown = pdf_text(data)
    assert "Orle Energy outlook [2], p. 2." in shown and "$950 million [1, p. 2]" in shown
    assert "Appendix" not in shown


@pytest.mark.parametrize(("published", "year"), [("2024", "2024"), (None, "n.d.-")])
def test_author_year_tells_two_works_of_one_year_apart_and_keeps_warnings(published, year):
    report = client_reports.written()
    *own, fish = report.sources
    sources = [source.model_copy(update={"published": published}) for source in own]
    sources.append(fish.model_copy(update={"retracted": True}))
    shown = pdf_text(made(report.model_copy(update={"sources": sources}), "a.pdf", "author-year"))
    assert f"(Orle Energy Ltd, {year}a, p. 2; Orle Energy Ltd, {year}b, p. 2)." in shown
    assert "(Okafor et al., 2021)" in shown and "[1" not in shown
    assert shown.index("Okafor, A.") < shown.index("Retracted") < shown.index(f"Ltd ({year}a)")


@pytest.mark.parametrize("name", ["Orle Systems Incorporated", "Orle Power"])
def test_an_undated_filing_is_cited_by_its_company_and_period(name):
    report = client_reports.written()
    filing = {"authors": [name], "title": f"{name} report", "period": "fiscal year 2016"}
    report.sources[0] = report.sources[0].model_copy(update=filing | {"published": None})
    assert f"({name}, 2016, p. 1)" in pdf_text(made(report, "a.pdf", "author-year"))


def test_the_route_takes_a_style_by_name_and_shows_no_uploads_id(launch):
    with launch("serve", "--port", 0, "--model", "none").client() as api:
        text = "\n\n".join(world.PLANT)
        upload = api.post("/api/documents?name=plant.md", content=text).json()["id"]
        events = api.sse("/api/research/stream", {"topic": world.QUESTION, "uploads": [upload]})
        route = f"/api/research/{events[0].data['thread_id']}/export"
        shown = pdf_text(api.get(f"{route}?format=pdf&style=author-year&appendix=true").content)
        assert "Appendix" in shown and "plant.md" in shown and "[1]" not in shown
        assert api.get(f"{route}?format=pdf&style=own.csl").status_code in (400, 422)
        assert upload not in api.get(f"{route}?format=html").text


def test_a_csl_file_may_cite_in_footnotes():
    Path("own.csl").write_text(NOTE_STYLE)
    shown = pdf_text(made(client_reports.written(), "a.pdf", Path("own.csl")))
    assert "See Orle Energy outlook at 2" in shown


@pytest.mark.parametrize("content", ["", "<html/>", '<link rel="independent-parent"/>'])
def test_a_file_that_is_no_style_is_named(content):
    Path("own.csl").write_text(content)
    with pytest.raises(UsageError, match=r"own\.csl cannot be used as a citation style"):
        made(client_reports.written(), "a.docx", Path("own.csl"))


def test_the_appendix_has_quotations_calculations_and_a_persons_note():
    report = client_reports.accepted(client_reports.written(), "Its cash", "From the bank.")
    operands = (Operand(name="a", text="950", source=1, page=2),)
    worked = Calculation(formula="950 [a] * 2", shown="1,900", operands=operands)
    report.statements[0] = report.statements[0].model_copy(update={"calculation": worked})
    shown = pdf_text(made(report, "a.pdf", appendix=True)).partition("Appendix")[2]
    assert f"{client_reports.PAGES[1]} [2, p. 2]" in shown
    assert "1,900 = 950 * 2. Figures: 950 (source 1, p. 2)" in shown
    assert "$999 million. (accepted by a person)" in shown and "From the bank." in shown


def test_the_command_takes_a_style_and_names_what_is_wrong(cli, docs, tmp_path):
    run = Researcher(docs, model="none").ask(world.QUESTION).id
    assert not cli("export", run, "-o", "a.pdf", "--style", "author-year", "--appendix").returncode
    shown = pdf_text((tmp_path / "a.pdf").read_bytes())
    assert "Appendix" in shown and "[1]" not in shown and str(docs) not in shown
    for name, style, cause in [
        ("a.pdf", "author-yaer", "Did you mean 'author-year'"),
        ("a.pdf", "apa.csl", "apa.csl is not a file"),
        ("a.csv", "author-year", "for PDF and Word"),
    ]:
        result = cli("export", run, "-o", name, "--style", style)
        assert result.returncode == 2 and cause in result.stderr


def test_a_statement_has_its_source_page_link_and_acceptance():
    report = client_reports.accepted(client_reports.written(), "Its cash", "=From the bank.")
    one, two, cash, web, *_ = lines(report)
    place = lambda line: (line["source"], line["page"], line["link"])  # noqa: E731
    assert place(one) == ("Orle Energy annual report", "1", "annual report.pdf")
    assert place(two)[:2] == ("Orle Energy annual report | Orle Energy outlook", "2 | 2")
    assert place(web) == (reports.FISH.title, "", reports.FISH.url)
    assert (cash["verdict"], cash["accepted"]) == ("accepted by a person", "'=From the bank.")
    sheet = openpyxl.load_workbook(io.BytesIO(made(report, "a.xlsx")))["Statements"]
    assert [cell.hyperlink.target for cell in sheet[5] if cell.hyperlink] == [reports.FISH.url]


def test_so_has_a_cell():
    report = reports.table()
    cells = report.table.rows[0].cells["capacity"]
    quotes = [quote.model_copy(update={"page": 7}) for quote in cells[0].statement.quotes]
    said = cells[0].statement.model_copy(update={"quotes": quotes, "accepted": "Seen."})
    cells[0] = cells[0].model_copy(update={"statement": said})
    line = lines(report)[0]
    place = [line[f"capacity {part}"] for part in ("source", "page", "link")]
    assert place == ["Site notes", "7", "site notes.md"]
    assert line["doubts"] == "capacity: accepted by a person" and "Seen." in line["accepted"]
    listed = [*openpyxl.load_workbook(io.BytesIO(made(report, "a.xlsx")))["Cells"].values]
    assert listed[1][7:11] == ("Site notes", 7, "site notes.md", "Seen.")


def test_libreoffice_opens_the_word_files_and_workbooks(tmp_path):
    program = require(shutil.which("soffice"), "LibreOffice", "no Word file or workbook is opened")
    written = client_reports.written()
    files = {
        "numbered.docx": (written, Layout(appendix=True), "Orle Energy outlook [2], p. 2."),
        "author-year.docx": (written, Layout("author-year"), "(Okafor et al., 2021)"),
        "rows.docx": (reports.table(), Layout(), "85 MW [1]"),
        "statements.xlsx": (written, Layout(), "annual report.pdf"),
        "cells.xlsx": (reports.table(), Layout(), "site notes.md"),
    }
    for name, (report, layout, _) in files.items():
        formats.save(report, tmp_path / name, None, layout)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", "pdf", *files]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=240)
    for name, (_, _, words) in files.items():
        assert words in pdf_text((tmp_path / name).with_suffix(".pdf").read_bytes()), name
