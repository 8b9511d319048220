"""Editing a written report or a digest."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from citewell.domain.body import Grid, GridCell, Run, text_of
from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence
from citewell.domain.errors import UsageError
from citewell.domain.report import Column, Report
from citewell.jobs.editing.wording import restyled, reword_cells
from citewell.report.building import with_body
from citewell.report.citations import Citations
from citewell.report.redrafting import draft_of
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated
from citewell.report.tables.totals import totals


class Prose:
    def __init__(self, report: Report) -> None:
        self._report = report
        self.parts = draft_of(report, keep_ids=True)

    def reword(self, sentence: Sentence, text: str) -> None:
        at = self._place(sentence)
        kind = self.parts[at].kind
        head = self._head(at)[1] if kind == "row" else None
        if kind == "quotation" or sentence.computed or (head and head.records):
            whose = "worked out by code" if sentence.computed else "its source's own words"
            raise UsageError(f"{sentence.id} is {whose}, so it can only be removed or accepted.")
        if head:
            reword_cells(sentence, head.narrowed(sentence.columns), text)
        else:
            sentence.runs, sentence.text = restyled(sentence.runs, text), text

    def remove(self, sentence: Sentence) -> None:
        at = self._place(sentence)
        part = self.parts[at]
        part.sentences = [other for other in part.sentences if other is not sentence]
        if part.kind == "heading":
            del self.parts[at]
        elif part.sentences and part.cells:
            part.cells[sentence.columns[-1]] = GridCell(runs=[Run("–")])
        elif not part.sentences:
            self._drop(at)

    def report(self, documents: Mapping[str, Document]) -> Report:
        return with_body(self._report, self.parts, Citations(documents), self._report.title)

    def _place(self, sentence: Sentence) -> int:
        return next(
            at for at, p in enumerate(self.parts) if any(s is sentence for s in p.sentences)
        )

    def _head(self, row: int) -> tuple[int, Grid]:
        above = reversed(list(enumerate(self.parts[:row])))
        return next((at, part.block) for at, part in above if isinstance(part.block, Grid))

    def _drop(self, at: int) -> None:
        """A part that has lost its last statement goes, with what only served it."""
        parts, part = self.parts, self.parts[at]
        if part.kind == "item" and at + 1 < len(parts) and parts[at + 1].depth >= part.depth:
            following = parts[at + 1]
            if following.kind != "item" or following.depth > part.depth:
                return  # it still holds its commands or its own list
        del parts[at]
        if part.kind == "item":
            _close_gap(parts[at:], part)
        elif part.kind == "row":
            at = self._without_row(at)
        elif part.side:
            other = at - (part.side == 2)
            parts[other] = parts[other].model_copy(update={"side": 0})
        elif part.kind == "quotation" and at and _introduces(parts[at - 1], parts[at : at + 1]):
            del parts[at := at - 1]
        while at and _heads_nothing(parts[at - 1], parts[at : at + 1]):
            del parts[at := at - 1]

    def _without_row(self, at: int) -> int:
        """Gives the place at which something was last taken out."""
        first, head = self._head(at)
        rows = list(takewhile(lambda part: part.kind == "row", self.parts[first + 1 :]))
        above = self.parts[first - 1]
        if head.records and above.sentences and all(s.computed for s in above.sentences):
            anew = {_measure(s): s for s in totals(_tabulated(head, rows))}
            above.sentences = [
                old if new.text == old.text else new.model_copy(update={"id": old.id})
                for old in above.sentences
                if (new := anew.get(_measure(old)))
            ]
        if not rows:
            del self.parts[at := first]
        return at


def _close_gap(following: Sequence[Part], item: Part) -> None:
    for part in takewhile(lambda part: part.depth >= item.depth, following):
        if part.kind == "item" and part.depth == item.depth and part.number:
            part.number -= 1


def _introduces(part: Part, following: Sequence[Part]) -> bool:
    """Whether it is a digest's "From Title:" with no quotation left under it."""
    is_label = part.block is not None and part.block.kind == "paragraph"
    return is_label and not any(other.kind == "quotation" for other in following)


def _heads_nothing(part: Part, following: Sequence[Part]) -> bool:
    ends = all(other.kind == "heading" and other.level <= part.level for other in following)
    return part.kind == "heading" and not part.sentences and ends


def _measure(total: Sentence) -> str:
    """Which count, sum or ranking it is: its words up to the first figure or name."""
    return total.text.partition(": ")[0].partition(" is ")[0]


def _tabulated(head: Grid, rows: Sequence[Part]) -> Tabulated:
    names = [text_of(name) for name in head.head[1:]]
    drafts = [
        DraftRow(
            subject=text_of(row.cells[0].runs),
            sentence=row,
            cells={
                name: [
                    DraftCell(**dict(d), sentence=row.model_copy(update={"verdict": d.verdict}))
                    for d in cell.data
                    if not isinstance(d.value, str | bool)
                ]
                for name, cell in zip(names, row.cells[1:], strict=True)
            },
        )
        for part in rows
        for row in part.sentences
    ]
    return Tabulated(columns=[Column(name=name, type="number") for name in names], rows=drafts)
