"""The writing step: a report from a language model, or else a digest."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from citewell.domain.documents import Passage
from citewell.domain.drafts import Part
from citewell.domain.events import Draft
from citewell.domain.report import Problem
from citewell.llm import tasks
from citewell.llm.errors import PromptTooLongError, UnusableReplyError
from citewell.store.record import Record
from citewell.workflows.context import Context
from citewell.writing.citations import Citations
from citewell.writing.digest import digest
from citewell.writing.draft import read_draft
from citewell.writing.quoting import attach_quotes

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

SMALLEST_WINDOW = 2000


async def write(question: str, passages: Sequence[Passage], context: Context) -> list[Part]:
    record = context.record
    if model := await context.roles.get("writer"):
        record.say("writer", "Writing the report")
        try:
            return await _written(model, question, passages, record)
        except UnusableReplyError as error:
            message = f"{error} The evidence is quoted instead."
            record.note(Problem(kind="writer_failed", message=message))
    record.say("writer", "Choosing quotations")
    ranker = context.library.ranker
    parts = await asyncio.to_thread(digest, question, passages, record.documents, ranker)
    record.emit(Draft(text=Citations(record.documents).render(parts)))
    return parts


async def _written(
    model: LanguageModel, question: str, passages: Sequence[Passage], record: Record
) -> list[Part]:
    while True:
        prompt, evidence = tasks.writing_prompt(model, question, passages)
        preview = _Preview(evidence, record)
        try:
            reply = await model.write(prompt, tasks.report_tokens(model), preview.update)
            break
        except PromptTooLongError:
            if prompt.tokens <= SMALLEST_WINDOW // 2 or model.window <= SMALLEST_WINDOW:
                raise
            model.window = max(min(model.window // 2, prompt.tokens), SMALLEST_WINDOW)
            record.say("writer", f"The prompt was too long; trying {model.window:,} tokens")

    parts = read_draft(reply.text, evidence, reply.cut_off)
    attach_quotes(parts, list(evidence.values()), record.documents)
    sentences = [sentence for part in parts for sentence in part.sentences]
    if not any(sentence.quotes for sentence in sentences):
        raise UnusableReplyError(f"{model.name} wrote nothing that rests on the evidence.")
    preview.show(parts)
    if reply.cut_off:
        message = "The report is cut off: the writer reached its limit of tokens."
        record.note(Problem(kind="cut_off", message=message))
    if invented := sum(sentence.invented for sentence in sentences):
        message = f"Citations or links to things never read were removed from {invented} sentences."
        record.note(Problem(kind="invented_citation", message=message))
    return parts


class _Preview:
    """Emits each part of the report once the model has moved on to the next."""

    def __init__(self, evidence: Mapping[str, Passage], record: Record) -> None:
        self._evidence = evidence
        self._record = record
        self._shown = ""

    def update(self, markdown: str) -> None:
        parts = read_draft(markdown, self._evidence)[:-1]
        attach_quotes(parts, list(self._evidence.values()), self._record.documents)
        self.show(parts)

    def show(self, parts: Sequence[Part]) -> None:
        text = Citations(self._record.documents).render(parts)
        # After a retry the model may begin differently; the final report replaces the preview.
        if text.startswith(self._shown) and text != self._shown:
            self._record.emit(Draft(text=text.removeprefix(self._shown)))
            self._shown = text
