"""The writing step: a report from a language model, or else a digest."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from citewell.checking.calculations.calculator import Calculator
from citewell.domain.body import Body
from citewell.domain.documents import Passage
from citewell.domain.drafts import Part, Span
from citewell.domain.events import Draft
from citewell.domain.report import FAILING, Problem
from citewell.jobs.research.briefing import Briefing, briefing
from citewell.jobs.research.sections import ReportPlan, planned, write_in_sections
from citewell.jobs.research.state import State, results
from citewell.llm.errors import BudgetSpentError, PromptTooLongError, UnusableReplyError
from citewell.ranking.follow_ups import resolved
from citewell.report.citations import Citations
from citewell.report.digest import digest, further_evidence
from citewell.report.formats.markdown import markdown
from citewell.report.framing import Framed, unframed
from citewell.report.reply import read_draft, settled, without_empty
from citewell.report.tables.rows import Tabulated
from citewell.report.tables.totals import section
from citewell.report.unchecked import mark_own_code
from citewell.session.context import Context
from citewell.session.repair import Repair
from citewell.store.record import Record

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

DIGESTED = 20  # passages
# The shares of the time allowed by which writing, and then checking, must be over.
WRITTEN_BY, CHECKED_BY = 0.85, 0.97
# A preview reads the whole draft, so after a long one it waits this many times as long as it took.
PREVIEW_PAUSE, SHORT_DRAFT = 15, 1500
_NOT_WRITTEN = State(title="", unanswered=None)


async def writer(state: State, context: Context) -> State:
    context.budget.share = 1
    behind = context.passages(finding["passages"] for finding in state["critique"]["findings"])
    ranked = context.passages(result["passages"] for result in results(state))
    passages = list({Span.of(passage): passage for passage in (*behind, *ranked)}.values())
    parts, kept = await _write(state, passages, context) if passages else ([], _NOT_WRITTEN)
    for result in results(state):
        if "table" in result:
            table = Tabulated.model_validate(result["table"])
            table = table.without_failures() if context.options.strict else table
            parts += section(result["question"], table, context.record.documents)
    return kept | State(draft=[part.model_dump(mode="json") for part in parts])


async def _write(
    state: State, passages: Sequence[Passage], context: Context
) -> tuple[list[Part], State]:
    """The report's text, and what the state keeps of a model's."""
    record = context.record
    whole = resolved(state["question"], context.options.follows)
    question = " ".join([whole, *state.get("feedback", [])])
    material = question, passages[:DIGESTED], record.documents, context.ranker
    parts: list[Part] = []
    if model := await context.roles.get("writer"):
        record.say("writer", "Writing the report")
        context.verifier.warm_up()
        try:
            parts, framed = await _written(model, state, passages, context)
            if any(sentence.quotes for part in parts for sentence in part.sentences):
                if model.small:
                    parts += await asyncio.to_thread(further_evidence, *material, parts)
                written = [part.model_dump(mode="json") for part in parts]
                return parts, State(written=written, title=framed.title, unanswered=framed.gaps)
            raise UnusableReplyError(f"{model.name} wrote nothing that rests on the evidence.")
        except (UnusableReplyError, PromptTooLongError, BudgetSpentError, TimeoutError) as error:
            if earlier := state.get("written"):
                context.went_without("writer_failed", error, "The earlier text stands.")
                return [Part.model_validate(part) for part in earlier], State()
            context.went_without("writer_failed", error, "The evidence is quoted instead.")
    record.say("writer", "Choosing quotations")
    quoted = await asyncio.to_thread(digest, *material, state.get("feedback", []))
    if not parts:
        _Preview(context).show(quoted)
    # What the model claimed stays in view, marked. Words that claim nothing are only in the way.
    claimed = any(s.verdict != "uncited" for part in parts for s in part.sentences)
    return [*parts, *quoted] if claimed else quoted, _NOT_WRITTEN


async def _written(
    model: LanguageModel, state: State, passages: Sequence[Passage], context: Context
) -> tuple[list[Part], Framed]:
    record = context.record
    preview = _Preview(context)

    async def write(model: LanguageModel) -> tuple[str, str]:
        """The text, and why it is cut off, if it is."""
        async with context.budget.until(WRITTEN_BY):
            given = await briefing(model, state, passages, context)
        preview.start(given.evidence, state["question"])
        try:
            async with context.budget.until(WRITTEN_BY):
                plan = await _outline(model, given, context)
                if plan.sections:
                    return await write_in_sections(model, given, plan, preview.update)
                reply = await model.write(given.prompt, given.reply_tokens, preview.update)
        except (TimeoutError, BudgetSpentError) as error:
            if not preview.markdown:
                raise
            if isinstance(error, TimeoutError):
                return preview.markdown, "the time allowed ran out"
            context.went_without("budget", error, "A reply that broke off was not asked for again.")
            return preview.markdown, "the writer's reply broke off"
        return reply.text, reply.cut_off

    task = ["write", state["question"], [Span.of(passage) for passage in passages]]
    text, cut_off = await model.fitted(task, write)
    shown, repair = list(preview.evidence.values()), preview.repair
    framed = unframed(
        text, " ".join([state["question"], state["brief"], *(p.title for p in shown)])
    )
    parts = read_draft(framed.text, preview.evidence, bool(cut_off), preview.calculator)
    preview.show(parts)
    if cut_off:
        record.note(Problem(kind="cut_off", message=f"The report is cut off: {cut_off}."))
    if invented := sum(sentence.invented for part in parts for sentence in part.sentences):
        message = f"Citations or links to things never read were removed from {invented} sentences."
        record.note(Problem(kind="invented_citation", message=message))
    record.say("checker", "Checking each statement against its source")
    try:
        async with context.budget.until(CHECKED_BY):
            await repair.run(parts)
    except TimeoutError as error:
        context.went_without("budget", error, "Checking and repair were cut short.")
    parts = mark_own_code(parts, shown, record.documents)
    return _without_failures(parts, record) if context.options.strict else parts, framed


async def _outline(model: LanguageModel, given: Briefing, context: Context) -> ReportPlan:
    """Without sections, if the report is to be written in one reply."""
    try:
        return await planned(model, given) if given.in_sections else ReportPlan()
    except UnusableReplyError as error:
        context.went_without("plan_failed", error, "The report was written without an outline.")
        return ReportPlan()


def _without_failures(parts: Sequence[Part], record: Record) -> list[Part]:
    removed = 0
    for part in parts:
        kept = [sentence for sentence in part.sentences if sentence.verdict not in FAILING]
        kept = part.sentences if part.kind == "heading" else kept
        removed += len(part.sentences) - len(kept)
        part.sentences = kept
    if removed:
        message = f"Statements removed by --strict, because they did not pass: {removed}."
        record.note(Problem(kind="removed", message=message))
    return without_empty(parts)


class _Preview:
    """Emits each part of the report, and starts to check it, once the model has moved on."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._record = context.record
        self._shown = ""
        self._due = 0.0
        self.start({})

    def start(self, evidence: Mapping[str, Passage], question: str = "") -> None:
        """The model is about to write from this evidence."""
        self.calculator = Calculator(evidence, self._record.documents, question)
        self.evidence = evidence
        self.repair = Repair(list(evidence.values()), self._context, question)
        self.markdown = ""  # the longest of its attempts

    def update(self, reply: str) -> None:
        self.markdown = max(reply, self.markdown, key=len)
        if (began := time.monotonic()) < self._due:
            return
        parts = settled(read_draft(unframed(reply).text, self.evidence, calculator=self.calculator))
        self.repair.begin(parts)
        self.show(parts)
        if len(reply) > SHORT_DRAFT:
            self._due = began + PREVIEW_PAUSE * (time.monotonic() - began)

    def show(self, parts: Sequence[Part]) -> None:
        blocks = Citations(self._record.documents, pending=True).blocks(parts)
        text = markdown(blocks)
        # After a retry the model may begin differently; the final report replaces the preview.
        if text.startswith(self._shown) and text != self._shown:
            self._record.preview(Body(blocks=blocks))
            self._record.emit(Draft(text=text.removeprefix(self._shown)))
            self._shown = text
