"""What a language model is asked for a table: what to look for, and the rows in some passages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from citewell.domain.documents import Passage
from citewell.domain.report import Column
from citewell.llm.errors import PromptTooLongError
from citewell.llm.evidence import labelled, shown
from citewell.llm.prompts import clip
from citewell.llm.tasks import PASSAGE_TOKENS, SMALL_PASSAGE_TOKENS, lines

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

MOST_QUERIES = 8
PASSAGES_PER_BATCH = 8


class ProposedColumn(BaseModel):
    name: str
    type: str = "text"


class Design(BaseModel):
    conditions: list[str]
    columns: list[ProposedColumn] = []
    queries: list[str] = []


class ReadCell(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: str
    value: str | bool | None = None
    claim: str = ""
    evidence: list[str] = []


class ReadRow(BaseModel):
    subject: str
    event: str | None = ""
    claim: str
    evidence: list[str]
    cells: list[ReadCell] = []


class Extraction(BaseModel):
    rows: list[ReadRow]


async def design(
    model: LanguageModel, question: str, columns: Sequence[Column], today: str
) -> Design:
    prompt = model.prompt(
        "table",
        question=clip(question, model.window // 4),
        columns=_listed(columns) or "None were given.",
        most=3 if model.small else MOST_QUERIES,
        today=today,
    )
    return await model.fill(prompt, Design, 300 if model.small else 700)


class Extractor:
    def __init__(
        self,
        model: LanguageModel,
        question: str,
        conditions: Sequence[str],
        columns: Sequence[Column],
    ) -> None:
        self._model = model
        self._reply = 500 if model.small else min(1000 + 400 * len(columns), model.window // 3)
        self._given = {
            "question": clip(question, model.window // 10),
            "conditions": lines("", conditions, model.window // 10),
            "columns": _listed(columns) or "None.",
        }

    def batches(self, passages: Sequence[Passage]) -> Iterator[dict[str, Passage]]:
        """All the passages, labelled, in as many prompts as they need."""
        most = SMALL_PASSAGE_TOKENS if self._model.small else PASSAGE_TOKENS
        room = self._model.room("extract", self._reply, evidence="", **self._given)
        left = list(passages)
        while left:
            near = left[:PASSAGES_PER_BATCH]
            batch = labelled(near, min(room, most)) or labelled(near[:1], room)
            if not batch:
                raise PromptTooLongError(
                    f"A passage does not fit the window of {self._model.name}."
                )
            yield batch
            left = [p for p in near if p not in batch.values()] + left[PASSAGES_PER_BATCH:]

    async def rows(self, evidence: Mapping[str, Passage]) -> list[ReadRow]:
        prompt = self._model.prompt("extract", evidence=shown(evidence), **self._given)
        return (await self._model.fill(prompt, Extraction, self._reply)).rows


def _listed(columns: Sequence[Column]) -> str:
    return "\n".join(f"- {column.name} ({column.type})" for column in columns)
