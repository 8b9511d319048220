"""Bringing one row of a table up to date, from its comparisons and what was read anew."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from citewell.checking.claims import Claim
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import FAILING, ChangeKind, Row, Statement
from citewell.jobs.refresh.comparing import EDITED, LOST, Compared, amended
from citewell.jobs.refresh.stated import Bearing, Stated
from citewell.jobs.table.merging import still_failed
from citewell.report.tables.calculated import of_result
from citewell.report.tables.rows import DraftCell, DraftRow
from citewell.report.tables.values import covers, shown

Outcome = tuple[Compared, list[Bearing]]


class Note(NamedTuple):
    """A change to a row, or with a `column` to the cell at `place` in it."""

    change: ChangeKind
    before: Statement | None
    column: str | None = None
    place: int = 0
    failed: bool = False  # the place is among the column's values that failed


class RowUpdate:
    def __init__(
        self, row: DraftRow, before: Row, fresh: Sequence[DraftRow], is_new: Callable[[Span], bool]
    ) -> None:
        """`fresh` are the records of the same thing in sources that are new or have changed."""
        self._row, self._before, self._fresh, self._is_new = row, before, fresh, is_new
        self._cells: dict[str, list[DraftCell]] = {}
        self._failed: dict[str, list[DraftCell]] = {}
        self._notes: list[Note] = []

    def stated(self) -> Iterator[Stated]:
        """The row, its cells, and the values that had failed."""
        row = self._row
        yield Stated(row.sentence, Claim(row.sentence.text), subject=row.subject)
        for name, olds in (*row.cells.items(), *row.failed.items()):
            for old in olds:
                same = (cell.sentence for cell in self._read(name) if covers(cell, old))
                yield Stated(
                    old.sentence,
                    Claim(old.sentence.text),
                    subject=row.subject,
                    column=name,
                    value=shown(old.value, old.unit, old.scale),
                    restated=next((s for s in same if self._has_news(s)), None),
                )

    def applied(self, outcomes: Iterator[Outcome]) -> tuple[DraftRow, list[Note]]:
        """It takes one outcome for each of `stated`."""
        row, own = self._row, next(outcomes)
        if row.sentence.verdict == "uncited":  # a matrix's row states nothing that could change
            quotes = next((other.sentence for other in self._fresh), own[0].sentence).quotes
            own = Compared(None, row.sentence.model_copy(update={"quotes": quotes})), []
        told = {bearing.span for bearing in own[1] if bearing.effect == "updates"}
        for name in dict.fromkeys([*row.cells, *(n for other in self._fresh for n in other.cells)]):
            self._column(name, [next(outcomes) for _ in row.cells.get(name, [])], told)
        for name, olds in row.failed.items():
            for old in olds:
                change, now = amended(*next(outcomes))
                if change in LOST:  # that does not make it any better
                    now = old.sentence.model_copy(update={"quotes": now.quotes})
                # If an edited source now gives the value, reading it again has offered a cell.
                held = any(covers(cell, old) for cell in self._cells.get(name, []))
                if now.verdict != "supported" and not held:
                    self._fail(name, old, now)

        change, sentence = amended(*own)
        anew = [other.sentence for other in self._fresh if self._has_news(other.sentence)]
        if change in EDITED and (anew or (self._fresh and not own[1])):
            # It still meets the conditions. If a cell has changed, that is what is different.
            in_a_cell = any(note.change in EDITED for note in self._notes)
            change = "confirmed" if in_a_cell else "changed"
            sentence = (anew or [self._fresh[0].sentence])[0]
        failed = self._failed
        for name, others in still_failed(self._fresh, self._cells).items():
            known = failed.setdefault(name, [])
            known += [cell for cell in others if not any(covers(k, cell) for k in known)]
        notes = [Note(change, self._before.statement)] if change else []
        update = {"sentence": sentence, "cells": self._cells, "failed": failed}
        return row.model_copy(update=update), notes + self._notes

    def _column(self, name: str, outcomes: Sequence[Outcome], told: set[Span]) -> None:
        """`told` are the updates that the row's own entry gives."""
        olds, own = self._row.cells.get(name, []), self._cells.setdefault(name, [])
        befores = [cell.statement for cell in self._before.cells.get(name, [])]
        offers = self._offers(name, any(compared.change in EDITED for compared, _ in outcomes))
        overtaken: list[tuple[DraftCell, Statement, Compared, bool]] = []
        for old, before, (compared, bearings) in zip(olds, befores, outcomes, strict=True):
            bearings = [b for b in bearings if b.effect == "corrects" or b.span not in told]
            change, now = compared = amended(compared, bearings)
            if now.verdict in FAILING and (
                change in EDITED or (offers and now.verdict != "partial")
            ):
                overtaken.append((old, before, compared, bool(bearings)))
                continue
            if now.calculation and change in EDITED:  # it was worked out again
                own.append(of_result(now.calculation, now, old.period))
                offers = [offer for offer in offers if not covers(own[-1], offer)]
            else:
                own.append(old.model_copy(update={"sentence": now}))
            self._notes += [Note(change, before, name, len(own) - 1)] if change else []
        standing = befores[:1] if own else []
        for old, before, (change, now), corrected in overtaken:
            if offers or own:  # another value takes its place, or settles a conflict
                own += [offers.pop(0)] if offers else []
                kind: ChangeKind = "contradicted" if corrected else "changed"
                self._notes.append(Note(kind, before, name, len(own) - 1))
            else:
                place = self._fail(name, old, now)
                self._notes.append(Note(change or "changed", before, name, place, failed=True))
        for offer in offers:
            rival = (standing or befores)[0] if own and befores else None
            own.append(offer)
            self._notes.append(Note("contradicted" if rival else "new", rival, name, len(own) - 1))

    def _offers(self, name: str, edited: bool) -> list[DraftCell]:
        """Values that the column lacks.

        Reading the same words twice may give a value in another form, or one that has been
        corrected since. Neither is a change, unless the words of a cell were `edited`.
        """
        olds = self._row.cells.get(name, [])
        known = [] if edited else [*olds, *self._row.failed.get(name, [])]
        read = {quote.url for cell in known for quote in cell.sentence.quotes}
        return [
            cell
            for cell in self._read(name)
            if not any(covers(old, cell) for old in olds)
            and (
                self._has_news(cell.sentence)
                or any(q.url not in read for q in cell.sentence.quotes)
            )
        ]

    def _read(self, name: str) -> list[DraftCell]:
        return [cell for other in self._fresh for cell in other.cells.get(name, [])]

    def _has_news(self, sentence: Sentence) -> bool:
        return any(map(self._is_new, sentence.quotes))

    def _fail(self, name: str, old: DraftCell, now: Sentence) -> int:
        """Returns its place among those that failed."""
        failed = self._failed.setdefault(name, [])
        failed.append(old.model_copy(update={"sentence": now}))
        return len(failed) - 1
