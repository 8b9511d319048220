"""No export shows a local folder or an upload's id."""

import io
import json
import zipfile
from pathlib import Path

import pypdfium2
import pytest
from standins import client_reports

from citewell import Researcher
from citewell.report import formats
from citewell.report.bundle import archive
from citewell.report.formats.layout import Layout

RELEASED = Path(__file__).parents[2] / "store" / "released" / "format-1"
SENT = [extension for extension in formats.FORMATS if extension != ".json"]


def everything_in(report, extension, documents):
    data = formats.render(report, f"a{extension}", lambda _: documents, Layout(appendix=True))[0]
    if extension == ".pdf":
        return "".join(p.get_textpage().get_text_range() for p in pypdfium2.PdfDocument(data))
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            names = [name for name in package.namelist() if "media" not in name]
            data = b"".join(map(package.read, names))
    return data.decode(errors="replace")


@pytest.mark.parametrize("extension", SENT)
def test_a_file_is_known_by_its_name_alone(extension):
    shown = everything_in(client_reports.written(), extension, client_reports.DOCUMENTS)
    assert "annual report.pdf" in " ".join(shown.split())
    assert not [word for word in ("secret", "c0ffee", "/home", "My Files") if word in shown]


@pytest.mark.parametrize("extension", SENT)
def test_so_it_is_in_a_report_of_an_earlier_release(extension):
    old = archive.unpack(RELEASED / "prose.zip")
    assert "/archive/" in old.report.markdown
    documents = {document.url: document for document in old.documents.values()}
    assert "/archive/" not in everything_in(old.report, extension, documents)


def test_a_problem_keeps_its_sense_and_a_statement_its_words():
    report = client_reports.written("The settings are in /etc/orle/plant.conf [E1].")
    shown = everything_in(report, ".md", {})
    assert "The index index.db was damaged" in shown and "Cannot open notes.docx: it is" in shown
    assert "scan.pdf: page 2 was not read, and/or is blank" in shown
    assert "https://site.example/a/b/c" in shown and "/etc/orle/plant.conf" in shown


def test_the_result_keeps_its_addresses():
    result = json.loads(everything_in(client_reports.written(), ".json", {}))
    assert result["sources"][0]["url"] == client_reports.ANNUAL.url


def test_a_bundle_of_two_files_with_one_name_holds():
    report = client_reports.written("Orle Energy runs three tidal plants [E1]. It has 999 [E3].")
    formats.save(report, Path("run.zip"), lambda _: client_reports.DOCUMENTS)
    assert len({source.url for source in archive.unpack(Path("run.zip")).report.sources}) == 2
    assert not Researcher(model="none").check("run.zip", offline=True).problems


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_run_of_an_earlier_release_makes_a_bundle_that_holds(path):
    old = archive.unpack(path)
    documents = {document.url: document for document in old.documents.values()}
    formats.save(old.report, Path("run.zip"), lambda _: documents)
    problems = Researcher(model="none").check("run.zip", offline=True).problems
    assert not [problem for problem in problems if problem.kind == "altered"]
    shown = everything_in(old.report, ".zip", documents)
    for url in documents:
        assert not url.startswith("file:") or url.rpartition("/")[0][7:] + "/" not in shown
