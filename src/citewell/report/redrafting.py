"""A finished report as a draft again, for a run that changes some of its statements."""

from collections.abc import Iterator, Sequence
from typing import Any

from citewell.domain import body
from citewell.domain.body import Element, Line, Run
from citewell.domain.drafts import Part, Sentence, Span
from citewell.domain.report import Report, Statement

_KEPT = (
    *("text", "kind", "calculation", "verdict", "score", "reason", "cause", "judge"),
    *("correction", "accepted"),
)


def draft_of(report: Report, keep_ids: bool = False) -> list[Part]:
    """Without citations, marks, and the sections that are made anew for every report."""
    return list(Redraft(report, keep_ids).parts(report.body.blocks if report.body else [], 0))


def words(runs: Line) -> Line:
    """A statement's runs without its citations and its mark."""
    kept: Line = []
    for text, style, target, _ in runs:
        if style == "citation" or (style == "mark" and target):
            kept[-1:] = [run._replace(text=run.text.rstrip()) for run in kept[-1:]]
        elif kept and kept[-1][1:3] == (style, target):
            kept[-1] = Run(kept[-1].text + text, style, target)
        else:
            kept.append(Run(text, style, target))
    return [run for run in kept if run.text]


class Redraft:
    def __init__(self, report: Report, keep_ids: bool = False) -> None:
        self._keep_ids = keep_ids
        self._statements = {statement.id: statement for statement in report.statements}
        self._sources = report.sources

    def parts(self, blocks: Sequence[Element], depth: int) -> Iterator[Part]:
        for block in blocks:
            match block:
                case body.Section(role="checks"):
                    notes = (each for each in block.blocks if _is_note(each))
                    yield from (Part(kind="fixed", block=note, role="checks") for note in notes)
                case body.Section(role="problems" | "sources" | "changes") | body.Rule():
                    continue
                case body.Section():
                    said, level, role = self._line(block.heading), block.level, block.role
                    runs = [] if said else block.heading
                    yield Part(kind="heading", sentences=said, runs=runs, level=level, role=role)
                    yield from self.parts(block.blocks, 0)
                case body.Paragraph() if said := self._line(block.runs):
                    yield Part(kind="paragraph", sentences=said, depth=depth)
                case body.Items() if not all(map(_is_label, block.items)):
                    yield from self._items(block, depth + 1)
                case body.Grid():
                    yield Part(
                        kind="fixed", block=block.model_copy(update={"rows": []}), depth=depth
                    )
                    yield from (self._row(row, depth) for row in block.rows)
                case body.Quotation():
                    yield Part(kind="quotation", sentences=[self._quoted(block)], depth=depth)
                case body.Dispute():
                    for number, side in enumerate(block.sides, 1):
                        said = [self._quoted(side.quotation)]
                        yield Part(kind="quotation", sentences=said, runs=side.label, side=number)
                case _:
                    yield Part(kind="fixed", block=block, depth=depth)

    def _row(self, row: body.GridRow, depth: int) -> Part:
        def sentence(name: str, cells: Sequence[body.GridCell], columns: list[int]) -> Sentence:
            last = body.GridCell(runs=words(cells[-1].runs))
            return self._sentence(name, cells=[*cells[:-1], last], columns=columns)

        if row.statement:
            return Part(kind="row", sentences=[sentence(row.statement, row.cells, [])], depth=depth)
        said = [
            sentence(cell.statement, [row.cells[c] for c in row.stating(at)], row.stating(at))
            for at, cell in enumerate(row.cells)
            if cell.statement
        ]
        layout = [body.GridCell(runs=[]) if cell.statement else cell for cell in row.cells]
        return Part(kind="row", sentences=said, cells=layout, depth=depth)

    def _items(self, block: body.Items, depth: int) -> Iterator[Part]:
        for index, item in enumerate(block.items):
            first, *rest = self.parts(item.blocks, depth)
            if item.blocks[0] == body.Paragraph(runs=[]):  # a person has removed its words
                first = Part(kind="item", depth=depth)
            number = None if block.start is None else block.start + index
            yield first.model_copy(update={"kind": "item", "number": number, "task": item.task})
            yield from rest

    def _line(self, runs: Line) -> list[Sentence]:
        return [self._sentence(id_, runs=words(own)) for id_, own in body.by_statement(runs) if id_]

    def _quoted(self, quotation: body.Quotation) -> Sentence:
        blocks = [block.model_copy(deep=True) for block in quotation.blocks]
        if isinstance(last := [*body.walk(blocks)][-1], body.Paragraph):
            last.runs[:] = words(last.runs)
        return self._sentence(quotation.statement, blocks=blocks)

    def _sentence(self, name: str, **shown: Any) -> Sentence:
        return self.sentence(self._statements[name], **shown)

    def sentence(self, said: Statement, **shown: Any) -> Sentence:
        kept = {name: getattr(said, name) for name in (*_KEPT, *["id"] * self._keep_ids)}
        quotes = [Span(self._sources[q.source - 1].url, q.start, q.end) for q in said.quotes]
        kept["rests_on"] = [self._statements[premise].text for premise in said.rests_on]
        totalled = said.kind == "calculation" and not said.calculation
        return Sentence(quotes=quotes, computed=totalled, **kept | shown)


def _is_note(block: Element) -> bool:
    """Among the checks, only a note on the report's code does not follow from its statements."""
    return isinstance(block, body.Paragraph) and all(run.style == "italic" for run in block.runs)


def _is_label(item: body.Item) -> bool:
    first = item.blocks[0]
    return not isinstance(first, body.Paragraph) or (
        bool(first.runs) and not any(run.statement for run in first.runs)
    )
