"""Which cells are drawn, and that each bar leads to its own statement."""

import io

import docx
import lxml.html
import pypdfium2
import pytest
from standins import client_reports, reports

from citewell.domain.body import walk
from citewell.report import formats
from citewell.report.formats.charts import charts_of
from citewell.report.formats.layout import Layout
from citewell.report.formats.view import view


def drawn(report):
    grid = next(block for block in walk(report.body.blocks) if block.kind == "table")
    return [(chart.title, [p.value for p in chart.points]) for chart in charts_of(grid, report)]


def table(*lines):
    head, *rows = (f"| {line.replace(';', ' | ')}" for line in lines)
    rule = "|---" * head.count("|")
    return client_reports.written(
        "\n".join([f"{head} |", f"{rule}|", *(f"{r} [E2] |" for r in rows)])
    )


def test_each_unit_has_a_chart_of_its_supported_cells():
    assert drawn(client_reports.written()) == [
        ("Revenue, Net income", [950e6, 1.2e9, -80e6, 168e6]),
        ("Margin", [11, 14]),
    ]


@pytest.mark.parametrize(
    ("lines", "charts"),
    [
        (["Plant;Output", "A;60 MW", "B;85 MW", "C;999 MW"], [("Output", [60, 85])]),
        (["Firm;Profit", "A;$(1,204)", "B;$30", "C;€5"], [("Profit", [-1204, 30])]),
        (["Plant;Staff;Gates", "A;300;4", "B;200;6"], [("Staff", [300, 200]), ("Gates", [4, 6])]),
        (
            ["Item;2023;2024", "Sales ($m);5;6", "Debt ($bn);1;2"],
            [("Sales ($m)", [5, 6]), ("Debt ($bn)", [1, 2])],
        ),
        (["Item;Amount", "Sales;$5 million", "Earnings per share;$3.20"], []),
        (["Plant;Opened", "A;2011", "B;2019"], []),
        (["Plant;Output", "A;10-20 MW", "B;fell 5 MW", "C;7 MW"], []),
        (["Plant;Faults", "A;0", "B;0"], []),
    ],
)
def test_a_chart_is_drawn_only_where_it_makes_sense(lines, charts):
    assert drawn(table(*lines)) == charts


def test_a_long_table_shows_its_largest_figures():
    [(_, values)] = drawn(table("Plant;Output", *(f"Plant {n};{n} MW" for n in range(1, 41))))
    assert values == list(range(40, 16, -1))


def test_an_accepted_cell_is_not_drawn():
    report = client_reports.accepted(client_reports.written(), "14%", "I know.")
    assert [title for title, _ in drawn(report)] == ["Revenue, Net income"]


@pytest.mark.parametrize(
    "report", [client_reports.written, reports.table, lambda: reports.written(with_table=True)]
)
def test_each_bar_names_the_statement_that_it_shows(report):
    html, data = view(report())
    page = lxml.html.fromstring(html)
    points = page.xpath("//svg//*[@class='point'][@tabindex='0']")
    assert len(points) >= 2 and not page.xpath("//*[@style] | //style")
    for point in points:
        statement = data["statements"][int(point.get("data-s"))]
        said = " ".join([statement.text, *(quote.text for quote in statement.quotes)])
        assert statement.verdict == "supported" and point.text_content() in said


def test_a_label_stays_text():
    report = table("Plant;Output", "`<b>A</b> & #x`;60 MW", "B;85 MW")
    assert "&lt;b&gt;A&lt;/b&gt; &amp; #x</text>" in view(report)[0]
    assert formats.render(report, "a.docx", None)


@pytest.mark.parametrize(
    ("layout", "count"), [(Layout(), 2), (Layout("author-year"), 2), (Layout(charts=False), 0)]
)
def test_charts_are_in_html_pdf_and_word_unless_turned_off(layout, count):
    html, pdf, word = (
        formats.render(client_reports.written(), name, lambda _: client_reports.DOCUMENTS, layout)[
            0
        ]
        for name in ("a.html", "a.pdf", "a.docx")
    )
    assert html.count(b'<details class="chart"') == count
    assert len(docx.Document(io.BytesIO(word)).inline_shapes) == count
    kinds = [each.type for page in pypdfium2.PdfDocument(pdf) for each in page.get_objects()]
    assert kinds.count(pypdfium2.raw.FPDF_PAGEOBJ_IMAGE) == count
