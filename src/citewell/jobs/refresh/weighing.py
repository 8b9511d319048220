"""Weighing what a source has gained against the statements that cite it.

The judge decides where there is one. Local rules decide the rest.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import nlargest

from citewell.checking.wording import fold, stems
from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.jobs.refresh.additions import Addition, Difference
from citewell.jobs.refresh.bearing import Reader, likenesses, sentences_of
from citewell.jobs.refresh.stated import Bearing, Stated
from citewell.llm import additions as task
from citewell.report.tables.names import name_words
from citewell.session.verifier import Verifier

ADDITIONS_PER_CALL = 15
MOST_JUDGED = 60  # additions to one source, the closest first. Local rules read the others
STATEMENTS_PER_CALL = 40
_BEFORE_IT = 200  # characters that the judge is shown, to tell what "it" is


@dataclass
class Weights:
    on: defaultdict[int, list[Bearing]] = field(default_factory=lambda: defaultdict(list))
    news: list[Span] = field(default_factory=list)  # the additions that matter


class Weigher:
    def __init__(
        self, source: Difference, stated: Mapping[int, Stated], question: str, verifier: Verifier
    ) -> None:
        """`stated` are the statements that cite the source and still hold, by any numbers."""
        self._source, self._stated = source, stated
        self._question, self._verifier = question, verifier
        self._said = {number: sentences_of(each) for number, each in stated.items()}
        self._subjects = {each.subject for each in stated.values()}
        self._weights = Weights()

    async def weigh(self, additions: Sequence[Addition]) -> Weights:
        if not additions:
            return self._weights
        said = [*dict.fromkeys(text for own in self._said.values() for text in own)]
        rows = await asyncio.to_thread(likenesses, additions, said, self._verifier.checker)
        alike = dict(zip(additions, rows, strict=True))
        closest = nlargest(MOST_JUDGED, additions, key=lambda a: max(alike[a].values(), default=0))
        asked = sorted(closest, key=lambda addition: addition.span)
        decided: set[Addition] = set()
        for at in range(0, len(asked), ADDITIONS_PER_CALL):
            decided |= await self._judge(asked[at : at + ADDITIONS_PER_CALL])
        for addition in (each for each in additions if each not in decided):
            await asyncio.to_thread(self._read, addition, alike[addition])
        return self._weights

    async def _judge(self, additions: Sequence[Addition]) -> set[Addition]:
        """Returns those that the judge has decided."""
        numbers = self._closest(additions)
        shown = [self._shown(addition) for addition in additions]
        statements = [self._worded(self._stated[number]) for number in numbers]
        asking = partial(task.weigh, shown, statements, self._question)
        found = await self._verifier.consult(asking, len(additions), "additions")
        for at, weighed in found.items():
            span, on = additions[at].span, self._weights.on
            for place in weighed.corrects:
                on[numbers[place]].append(Bearing("corrects", span, weighed.reason, weighed.judge))
            for place in (place for place in weighed.updates if place not in weighed.corrects):
                on[numbers[place]].append(Bearing("updates", span, weighed.reason, weighed.judge))
            self._weights.news += [span] * bool(weighed.corrects or weighed.updates or weighed.adds)
        return {additions[at] for at in found}

    def _closest(self, additions: Sequence[Addition]) -> list[int]:
        """The statements to show: all, or each addition's share of those most like it."""
        if len(self._stated) <= STATEMENTS_PER_CALL:
            return list(self._stated)
        words = {n: stems(self._worded(stated)) for n, stated in self._stated.items()}
        chosen: set[int] = set()
        for own in (stems(addition.text) for addition in additions):
            shared = {number: len(own & other) for number, other in words.items()}
            share = max(STATEMENTS_PER_CALL // len(additions), 8)
            chosen.update(nlargest(share, shared, key=shared.__getitem__))
        return sorted(chosen)

    def _shown(self, addition: Addition) -> task.Added:
        document, (url, start, end) = self._source.new, addition.span
        above = [b for b in document.blocks if b.kind == "heading" and b.end <= start][-1:]
        passage = Passage(
            url=url,
            title=document.title,
            text=addition.text,
            start=start,
            end=end,
            headings=tuple({document.text[b.start : b.end] for b in above} - {document.title}),
            caption=document.caption_of(start, end),
        )
        return task.Added(passage, document.text[max(start - _BEFORE_IT, 0) : start], addition.was)

    @staticmethod
    def _worded(stated: Stated) -> str:
        text = stated.sentence.text
        if stated.column:
            return f"{stated.own_claim} (A table's cell. Only this value counts, of: {text})"
        calculation = stated.sentence.calculation
        return f"{text} (Calculated as {calculation.formula})" if calculation else text

    def _read(self, addition: Addition, alike: Mapping[str, float]) -> None:
        reader = Reader(addition, self._source, alike, self._question, self._verifier.checker)
        found = {
            number: "corrects" in effects
            for number, stated in self._stated.items()
            if self._may_concern(addition, stated)
            if (effects := {reader.effect(stated, s) for s in self._said[number]} - {None})
        }
        corrects = any(found.values())
        for number, is_corrected in found.items():
            # A correction of one statement is no update of those around it.
            if is_corrected or not corrects:
                bearing = Bearing("corrects" if corrects else "updates", addition.span)
                self._weights.on[number].append(bearing)
        if found or reader.answers_question():
            self._weights.news.append(addition.span)

    def _may_concern(self, addition: Addition, stated: Stated) -> bool:
        """In a source that gives several rows, an addition names its row or that row's figure."""
        if len(self._subjects) < 2 or _names(addition, stated.subject):
            return True
        if any(_names(addition, subject) for subject in self._subjects):
            return False
        shared = stems(addition.text) & stems(stated.sentence.text)
        beside = any(
            0 <= addition.span.start - quote.end <= 2 and quote.url == addition.span.url
            for quote in stated.sentence.quotes
        )
        return any(stem[0].isdecimal() for stem in shared) or (beside and len(shared) < 2)


def _names(addition: Addition, subject: str) -> bool:
    """ "Brill" names Brill Labs."""
    words = {
        fold(word) for word in addition.with_heading.replace("'", " ").replace("’", " ").split()
    }
    return any(fold(first) in words for first in name_words(subject)[:1])
