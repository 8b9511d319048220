"""One change to a report: making it, checking what it touches, and storing the revision."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import NamedTuple

from citewell.checking import judgements
from citewell.domain.documents import Document, now
from citewell.domain.drafts import Sentence, Span
from citewell.domain.errors import ConflictError, NotFoundError, UsageError
from citewell.domain.report import Edit, Report, Source
from citewell.jobs.editing.carrying import carried
from citewell.jobs.editing.checked import Checked
from citewell.jobs.editing.editable import Editable
from citewell.jobs.editing.prose import Prose
from citewell.jobs.editing.table import Rows
from citewell.jobs.editing.wording import without_citations
from citewell.report.building import titled
from citewell.report.escaping import one_line
from citewell.report.format1 import opened
from citewell.session.context import Context
from citewell.session.repair import Repair
from citewell.store import revisions
from citewell.store.record import Record
from citewell.store.runs import Store

TITLE = "title"  # in the place of a statement's id
MAX_CHARACTERS = 2000
AROUND_QUOTE = 1000  # characters on each side, in which a new wording's support is first sought


class Request(NamedTuple):
    statement: str
    text: str | None = None
    remove: bool = False
    accept: str | None = None


def undone_to(report: Report) -> int | None:
    """The revision that an undo would restore. A further undo goes further back."""
    made, number = {edit.revision: edit for edit in report.edits}, report.revision
    while number in made and (restored := made[number].restores):
        number = restored
    return number - 1 or None


@dataclass(frozen=True)
class Editor:
    store: Store
    by: str
    record: Record  # of what the checks cost
    open_context: Callable[[Record], AbstractAsyncContextManager[Context]]

    async def edit(self, run_id: str, request: Request, revision: int | None = None) -> Report:
        """With the `revision` that the person saw, the edit is refused if there is a later one."""
        name, text, remove, accept = request
        if (text is not None) + remove + (accept is not None) != 1:
            raise UsageError("Give one of these: a new text, remove, or accept with a note.")
        old, name = self._latest(run_id, revision), name.strip().lower()
        said = "" if remove else _tidy(accept if text is None else text, text is None)
        if name == TITLE:
            if text is None:
                raise UsageError("The title can only be given a new text.")
            assert old.body
            new = titled(old.model_copy(update={"title": said}), old.body.blocks)
            return self._save(new, old, action=TITLE, before=old.title or old.question, after=said)

        editable = _editable(old)
        sentences = {s.id: s for part in editable.parts for s in part.sentences}
        if (sentence := sentences.get(name)) is None:
            raise NotFoundError(
                f"Run {run_id} has no statement {name!r}. `citewell edit {run_id}` lists them."
            )
        documents = self.store.documents(run_id, (source.url for source in old.sources))
        before = {id_: each.model_copy() for id_, each in sentences.items()}
        if accept is not None:
            sentence.accepted = said
        elif remove:
            editable.remove(sentence)
            await self._check(editable, before, documents, old.question, [])
        else:
            words, cited = without_citations(said, sentence.text, old.sources)
            editable.reword(sentence, words)
            await self._check(editable, before, documents, old.question, cited, sentence)
        action = "remove" if remove else "accept" if text is None else "text"
        told = {"before": before[name].text, "after": said if text is None else sentence.text}
        new = carried(editable.report(documents), old)
        return self._save(new, old, action=action, statement=name, **told)

    def undo(self, run_id: str, revision: int | None = None) -> Report:
        old = self._latest(run_id, revision)
        if (number := undone_to(old)) is None:
            raise ConflictError(f"Run {run_id} has no edit to undo.")
        earlier = opened(revisions.read(self.store, run_id, number))
        return self._save(earlier, old, action="undo", restores=number)

    def _latest(self, run_id: str, revision: int | None) -> Report:
        report = self.store.report(run_id)
        if report.status not in ("done", "partial"):
            raise ConflictError(f"Run {run_id} is {report.status}, and has no report to edit.")
        if revision not in (None, report.revision):
            raise revisions.outdated(run_id)
        return opened(report)

    async def _check(
        self,
        editable: Editable,
        before: Mapping[str, Sentence],
        documents: Mapping[str, Document],
        question: str,
        cited: Sequence[Source],
        edited: Sentence | None = None,
    ) -> None:
        """What was reworded, and what rests on that or on what was removed."""
        parts = editable.parts
        after = {s.id: s for part in parts for s in part.sentences}
        reworded = [s for s in after.values() if s is edited or s.text != before[s.id].text]
        reworded = [s for s in reworded if not s.computed]
        changed = [before[id_] for id_ in before.keys() - after] + [before[s.id] for s in reworded]
        resting = _resting_on(changed, [before[id_] for id_ in after])
        if not (ids := resting | {s.id for s in reworded}):
            return
        renamed = {before[s.id].text: s.text for s in reworded}
        for sentence in after.values():
            sentence.rests_on = [renamed.get(text, text) for text in sentence.rests_on]
            sentence.cites = [_widened(quote, documents[quote.url]) for quote in sentence.quotes]
        for sentence in reworded:
            _prepare(sentence, before[sentence.id], cited, documents)
        for document in documents.values():
            self.record.keep(document)
        async with self.open_context(self.record) as context:
            await Repair([], context, question).check_again(parts, ids)
        for id_ in resting:
            if after[id_].verdict != before[id_].verdict:
                after[id_].accepted = None

    def _save(self, new: Report, old: Report, **what: object) -> Report:
        number = old.revision + 1
        edit = Edit.model_validate({"revision": number, "by": self.by, "at": now(), **what})
        usage = old.usage + self.record.usage
        new = new.model_copy(
            update={"revision": number, "edits": [*old.edits, edit], "usage": usage}
        )
        revisions.add(self.store, new)
        return new


def _editable(report: Report) -> Editable:
    if report.table:
        return Rows(report)
    return Checked(report) if report.kind == "check" else Prose(report)


def _tidy(text: str | None, is_note: bool) -> str:
    text = one_line(text or "").strip()
    if not text:
        fix = "Say why you accept it." if is_note else "To take a statement out, remove it."
        raise UsageError(f"The {'note' if is_note else 'text'} is empty. {fix}")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"That is over the limit of {MAX_CHARACTERS:,} characters. Shorten it.")
    return text


def _resting_on(changed: Sequence[Sentence], others: Sequence[Sentence]) -> set[str]:
    """The ids of the judgements that follow from them, and of calculations with their figures."""
    texts, quotes = {s.text for s in changed}, [q for s in changed for q in s.quotes]
    found = {
        sentence.id
        for sentence in others
        for result in (sentence.calculation.results if sentence.calculation else ())
        for operand in result.operands
        if any(Span(operand.url, operand.start, operand.end).overlaps(q) for q in quotes)
    }
    while more := [s for s in others if s.id not in found and texts.intersection(s.rests_on)]:
        found.update(sentence.id for sentence in more)
        texts.update(sentence.text for sentence in more)
    return found


def _widened(quote: Span, document: Document) -> Span:
    """With the whole lines around it."""
    text = document.text
    start = text.rfind("\n", 0, max(quote.start - AROUND_QUOTE, 0)) + 1
    end = text.find("\n", quote.end + AROUND_QUOTE)
    return Span(quote.url, start, len(text) if end < 0 else end)


def _prepare(
    new: Sentence, old: Sentence, cited: Sequence[Source], documents: Mapping[str, Document]
) -> None:
    """Say what a new wording is, and where its support is to be sought."""
    new.accepted = None
    if new.calculation and not all(each.shown in new.text for each in new.calculation.results):
        new.calculation, new.kind = None, "fact"
    named = [source.url for source in cited]
    if named:
        new.kind = "calculation" if new.calculation else "fact"
    elif judgements.mood(old.text) != judgements.mood(new.text) == "advice":
        new.cites = []
    elif new.kind == "fact" and not new.cites:  # or it could pass as the report's own reasoning
        named = list(documents)
    if named:
        own = [span for span in new.cites if span.url in named]
        others = set(named) - {span.url for span in own}
        new.cites = own + [Span(url, 0, len(documents[url].text)) for url in sorted(others)]
