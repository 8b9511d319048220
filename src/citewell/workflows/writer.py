"""The writing step: a report from a language model, or else a digest."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from citewell.domain.documents import Passage
from citewell.domain.drafts import Part
from citewell.domain.events import Draft
from citewell.domain.report import FAILING, Problem
from citewell.llm import tasks
from citewell.llm.errors import PromptTooLongError, UnusableReplyError
from citewell.store.record import Record
from citewell.workflows.context import Context
from citewell.workflows.repair import Repair
from citewell.writing.citations import Citations
from citewell.writing.digest import digest
from citewell.writing.draft import read_draft, without_empty
from citewell.writing.unchecked import mark_unsourced

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

SMALLEST_WINDOW = 2000


async def write(question: str, passages: Sequence[Passage], context: Context) -> list[Part]:
    record = context.record
    parts: list[Part] = []
    if model := await context.roles.get("writer"):
        record.say("writer", "Writing the report")
        try:
            parts = await _written(model, question, passages, context)
        except UnusableReplyError as error:
            cause = str(error)
        else:
            if any(sentence.quotes for part in parts for sentence in part.sentences):
                return parts
            cause = f"{model.name} wrote nothing that rests on the evidence."
        record.note(
            Problem(kind="writer_failed", message=f"{cause} The evidence is quoted instead.")
        )
    record.say("writer", "Choosing quotations")
    ranker = context.library.ranker
    quoted = await asyncio.to_thread(digest, question, passages, record.documents, ranker)
    if not parts:
        record.emit(Draft(text=Citations(record.documents).render(quoted)))
    return [*parts, *quoted]


async def _written(
    model: LanguageModel, question: str, passages: Sequence[Passage], context: Context
) -> list[Part]:
    record = context.record
    while True:
        prompt, evidence = tasks.writing_prompt(model, question, passages)
        shown = list(evidence.values())
        repair = Repair(shown, context)
        preview = _Preview(evidence, record, repair)
        try:
            reply = await model.write(prompt, tasks.report_tokens(model), preview.update)
            break
        except PromptTooLongError:
            if prompt.tokens <= SMALLEST_WINDOW // 2 or model.window <= SMALLEST_WINDOW:
                raise
            model.window = max(min(model.window // 2, prompt.tokens), SMALLEST_WINDOW)
            record.say("writer", f"The prompt was too long; trying {model.window:,} tokens")

    parts = read_draft(reply.text, evidence, reply.cut_off)
    preview.show(parts)
    if reply.cut_off:
        message = "The report is cut off: the writer reached its limit of tokens."
        record.note(Problem(kind="cut_off", message=message))
    if invented := sum(sentence.invented for part in parts for sentence in part.sentences):
        message = f"Citations or links to things never read were removed from {invented} sentences."
        record.note(Problem(kind="invented_citation", message=message))
    record.say("checker", "Checking each statement against its source")
    await repair.run(parts)
    parts = mark_unsourced(parts, shown, question)
    return _without_failures(parts, record) if context.options.strict else parts


def _without_failures(parts: Sequence[Part], record: Record) -> list[Part]:
    removed = 0
    for part in parts:
        kept = [sentence for sentence in part.sentences if sentence.verdict not in FAILING]
        removed += len(part.sentences) - len(kept)
        part.sentences = kept
    if removed:
        message = f"Statements removed by --strict, because they did not pass: {removed}."
        record.note(Problem(kind="removed", message=message))
    return without_empty(parts)


class _Preview:
    """Emits each part of the report, and starts to check it, once the model has moved on."""

    def __init__(self, evidence: Mapping[str, Passage], record: Record, repair: Repair) -> None:
        self._evidence = evidence
        self._record = record
        self._repair = repair
        self._shown = ""

    def update(self, markdown: str) -> None:
        parts = read_draft(markdown, self._evidence)[:-1]
        self._repair.begin(parts)
        self.show(parts)

    def show(self, parts: Sequence[Part]) -> None:
        text = Citations(self._record.documents, pending=True).render(parts)
        # After a retry the model may begin differently; the final report replaces the preview.
        if text.startswith(self._shown) and text != self._shown:
            self._record.emit(Draft(text=text.removeprefix(self._shown)))
            self._shown = text
