"""Showing a table while it fills."""

import asyncio
import time
from collections.abc import Callable, Sequence

from citewell.domain.body import Body, Grid, GridCell, GridRow, Run, text_of
from citewell.domain.events import Draft
from citewell.domain.report import Column
from citewell.report.citations import mark
from citewell.report.escaping import escape
from citewell.report.tables.rows import DraftRow
from citewell.report.tables.values import BLANKS, FAILED, shown
from citewell.store.record import Record

PENDING = "…"
# The whole table is stored each time, so a long one is shown less often.
PAUSE = 20  # times as long as the last showing took


class Preview:
    def __init__(self, record: Record, on: bool) -> None:
        self._record = record
        self._on = on
        self._due = 0.0
        self._told: set[str] = set()
        self._later: asyncio.TimerHandle | None = None

    def show(self, columns: Sequence[Column], rows: Callable[[], Sequence[DraftRow]]) -> None:
        began = time.monotonic()
        if self._later:
            self._later.cancel()
        if not self._on or self._record.finished:
            return
        if began < self._due:
            loop = asyncio.get_running_loop()
            self._later = loop.call_later(self._due - began, self.show, columns, rows)
            return
        names = [column.name for column in columns]
        lines = [[[Run(row.label)], *(_cell(row, name) for name in names)] for row in rows()]
        grid = Grid(
            head=[[Run(name)] for name in ("Subject", *names)],
            rows=[GridRow(cells=[GridCell(runs=runs) for runs in line]) for line in lines],
        )
        self._record.preview(Body(blocks=[grid]))
        filled = (map(text_of, line) for line in lines if [Run(PENDING)] not in line)
        new = [text for line in filled if (text := " | ".join(line)) not in self._told]
        self._told.update(new)
        self._record.emit(Draft(text="".join(f"- {escape(text)}\n" for text in new)))
        self._due = time.monotonic() + PAUSE * (time.monotonic() - began)


def _cell(row: DraftRow, name: str) -> list[Run]:
    why = row.blanks.get(name)
    if row.is_blank(name):
        return [Run(PENDING)] if why == "not_looked_for" else [Run(BLANKS[why], "italic")]
    runs: list[Run] = []
    for cell in row.cells.get(name, []):
        runs += [Run(" or ", "bold")] * bool(runs)
        runs += [Run(shown(cell.value, cell.unit, cell.scale)), *mark(cell.sentence.verdict)]
    return runs or [Run(FAILED, "italic")]
