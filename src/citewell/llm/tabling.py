"""What a language model is asked for a table: what to look for, and the rows in some passages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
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
    subjects: list[str] = []
    per_document: bool = False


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
    async def ask(model: LanguageModel) -> Design:
        prompt = model.prompt(
            "table",
            question=clip(question, model.window // 4),
            columns=listed(columns) or "None were given.",
            most=3 if model.small else MOST_QUERIES,
            today=today,
        )
        return await model.fill(prompt, Design, 300 if model.small else 700)

    return await model.fitted(["table", question, listed(columns)], ask)


class Extractor:
    def __init__(
        self,
        model: LanguageModel,
        question: str,
        conditions: Sequence[str],
        columns: Sequence[Column],
    ) -> None:
        self._model = model
        self._question = question
        self._conditions = conditions
        self._columns = columns

    def batches(self, passages: Sequence[Passage]) -> Iterator[dict[str, Passage]]:
        """All the passages, labelled. The window plays no part, as it may change during a run."""
        most = SMALL_PASSAGE_TOKENS if self._model.small else PASSAGE_TOKENS
        left = list(passages)
        while left:
            near = left[:PASSAGES_PER_BATCH]
            batch = labelled(near, most, self._model.documents) or {"E1": near[0]}
            yield batch
            left = [p for p in near if p not in batch.values()] + left[PASSAGES_PER_BATCH:]

    async def rows(
        self, evidence: Mapping[str, Passage]
    ) -> tuple[list[ReadRow], dict[str, Passage]]:
        """The rows in as much of `evidence` as fits the window, and that part of it."""

        async def ask(model: LanguageModel) -> tuple[list[ReadRow], dict[str, Passage]]:
            reply = 500 if model.small else min(1000 + 400 * len(self._columns), model.window // 3)
            given = {
                "question": clip(self._question, model.window // 10),
                "conditions": lines("", self._conditions, model.window // 10),
                "columns": listed(self._columns) or "None.",
            }
            room = model.room("extract", reply, evidence="", **given)
            fitting = labelled(evidence.values(), room, model.documents).values()
            read = {label: passage for label, passage in evidence.items() if passage in fitting}
            if not read:
                raise PromptTooLongError(f"A passage does not fit the window of {model.name}.")
            prompt = model.prompt("extract", evidence=shown(read, model.documents), **given)
            return (await model.fill(prompt, Extraction, reply)).rows, read

        spans = [Span.of(passage) for passage in evidence.values()]
        return await self._model.fitted(["extract", self._question, spans], ask)


def listed(columns: Sequence[Column]) -> str:
    return "\n".join(f"- {column.name} ({column.type})" for column in columns)
