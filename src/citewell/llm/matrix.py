"""What a language model is asked for a matrix: how to search for each column, and a row's cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel

from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.domain.report import Column
from citewell.llm.errors import PromptTooLongError
from citewell.llm.evidence import in_reading_order, labelled, shown
from citewell.llm.prompts import clip
from citewell.llm.tabling import ProposedColumn, ReadCell, listed

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

TOKENS_PER_CELL = 250


class PlannedColumn(ProposedColumn):
    search: str = ""
    other_words: str = ""
    formula: str | None = ""


class Layout(BaseModel):
    columns: list[PlannedColumn]


class RowCell(ReadCell):
    period: str | None = ""
    formula: str | None = ""
    search: str | None = ""  # for a cell that the passages leave blank


class RowCells(BaseModel):
    cells: list[RowCell]


async def layout(
    model: LanguageModel, question: str, columns: Sequence[Column], rows: str, today: str
) -> list[PlannedColumn]:
    async def ask(model: LanguageModel) -> Layout:
        prompt = model.prompt(
            "matrix",
            question=clip(question, model.window // 8),
            columns=listed(columns) or "None were given.",
            rows=clip(rows, model.window // 8),
            today=today,
        )
        return await model.fill(prompt, Layout, 100 + 120 * (len(columns) or 6))

    return (await model.fitted(["matrix", question, listed(columns)], ask)).columns


async def cells(
    model: LanguageModel,
    question: str,
    subject: str,
    columns: Sequence[Column],
    passages: Sequence[Passage],
) -> tuple[list[RowCell], dict[str, Passage]]:
    """The cells, and by label the passages that were shown: the first, as far as they fit."""

    async def ask(model: LanguageModel) -> tuple[list[RowCell], dict[str, Passage]]:
        reply = min(100 + TOKENS_PER_CELL * len(columns), model.window // 3)
        given = {"question": clip(question, model.window // 10), "columns": listed(columns)}
        room = model.room("cells", reply, evidence="", subject=subject, **given)
        fitting = labelled(passages, room, model.documents).values()
        evidence = labelled(in_reading_order(fitting), room, model.documents)
        if not evidence:
            raise PromptTooLongError(f"A passage does not fit the window of {model.name}.")
        material = shown(evidence, model.documents)
        prompt = model.prompt("cells", evidence=material, subject=subject, **given)
        return (await model.fill(prompt, RowCells, reply)).cells, evidence

    task = ["cells", subject, listed(columns), [Span.of(passage) for passage in passages]]
    return await model.fitted(task, ask)
