"""What citewell exports gets the same verdicts when it is checked again."""

import pytest
from standins import files, reports, world

from citewell import Researcher
from citewell.domain.drafts import Part
from citewell.jobs.audit.parsing import parse
from citewell.report import formats
from citewell.report.formats.layout import Layout


def draft(call):
    plant, fish, turbines = map(call.label_of, ("412 gigawatt", "Salmon numbers", "24 bulb"))
    return f"""# Tidal output at Marlow Point

The Marlow Point tidal plant produced 412 gigawatt-hours in 2024 [{plant}]. Output rose 21% from \
the year before [{plant}]. That is worth watching.

## Output of 950 gigawatt-hours

- A fish pass was added in 2019 [{fish}].
- The plant has 24 bulb turbines [{turbines}].

| Plant | Turbines |
|---|---|
| Marlow Point | 24 [{turbines}] |

## Wildlife

Salmon numbers in the Orle estuary fell by a third after the plant opened [{fish}].
"""


@pytest.fixture
def folder(docs):
    (docs / "plant.md").unlink()
    pages = [files.column("Marlow Point tidal plant"), *map(files.column, world.PLANT)]
    (inner := docs / "reviews").mkdir()
    (inner / "Plant review.pdf").write_bytes(files.pdf(pages, Title="Marlow Point tidal plant"))
    return docs


def verdicts(report):
    return [(" ".join(s.text.split()), s.standing) for s in report.statements]


def test_each_export_gets_the_verdicts_of_its_run(cli, model, folder):
    model(world.script(draft))
    own = Researcher([folder], model="openai:gpt-4o-mini").ask(world.QUESTION)
    assert ("Output of 950 gigawatt-hours", "partial") in verdicts(own)
    for name in ("a.md", "a.html", "a.docx", "a.pdf", "styled.docx", "styled.pdf"):
        choices = ["--style", "author-year", "--appendix"] * name.startswith("styled")
        assert cli("export", own.id, "-o", name, *choices).returncode == 0
        again = Researcher([folder], model="none").check(name, offline=True)
        assert (verdicts(again), again.problems) == (verdicts(own), []), name


def read_back(report, suffix, layout=Layout()):  # noqa: B008
    data, _ = formats.render(report, f"a{suffix}", lambda _: reports.DOCUMENTS, layout)
    found = parse(data, suffix)
    addresses = {each.number: each.address for each in found.references}
    return [(one.text, [addresses[n] for n in one.cites]) for one in found.assertions]


@pytest.mark.parametrize("layout", [Layout(), Layout("author-year", appendix=True)])
@pytest.mark.parametrize("suffix", [".html", ".docx", ".pdf"])
def test_a_report_of_several_pages_reads_as_its_markdown_does(suffix, layout):
    quote = reports.span(reports.PLANT, "The plant has")
    said = "Turbine {} is a well-kept, low-head one, which its owner’s staff service each spring."
    sentences = [reports.said(said.format(number), quote) for number in range(70)]
    sentences[3] = reports.said("It is old.", quote, "unsupported", accepted="I saw it.")
    report = reports.written(Part(kind="paragraph", sentences=sentences), with_table=True)
    expected = read_back(report, ".md")
    assert ("It is old.", [reports.PLANT.url]) in expected
    # An author-year list gives a paper's DOI in place of its address.
    found = [(text, len(cited)) for text, cited in read_back(report, suffix, layout)]
    assert found == [(text, len(cited)) for text, cited in expected]


@pytest.mark.parametrize("suffix", [".md", ".html", ".docx", ".pdf"])
def test_a_table_states_its_rows_alone(suffix):
    first, _ = read_back(reports.table(), suffix)
    assert first[0].startswith("Subject: Kelby Sound; capacity: 60 MW")
    assert first[1] == ["site notes.md"]
