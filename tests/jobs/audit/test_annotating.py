"""A report given back as it came, with a comment on each doubt."""

import asyncio
import io
import re
import shutil
import subprocess
import zipfile

import docx
import pypdfium2
import pytest
from lxml import etree
from pypdfium2 import raw
from standins import files

from citewell.domain.report import Quote, Report, Source, Statement
from citewell.jobs.audit.annotating import copies
from citewell.jobs.audit.annotating.comments import comments_on
from citewell.jobs.audit.annotating.placing import places
from citewell.jobs.audit.parsing import parse
from citewell.reading.pool import ReaderPool

SOUND = Statement(id="s1", text="The plant opened in 2019.", verdict="supported")
WRONG = Statement(
    id="s2",
    text="Output rose 21% in the second year.",
    verdict="contradicted",
    reason="The source says 12%, not 21%.",
    quotes=[Quote(source=1, text="It rose 12% --> <b>a | b</b>", start=0, end=28, page=4)],
    correction="Output rose 12% in the second year.",
)
LOST = Statement(
    id="s3", text="Salmon numbers have doubled.", verdict="unchecked", reason="No source."
)
COMMENT = re.compile("<!-- citewell: .*? -->")


def annotated(name, data, *statements):
    source = Source(number=1, url="https://e.test/", title="Tidal review", sha256="")
    check = Report(id="r", question="", status="done", statements=statements, sources=[source])

    async def made():
        async with ReaderPool(1) as pool:
            return await copies.annotated(name, data, comments_on(check, check), pool)

    return asyncio.run(made())


def says_all(comment):
    wanted = (
        "Contradicted. The source says 12%",
        "Tidal review, page 4: “It rose",
        WRONG.correction,
    )
    return all(words in comment for words in wanted)


def placed(statements, text):
    return [span and text[slice(*span)] for span in places(statements, text)]


def test_a_statement_is_found_around_its_citations_and_markup():
    text = "It fell. $5 *million* (Lee, 2024, p. 9) was\nlost [1].[^2] (So it goes.) 产量上升了。"
    assert placed(["$5 million was lost.", "产量上升了。", "Fish have left."], text) == [
        "$5 *million* (Lee, 2024, p. 9) was\nlost [1].[^2]",
        "产量上升了。",
        None,
    ]


def test_statements_that_are_alike_each_get_their_own_place():
    text = "Output [1] rose. Output rose [2].\n| Plant | GWh |\n| Marlow | 4 |\n| Marlow | 41 |"
    rows = ["Plant: Marlow; GWh: 4", "Plant: Marlow; GWh: 41"]
    assert placed(["Output rose.", "Output rose.", *rows], text) == [
        *("Output [1] rose.", "Output rose [2].", "Marlow | 4", "Marlow | 41")
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_markdown_without_its_comments_is_the_original(encoding):
    text = (
        "# Café in Zürich, à côté\r\n\r\nThe plant opened in 2019. Output rose "
        "[21%](https://e.test/second-year) in the *second year* [1]. The end\r\n\r\n[1] a.txt"
    )
    copy = annotated("memo.md", text.encode(encoding), SOUND, WRONG, LOST)
    written = copy.data.decode(encoding)
    assert COMMENT.sub("", written) == text
    first, second = COMMENT.findall(written)
    assert f"*second year* [1].{first} The end" in written and says_all(first)
    assert LOST.text in second and (copy.comments, copy.unplaced) == (2, [LOST.text])
    assert parse(copy.data, ".md") == parse(text.encode(encoding), ".md")


def test_an_accepted_statement_says_so():
    accepted = WRONG.model_copy(update={"accepted": "I rang them."})
    written = annotated("memo.md", WRONG.text.encode(), accepted).data.decode()
    assert "Accepted by a person: I rang them." in written and "correction" not in written


def word_memo(commented):
    memo = docx.Document()
    paragraph = memo.add_paragraph("The plant opened in 2019. Output rose ")
    paragraph.add_run("21%").bold = True
    paragraph.add_run(" in the second\tyear (Lee, 2024). The end.").italic = True
    if commented:
        memo.add_comment(paragraph.runs[1], "Is this right?", "Ann")
    memo.save(written := io.BytesIO())
    return written.getvalue()


def letters(data):
    runs = docx.Document(io.BytesIO(data)).paragraphs[0].runs
    return [(letter, run.bold, run.italic) for run in runs for letter in run.text]


@pytest.mark.parametrize("commented", [False, True])
def test_a_word_comment_spans_its_sentence_and_nothing_else_changes(commented):
    original = word_memo(commented)
    copy = annotated("memo.docx", original, SOUND, WRONG, LOST).data
    *theirs, wrong, lost = docx.Document(io.BytesIO(copy)).comments
    assert [each.author for each in theirs] == ["Ann"] * commented
    assert says_all(wrong.text) and LOST.text in lost.text
    before, after = (zipfile.ZipFile(io.BytesIO(data)) for data in (original, copy))
    inside = etree.fromstring(after.read("word/document.xml")).xpath(
        "//w:t[preceding::w:commentRangeStart[@w:id=$n]][following::w:commentRangeEnd[@w:id=$n]]",
        namespaces={"w": docx.oxml.ns.nsmap["w"]},
        n=str(wrong.comment_id),
    )
    assert "".join(t.text for t in inside) == "Output rose 21% in the secondyear (Lee, 2024)."
    assert letters(copy) == letters(original)
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    new_part = {"[Content_Types].xml", "word/_rels/document.xml.rels"}
    assert changed == {"word/document.xml", *(["word/comments.xml"] if commented else new_part)}


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_reads_the_comment(tmp_path):
    (path := tmp_path / "memo.docx").write_bytes(annotated(path.name, word_memo(False), WRONG).data)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "fodt", path.name]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    opened = etree.parse(tmp_path / "memo.fodt")
    [comment] = opened.iter("{*}annotation")
    assert says_all("".join(comment.itertext())) and comment.tail.startswith("Output rose")


def marks_in(data):
    """Each annotation's page, the words under it, and its note."""
    for number, page in enumerate(pypdfium2.PdfDocument(data), 1):
        for at in range(raw.FPDFPage_GetAnnotCount(page)):
            mark, corners, words = raw.FPDFPage_GetAnnot(page, at), raw.FS_QUADPOINTSF(), []
            for line in range(raw.FPDFAnnot_CountAttachmentPoints(mark)):
                raw.FPDFAnnot_GetAttachmentPoints(mark, line, corners)
                middle = (corners.y1 + corners.y3) / 2
                box = (corners.x1 + 1, middle - 4, corners.x2 - 1, middle + 1)
                words.append(page.get_textpage().get_text_bounded(*box).strip())
            note = (raw.FPDF_WCHAR * 1000)()
            size = raw.FPDFAnnot_GetStringValue(mark, b"Contents", note, 2000)
            raw.FPDFPage_CloseAnnot(mark)
            yield number, " ".join(words), bytes(note)[: size - 2].decode("utf-16-le")


def test_a_pdf_gets_highlights_on_each_page_of_the_sentence():
    first = [
        *files.column(f"{SOUND.text} Output rose 21% in", width=33),
        *files.column("1", 300, 40),
    ]
    original = files.pdf([first, files.column("the second year [1]. The end.")])
    copy = annotated("memo.pdf", original, SOUND, WRONG, LOST).data
    assert copy.startswith(original)
    opening, lost, closing = marks_in(copy)
    assert opening[0] == 1 and opening[1].startswith("Output rose 21% in") and says_all(opening[2])
    assert closing[:2] == (2, "the second year [1].") and LOST.text in lost[2]


TRUE = "The Marlow Point tidal plant produced 412 gigawatt-hours of electricity in 2024."


@pytest.fixture
def memo(tmp_path):
    (tmp_path / "plant.txt").write_text(TRUE)
    (path := tmp_path / "memo.md").write_text(f"{TRUE.replace('412', '950')} [1]\n\n[1] plant.txt")
    return path


def test_the_command_saves_the_copy_also_when_the_check_fails(cli, memo):
    copy = memo.with_name("copy.md")
    done = cli("check", memo, "--model", "none", "--annotate", copy, "--fail-under", "1")
    assert done.returncode == 1 and "with 1 comment" in done.stderr
    assert f"Suggested correction: {TRUE}" in copy.read_text()
    assert COMMENT.sub("", copy.read_text()) == memo.read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("memo.md", "the report itself"),
        ("link.md", "the report itself"),
        ("result.md", "both name"),
        ("copy.pdf", "must end in .md"),
        ("missing/copy.md", "folder is missing"),
        ("folder.md", "it is a folder"),
    ],
)
def test_a_wrong_destination_is_refused_before_any_work(cli, memo, name, cause):
    memo.with_name("link.md").hardlink_to(memo)
    memo.with_name("folder.md").mkdir()
    done = cli("check", memo, "--annotate", memo.parent / name, "-o", memo.with_name("result.md"))
    assert done.returncode == 2 and cause in done.stderr and "Reading" not in done.stderr
