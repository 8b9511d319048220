"""PDF and Word: what they show, and that `citewell check` reads them back."""

import io
import re
import zipfile

import docx
import pypdfium2
import pytest
import typst
from standins import reports

from citewell.domain.drafts import Part
from citewell.domain.errors import CitewellError
from citewell.jobs.audit.parsing import parse
from citewell.report import formats
from citewell.report.formats import pdf
from citewell.report.formats.layout import Layout

CHINESE = "潮汐发电站"
both = pytest.mark.parametrize("suffix", [".pdf", ".docx"])


def made(report, suffix):
    return formats.render(report, f"report{suffix}", None)[0]


def pdf_text(data):
    pages = pypdfium2.PdfDocument(data)
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())


def text(report, suffix):
    data = made(report, suffix)
    if suffix == ".pdf":
        return pdf_text(data)
    return " ".join("".join(docx.Document(io.BytesIO(data)).element.xpath("//w:t/text()")).split())


def own_fonts():
    return typst.Fonts(include_system_fonts=False)


@both
@pytest.mark.parametrize("report", [reports.written, reports.check])
def test_a_doubtful_sentence_keeps_its_mark(report, suffix):
    assert text(report(), suffix).count("(⚠ contradicted)") == 1


@both
def test_markup_is_shown_as_text_and_only_safe_links_are_kept(suffix):
    words = '#read("notes.txt") $x$ @label <b>bold</b> <w:p/>'
    links = "![chart](https://a.example/c.png) [run](javascript:go) [file](file:///notes.txt)"
    report = reports.of_markdown(f"# Title\n\n{words}\x00\x0b\ufffe&#12;\n\n{links}\n")
    assert words in text(report, suffix) and "chart run file" in text(report, suffix)
    assert not parse(made(report, suffix), suffix).references
    assert b"word/media" not in made(report, suffix)


@both
@pytest.mark.parametrize("rows", ["|---|\n| 1 | 2 |", "|---|---|\n| 1 | 2 | 3 |"])
def test_a_malformed_table_is_text(rows, suffix):
    assert rows.split("\n")[1] in text(reports.of_markdown(f"| a | b |\n{rows}\n"), suffix)


@both
@pytest.mark.parametrize("markdown", ["", "#\n\n-\n\n>\n\n| |\n|-|", "> " * 60 + "deep", "0. a"])
def test_odd_markdown_is_exported(markdown, suffix):
    assert made(reports.of_markdown(markdown), suffix)


@both
def test_a_wide_table_is_cut_into_pieces_that_repeat_the_subject(suffix):
    shown = text(reports.table([f"capacity {n}" for n in range(20)]), suffix)
    assert shown.count("Subject") > 1 and shown.count("85 MW [1]") == 20


@both
def test_check_recovers_statements_and_citations(suffix):
    sentence = "The survey of year {} counted the salmon that passed the barrage in 31 nights."
    quote = reports.span(reports.FISH, "Salmon")
    long = [reports.said(sentence.format(2000 + n), quote) for n in range(80)]
    last = reports.said("Kelby Sound has 60 MW.", reports.span(reports.NOTES, "Kelby"))
    report = reports.written(Part(kind="paragraph", sentences=[*long, last]))
    outline = parse(made(report, suffix), suffix)
    assert [(one.text, one.cites) for one in outline.assertions] == [
        (s.text, [quote.source for quote in s.quotes]) for s in report.statements
    ]
    assert [reference.address for reference in outline.references] == [
        reports.PLANT.url,
        reports.FISH.url,
        "site notes.md",
    ]


@both
def test_check_recovers_the_rows_of_a_table(suffix):
    found = parse(made(reports.table(), suffix), suffix).assertions
    assert [one.cites for one in found if "MW" in one.text] == [[1], [1]]


def test_word_has_real_styles_header_rows_and_links():
    data = made(reports.written(with_table=True), ".docx")
    document = docx.Document(io.BytesIO(data))
    styles = {paragraph.style.name for paragraph in document.paragraphs}
    assert styles >= {"Title", "Heading 1", "List Bullet", "Quote", "Bibliography"}
    assert len(document.element.xpath("//w:tblHeader")) == len(document.tables) == 1
    notes = zipfile.ZipFile(io.BytesIO(data)).read("word/footnotes.xml").decode()
    anchors = set(re.findall('w:anchor="(.*?)"', notes))
    assert anchors == set(document.element.xpath("//w:bookmarkStart/@w:name")) != set()
    links = {link.address for p in document.paragraphs for link in p.hyperlinks}
    assert links == {reports.PLANT.url, reports.FISH.url}


def test_an_escaped_number_is_no_citation():
    markdown = "argv\\[1\\] and [2] and [1]\n\n## Sources\n\n1. One\n"
    report = reports.of_markdown(markdown, sources=reports.written().sources[:1])
    document = docx.Document(io.BytesIO(made(report, ".docx")))
    assert len(document.element.xpath("//w:footnoteReference")) == 1


def test_other_scripts_are_in_the_pdf():
    if not any("CJK" in family for family in typst.Fonts().families()):
        pytest.skip("No CJK font, such as fonts-noto-cjk, is installed.")
    words = f"{CHINESE} Tiếng Việt Ελλάδα Россия"
    assert words in text(reports.of_markdown(words), ".pdf")


@pytest.mark.parametrize(("words", "font"), [(CHINESE, "Sans CJK"), ("น้ำขึ้น", "Sans Thai")])
def test_a_missing_font_is_named(words, font):
    with pytest.raises(CitewellError, match=f"Install Noto {font}"):
        pdf.typeset(reports.of_markdown(words), own_fonts(), Layout())


def test_without_system_fonts_marks_are_drawn_and_symbols_are_named():
    report = reports.of_markdown("Up 🚀 **(⚠ unsupported)**\n\n## So (⚠ figure not in the sources)")
    assert "Up [rocket] (⚠ unsupported) So (⚠" in pdf_text(
        pdf.typeset(report, own_fonts(), Layout())
    )
