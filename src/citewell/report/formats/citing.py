"""A body as it is printed: citations with their pages, in footnotes or in the chosen style."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from citewell.domain import body
from citewell.domain.body import Element, Line, Run, text_of
from citewell.domain.report import Report, Source, Statement
from citewell.net.urls import is_web
from citewell.report import escaping
from citewell.report.building import cautions, file_name
from citewell.report.formats import pages
from citewell.report.formats.appendix import appendix
from citewell.report.formats.charts import Chart, charts_of
from citewell.report.formats.layout import Layout
from citewell.report.formats.pages import NOTE, RAISED

if TYPE_CHECKING:
    from citewell.report.formats.csl import CslStyle

LONGEST_TITLE = 200  # in a footnote

_PAGE = re.compile(r"p\. (\d+)")
_STOP = re.compile(r"[.!?。！？:;]*")


class Printed(NamedTuple):
    blocks: list[Element]
    notes: list[Line]  # the footnotes, which the blocks call by their numbers from 1
    appendix: list[Element]
    charts: dict[int, list[Chart]]  # by the `id` of their table


def printed(report: Report, layout: Layout) -> Printed:
    citer = _Citer(report, layout)
    blocks = citer.blocks(pages.blocks_of(report), notes=True)
    added = citer.blocks([appendix(report)] if layout.appendix else [], notes=False)
    return Printed(blocks, citer.notes, added, citer.charts)


def _csl_style(report: Report, layout: Layout) -> "CslStyle | None":
    if layout.style == "numbered":
        return None
    from citewell.report.formats.csl import AUTHOR_YEAR, CslStyle

    return CslStyle(layout.style if isinstance(layout.style, Path) else AUTHOR_YEAR, report)


class _Citer:
    def __init__(self, report: Report, layout: Layout) -> None:
        self.charts: dict[int, list[Chart]] = {}
        self.notes: list[Line] = []
        self._report, self._layout, self._style = report, layout, _csl_style(report, layout)
        self._sources = {source.number: source for source in report.sources}
        self._statements = {statement.id: statement for statement in pages.statements_of(report)}
        self._has_calculations = any(s.calculation for s in report.counted_statements())

    def blocks(self, blocks: Sequence[Element], notes: bool, owner: str = "") -> list[Element]:
        """`owner` is the statement of the runs that name none."""
        return [self._block(block, notes, owner) for block in blocks]

    def _block(self, block: Element, notes: bool, owner: str) -> Element:
        update: dict[str, object] = {}
        match block:
            case body.Section(role="sources") if references := self._references():
                update = {"blocks": references}
            case body.Section():
                heading = self._line(block.heading, notes, owner)
                update = {"heading": heading, "blocks": self.blocks(block.blocks, notes)}
            case body.Paragraph():
                update = {"runs": self._line(block.runs, notes, owner)}
            case body.Quotation():
                update = {"blocks": self.blocks(block.blocks, notes, block.statement or owner)}
            case body.Items():
                inner = ((item, self.blocks(item.blocks, notes, owner)) for item in block.items)
                update = {"items": [body.Item(blocks=own, task=item.task) for item, own in inner]}
            case body.Dispute():
                sides = ((s, self._block(s.quotation, notes, owner)) for s in block.sides)
                update = {"sides": [s.model_copy(update={"quotation": own}) for s, own in sides]}
            case body.Grid():
                grid = block.model_copy(update={"rows": [*map(self._row, block.rows)]})
                self.charts[id(grid)] = (
                    charts_of(block, self._report) if self._layout.charts else []
                )
                return grid
        return block.model_copy(update=update)

    def _row(self, row: body.GridRow) -> body.GridRow:
        """A footnote for each cell would crowd the table off its page."""
        cells = [
            cell.model_copy(update={"runs": self._line(cell.runs, False, row.statement)})
            if any(map(self._cites, cell.runs))
            else cell
            for cell in row.cells
        ]
        return row.model_copy(update={"cells": cells})

    def _line(self, runs: Line, notes: bool, owner: str) -> Line:
        line: Line = []
        rest = runs[::-1]
        while rest:
            if not self._cites(rest[-1]):
                line.append(rest.pop())
                continue
            statement = self._statements.get(rest[-1].statement or owner)
            cited = self._take_citations(rest, statement)
            in_notes = self._style.in_notes if self._style else notes
            shown = self._calls(cited) if in_notes else self._in_text(cited)
            if not any(run.target in (NOTE, RAISED) for run in shown[:1]):
                line += shown
                continue
            # A raised number follows the full stop, with no space before it.
            line[-1:] = [run._replace(text=run.text.rstrip()) for run in line[-1:]]
            if rest and not rest[-1].style and (stop := _STOP.match(rest[-1].text)):
                line.append(Run(stop[0]))
                rest[-1] = rest[-1]._replace(text=rest[-1].text[stop.end() :])
            # After a figure it would read as a power.
            line += [Run(" ")] * text_of(line[-2:])[-1:].isdigit() + shown
        return [run for run in line if run.text]

    def _cites(self, run: Run) -> bool:
        return (
            run.style == "citation" and run.target.isdecimal() and int(run.target) in self._sources
        )

    def _take_citations(self, rest: Line, statement: Statement | None) -> dict[int, str]:
        """The sources that are cited at the end of `rest`, which is reversed, with their pages."""
        quotes = statement.quotes if statement else []
        cited = {}
        while rest and self._cites(rest[-1]):
            number = int(rest.pop().target)
            cited[number] = _listed(quote.page for quote in quotes if quote.source == number)
        named = len(rest) > 1 and rest[-2].style == "citation" and _PAGE.fullmatch(rest[-2].text)
        if named and rest[-1].text.isspace():
            cited[number] = named[1]
            del rest[-2:]
        return cited

    def _in_text(self, cited: Mapping[int, str]) -> Line:
        if self._style:
            return self._style.cite(cited)
        return [Run(f"[{n}{_at(own)}]", "citation", str(n)) for n, own in cited.items()]

    def _calls(self, cited: Mapping[int, str]) -> Line:
        calls: Line = []
        for number, own in cited.items():
            title = escaping.plain(self._sources[number].title, LONGEST_TITLE, keep_urls=True)
            entry = Run(f"[{number}]", "citation", str(number))
            numbered = [Run(f"{title} "), entry, Run(f"{_at(own)}.")]
            self.notes.append(self._style.cite({number: own}) if self._style else numbered)
            calls += [Run(",", "citation", RAISED)] * bool(calls)
            calls.append(Run(str(len(self.notes)), "citation", NOTE))
        return calls

    def _references(self) -> list[Element]:
        entries = self._style.references() if self._style else []
        listed = {number for number, _ in entries}
        # Some styles list only published works.
        entries += (
            (n, [Run(s.title)]) for n, s in self._sources.items() if listed and n not in listed
        )
        return [body.label(*self._reference(self._sources[n], runs)) for n, runs in entries]

    def _reference(self, source: Source, runs: Line) -> Line:
        """A style leaves out what a reader must know of a source, such as that it is retracted."""
        report, name = self._report, file_name(source.url)
        by_number = report.kind == "check" or self._has_calculations
        notes = [*cautions(source), *[f"Source {source.number} in the checks"] * by_number]
        added = [Run(name, "code")] if name and name not in text_of(runs) else []
        line = [piece for run in runs for piece in _linked(run)]
        for run in (*added, *map(Run, notes)):
            line += [Run(" " if text_of(line).rstrip().endswith(".") else ". "), run]
        return line


def _linked(run: Run) -> Iterable[Run]:
    for at, text in enumerate(re.split(f"({escaping.URL.pattern})", run.text)):
        yield Run(text, target=text) if at % 2 and is_web(text) else run._replace(text=text)


def _listed(numbers: Iterable[int | None]) -> str:
    return ", ".join(map(str, sorted({number for number in numbers if number})))


def _at(listed: str) -> str:
    return listed and f", {'pp' if ',' in listed else 'p'}. {listed}"
