"""Every format tells a matrix's kinds of cell apart, and keeps scales, periods and cautions."""

import csv
import io

import docx
import lxml.html
import openpyxl
import pypdfium2
import pytest
from rich.console import Console
from standins import reports
from standins.matrices import ASKED, HOSTILE, matrix

from citewell.domain.report import Change
from citewell.report import changes, formats
from citewell.report.formats.charts import charts_of
from citewell.report.formats.magnitudes import Ruler
from citewell.report.formats.terminal import for_terminal
from citewell.report.formats.view import view

REPORT, DOCUMENTS = matrix()
CAUTION = "It mixes currencies: EUR, USD."


def made(name):
    return formats.render(REPORT, name, lambda _: DOCUMENTS)[0]


def in_terminal(width):
    console = Console(width=width, file=io.StringIO())
    console.print(for_terminal(REPORT.body))
    return console.file.getvalue()


def in_word():
    return " ".join(docx.Document(io.BytesIO(made("a.docx"))).element.xpath("//w:t/text()"))


def in_pdf():
    pages = pypdfium2.PdfDocument(made("a.pdf"))
    return " ".join(page.get_textpage().get_text_range() for page in pages)


def in_html():
    return lxml.html.fromstring(view(REPORT)[0]).text_content()


@pytest.mark.parametrize("read", [in_word, in_pdf, in_html, lambda: in_terminal(80)])
def test_a_format_for_reading_keeps_every_distinction(read):
    text = " ".join(read().split())
    wanted = ["1,204 million USD", "fiscal 2022", "restated", "= net income / revenue", CAUTION]
    wanted += ["not stated", "not looked for", "cannot be calculated", "failed its check"]
    assert [words for words in [*wanted, "partly supported"] if words not in text] == []


def test_a_terminal_has_columns_only_where_they_fit():
    def heads(width):
        return [line for line in in_terminal(width).splitlines() if "version" in line]

    assert len(heads(80)) == 4 and len(heads(200)) == 1


def test_the_verdicts_count_cells_and_a_note_stands_once_at_its_column():
    page = lxml.html.fromstring(view(REPORT)[0])
    assert "17 of 19 values" in " ".join(page.find_class("verdicts")[0].text_content().split())
    assert CAUTION in page.xpath("//thead//th")[1].text_content()
    assert not page.xpath("//article/p[contains(., 'mixes') or contains(., 'net income')]")
    assert not page.xpath("//img")


def test_a_csv_has_whole_numbers_with_units_periods_events_and_cautions():
    aldo, brill, corva, dunmo = csv.DictReader(io.StringIO(made("a.csv").decode("utf-8-sig")))
    assert [*aldo.values()][:5] == ["Aldo", "restated", "1204000000", "USD", "fiscal 2023"]
    assert [*aldo][:5] == ["subject", "event", "revenue", "revenue unit", "revenue period"]
    assert aldo[ASKED] == f"'{HOSTILE}" and CAUTION in brill["cautions"]
    assert (corva["margin"], corva[ASKED]) == ("cannot be calculated", "not stated")
    assert (dunmo["revenue"], dunmo["quay"]) == ("failed its check", "not looked for")
    assert dunmo["doubts"] == "revenue: 40 million USD failed its check"
    verdicts = [line["verdict"] for line in (aldo, brill, corva, dunmo)]
    assert verdicts == ["supported", "partial", "supported", "contradicted"]


def test_a_list_without_these_has_the_columns_that_it_always_had():
    head = formats.render(reports.table(), "a.csv", None)[0].decode("utf-8-sig").splitlines()[0]
    assert head == (
        "subject,capacity,capacity unit,statement,verdict,quote,source,doubts,page,link,accepted,"
        "capacity source,capacity page,capacity link"
    )


def test_a_workbook_has_numbers_and_sets_doubts_and_blanks_off():
    book = openpyxl.load_workbook(io.BytesIO(made("a.xlsx")))
    columns = {head.value: (head, *cells) for head, *cells in book["Table"].columns}
    head, *revenues = columns["revenue"]
    assert [cell.value for cell in revenues[:3]] == [1_204_000_000, 950_000_000, 87_500_000]
    assert CAUTION in head.comment.text
    assert "net income / revenue" in columns["margin"][0].comment.text
    unlike = [*columns["margin"][1:4], *columns[ASKED][3:]]
    assert len({(c.fill.fgColor.rgb, c.font.italic) for c in unlike}) == len(unlike) == 5
    assert [*book["Cells"].values][1][-2:] == ("fiscal 2023", "restated")
    assert all(cell.data_type != "f" for sheet in book for line in sheet for cell in line)


def test_a_chart_converts_lengths_and_never_currencies():
    grid = next(block for block in REPORT.body.blocks if block.kind == "table")
    revenue, quay = charts_of(grid, REPORT)
    assert revenue.title == "revenue (USD)" and CAUTION in revenue.note
    assert [(point.label, point.text) for point in revenue.points] == [
        ("Aldo (restated), fiscal 2023", "1,204 million USD"),
        ("Corva, fiscal 2022", "87.5 million USD"),
    ]
    assert [round(point.value, 2) for point in quay.points] == [3, 0.5, 1.24]
    assert "1 not looked for" in quay.note and "1 failed its check" in revenue.note


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (["3 miles", "800 m", "2 km"], ["800 m", "2 km", "3 miles"]),
        (["$1.2 billion", "$(1,204)", "$900"], ["$(1,204)", "$900", "$1.2 billion"]),
        (["50 °F", "5 °C", "20 °C"], ["5 °C", "50 °F", "20 °C"]),
        (["$5", "€9", "$1"], ["€9", "$1", "$5"]),
        (["1,200", "300"], ["300", "1,200"]),
        (["3.10", "3.9"], None),
        (["3 miles", "far"], None),
    ],
)
def test_texts_are_measured_only_if_all_are_amounts(texts, order):
    sizes = Ruler().measure_texts(texts)
    assert (sizes and [text for _, text in sorted(zip(sizes, texts, strict=True))]) == order


def test_an_unread_source_is_no_change_and_an_old_sentence_is_not_shown_as_current():
    report = reports.written()
    old, other = report.statements[:2]
    quote = old.quotes[0].model_copy(update={"text": "Correction: it produced 388."})
    stale = old.model_copy(update={"verdict": "contradicted", "quotes": [*old.quotes, quote]})
    found = [
        Change(change="contradicted", before=old, after=stale),
        Change(change="unreachable", before=other, after=other),
    ]
    section = report.body.blocks[-1].model_copy(update={"role": "changes"})
    body = report.body.model_copy(update={"blocks": [section]})
    page = lxml.html.fromstring(view(report.model_copy(update={"changes": found, "body": body}))[0])
    [now] = page.find_class("current")
    assert "388" in now.text_content() and "412" not in now.text_content()
    assert changes.NOT_REWORDED in now.text_content()
    assert "1 different, 1 not checked" in page.text_content()
    assert other.text in page.find_class("unread")[0].text_content()
