"""Where a body shows each statement, and whether the rest of it follows from the report."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from citewell.domain import body
from citewell.domain.body import Element, Line, text_of
from citewell.domain.report import Report
from citewell.report.account import counts
from citewell.report.escaping import plain, printable
from citewell.report.formats import markdown
from citewell.report.redrafting import words
from citewell.report.reply_tables import is_blank

EXCERPT_CHARACTERS = 120


@dataclass
class Place:
    runs: Line  # with its citations and its mark
    heading: str
    task: bool = False
    quotation: bool = False
    grid: body.Grid | None = None  # if it is a row
    cells: list[body.GridCell] = field(default_factory=list)

    @property
    def is_record(self) -> bool:
        return bool(self.grid and self.grid.records)

    @property
    def text(self) -> str:
        """A row that a writer wrote is stated as "head: cell; head: cell"."""
        if not self.grid:
            return text_of(words(self.runs))
        said = (text_of(words(cell.runs)) for cell in self.cells)
        named = zip(map(text_of, self.grid.head), said, strict=False)
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)


def bare(text: str) -> str:
    """Without what Markdown does not keep exactly: spaces, escapes and signs of emphasis."""
    return re.sub(r"[\s\\*`]", "", printable(text))


def excerpt(text: str) -> str:
    return f"“{plain(text, EXCERPT_CHARACTERS, keep_urls=True)}”"


class Shown:
    def __init__(self, report: Report) -> None:
        assert report.body
        self.places: dict[str, Place] = {}
        self._strays: list[str] = []
        self._report = report
        self._ids = {statement.id for statement in report.statements}
        self._counts = counts(report.counted_statements())
        self._quotes = {bare(q.text) for s in report.statements for q in s.quotes}
        self._heading = ""
        if bare(text_of(report.body.title)) != bare(report.title or report.question):
            self._strays.append(text_of(report.body.title))
        self._read(report.body.blocks)
        self.faults = [f"No statement stands behind this line: {excerpt(s)}" for s in self._strays]
        if not report.body.from_markdown:
            self.faults += _markdown_faults(report, report.body)

    def _read(self, blocks: Sequence[Element], task: bool = False) -> None:
        for block in blocks:
            match block:
                case body.Section():
                    self._line(block.heading, label=True)
                    self._heading = text_of(block.heading)
                    self._strays += _unlisted(block, self._report)
                    self._read(block.blocks)
                case body.Paragraph():
                    self._line(block.runs, block.label, task)
                case body.Items():
                    for item in block.items:
                        self._read(item.blocks, item.task)
                case body.Grid():
                    for row in block.rows:
                        self._row(row, block)
                case body.Quotation():
                    place = Place(list(_quoted(block)), self._heading, quotation=True)
                    start = bare(place.text).removesuffix("…")
                    # In a check, a quote stands under the statement that it belongs to.
                    if block.statement or not any(q.startswith(start) for q in self._quotes):
                        self._place(block.statement, place)
                case body.Dispute():
                    self._read(body.children(block))

    def _row(self, row: body.GridRow, grid: body.Grid) -> None:
        stating = [at for at, cell in enumerate(row.cells[: len(grid.head)]) if cell.statement]
        if row.statement or not stating or grid.records:
            runs = row.cells[-1].runs if row.cells else []
            self._place(row.statement, Place(runs, self._heading, grid=grid, cells=row.cells))
            return
        for at, cell in enumerate(row.cells):
            columns = [column for column in row.stating(at) if column < len(grid.head)]
            if at in stating and len({run.statement for run in cell.runs}) == 1:
                place = Place(cell.runs, self._heading, grid=grid.narrowed(columns))
                place.cells = [row.cells[column] for column in columns]
                self._place(cell.statement, place)
            elif at >= len(grid.head) or not (cell.key or is_blank(text_of(cell.runs))):
                self._strays.append(text_of(cell.runs))

    def _line(self, runs: Line, label: bool, task: bool = False) -> None:
        for statement, own in body.by_statement(runs):
            if statement or not (label or text_of(own).isspace()):
                self._place(statement, Place(own, self._heading, task))
        if any(run.style == "count" and run.text != str(self._counts[run.target]) for run in runs):
            self._strays.append(text_of(runs))

    def _place(self, statement: str, place: Place) -> None:
        if statement in self._ids and statement not in self.places:
            self.places[statement] = place
        else:
            self._strays.append(place.text)


def _quoted(quotation: body.Quotation) -> Iterator[body.Run]:
    for block in body.walk(quotation.blocks):
        if isinstance(block, body.Paragraph):
            yield from block.runs
        elif isinstance(block, body.Code):
            yield body.Run(block.text)


def _unlisted(section: body.Section, report: Report) -> Iterator[str]:
    """The entries under Sources and Problems that the report's own lists do not have."""
    listed = body.walk(b for b in section.blocks if b.kind == "list")
    entries = [block.runs for block in listed if isinstance(block, body.Paragraph)]
    if section.role == "problems":
        known = {bare(problem.message) for problem in report.problems}
        # The last may say how many are not listed.
        entries = entries[: -1 if len(entries) <= len(report.problems) > 10 else None]
        yield from (text_of(runs) for runs in entries if bare(text_of(runs)) not in known)
    elif section.role == "sources":
        yield from map(text_of, entries[len(report.sources) :])
        for runs, source in zip(entries, report.sources, strict=False):
            links = {unquote(run.target) for run in runs if run.target and not run.style}
            named = bare(text_of(runs)).startswith(bare(source.title))
            if not named or links - {unquote(source.url)}:
                yield text_of(runs)


def _markdown_faults(report: Report, whole: body.Body) -> Iterator[str]:
    expected = markdown.rendered(report, whole).markdown.split("\n")
    found = report.markdown.split("\n")
    if bare("".join(expected)) == bare("".join(found)):
        return
    known = set(map(bare, expected))
    added = [line for line in found if bare(line) not in known]
    yield from (f"The Markdown says {excerpt(line)}, which the body does not." for line in added)
    if not added:
        yield "The Markdown leaves out lines of the body, or has them in another order."
