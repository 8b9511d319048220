"""Small results for the tests of exports, built by the code that builds real ones."""

from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence, Span, heading
from citewell.domain.events import Finished
from citewell.domain.options import Options
from citewell.domain.report import Column, Coverage, Problem, Report
from citewell.jobs.audit import result
from citewell.report.building import with_body
from citewell.report.citations import Citations
from citewell.report.excerpts import quotation
from citewell.report.format1 import opened
from citewell.report.tables import building, totals
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated
from citewell.store.record import RunRecord
from citewell.store.runs import Served
from standins import world

PLANT = Document(
    url="https://energy.example/marlow_point?year=2024&view=full",
    title="Marlow Point tidal plant",
    text="\n\n".join(world.PLANT),
    published="2025-02-03",
)
FISH = Document(
    url="https://journal.example/salmon",
    title="Salmon & the Marlow Point barrage",
    text=world.FISH[0],
    authors=["Ada Okafor", "Jon van der Berg", "Orle River Council"],
    published="2021-06",
    venue="Estuary Science",
    doi="10.5555/salmon_21",
)
NOTES = Document(
    url="file:///archive/site%20notes.md",
    title="Site notes",
    text="Kelby Sound is a tidal plant with a capacity of 60 MW. "
    "Torness Race is a tidal plant with a capacity of 85 MW.",
)
DOCUMENTS = {document.url: document for document in (PLANT, FISH, NOTES)}
BLANK = Report(id="0123456789ab", question=world.QUESTION, status="done")


def span(document, opening):
    start = document.text.index(opening)
    return Span(document.url, start, document.text.index(".", start) + 1)


def said(text, quote=None, verdict="supported", reason="The source says so.", **more):
    quotes = [quote] if quote else []
    return Sentence(text=text, quotes=quotes, verdict=verdict, reason=reason, **more)


def tabulated(columns=("capacity",)):
    rows = []
    for name, capacity in (("Kelby Sound", 60), ("Torness Race", 85)):
        quote = span(NOTES, name)
        claim = said(f"{name} has a capacity of {capacity} MW.", quote)
        cells = {c: [DraftCell(value=capacity, unit="MW", sentence=claim)] for c in columns}
        sentence = said(f"{name} is a tidal plant.", quote)
        rows.append(DraftRow(subject=name, sentence=sentence, cells=cells))
    typed = [Column(name=name, type="number") for name in columns]
    coverage = Coverage(
        queries=["tidal plants"],
        new_rows=[2, 0],
        bias="There is no estimate: it takes more searches.",
    )
    return Tabulated(conditions=["It is tidal."], columns=typed, rows=rows, coverage=coverage)


def written(*more, with_table=False):
    output = "In 2024 the Marlow Point tidal plant produced 412 gigawatt-hours."
    wrong = "The source says 12%, not 21%."
    opening = [
        said(output, span(PLANT, "The Marlow")),
        said("Output rose 21% from the year before.", span(PLANT, "Output"), "contradicted", wrong),
        said("That is worth watching.", None, "uncited"),
    ]
    items = [
        said("A fish pass was added in 2019.", span(FISH, "A fish")),
        said("The plant has 24 bulb turbines.", span(PLANT, "The plant has")),
    ]
    parts = [
        Part(kind="paragraph", sentences=opening),
        heading("Wildlife"),
        *(Part(kind="item", depth=1, sentences=[item]) for item in items),
        quotation(span(FISH, "Salmon"), FISH),
        *(totals.section("Other plants", tabulated(), DOCUMENTS) if with_table else []),
        *more,
    ]
    problem = Problem(kind="blocked", message="One page was behind a paywall.")
    return with_body(BLANK.model_copy(update={"problems": [problem]}), parts, Citations(DOCUMENTS))


def table(columns=("capacity",)):
    blank = BLANK.model_copy(update={"question": "Which tidal plants are there?"})
    return building.render(blank, tabulated(columns), DOCUMENTS)


def check():
    return result.rendered(written().model_copy(update={"question": "Check of report.md"}))


def of_markdown(markdown, **more):
    """A report as format 1 stored it, without a body."""
    return opened(BLANK.model_copy(update={"markdown": markdown, **more}))


def stored(store, report, documents=DOCUMENTS, options=None, owner=""):
    """Makes it the result of a new run, and gives it with that run's id."""
    served = Served(owner) if owner else None
    run_id = store.create(report.question, options or Options(), documents.values(), served)
    report = report.model_copy(update={"id": run_id})
    RunRecord(store, run_id, lambda _: None).emit(Finished(report=report))
    return report
