"""What became of one statement, now that its sources have been read again. No model is called."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.checking.wording import stems
from citewell.domain.documents import Block, Document
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import FAILING, Calculation, ChangeKind
from citewell.jobs.refresh.earlier import under_new_urls
from citewell.jobs.refresh.readings import TableReading
from citewell.jobs.refresh.recalculating import Recalculator
from citewell.jobs.refresh.rereading import Reread
from citewell.reading import sentences
from citewell.session.verifier import Verifier

# An edited sentence has at least this share of its words in common with what it was.
SAME_SENTENCE = 0.3
LOST: dict[ChangeKind, str] = {
    "retracted": "Its source has been retracted.",
    "source_gone": "Its source is gone. The quotation is from the stored copy.",
    "unreachable": "Its source could not be read again. The quotation is from the stored copy.",
}


class Compared(NamedTuple):
    change: ChangeKind | None  # None for a statement that had no support, and still has none
    sentence: Sentence


class Comparer:
    def __init__(
        self, before: Mapping[str, Document], now: Mapping[str, Reread], verifier: Verifier
    ) -> None:
        self._urls = {url: reread.document.url for url, reread in now.items()}
        self._before = before = under_new_urls(before, now)
        self._now = now = {reread.document.url: reread for reread in now.values()}
        self._verifier = verifier
        self._documents = {url: reread.document for url, reread in now.items()}
        self._recalculator = Recalculator(before, self._documents)
        self._edits: dict[str, list[tuple[Span, set[str]]]] = {}
        self._tables: dict[str, TableReading] = {}

    async def compare(self, old: Sentence, claim: Claim, verbatim: bool = False) -> Compared:
        """A `verbatim` statement is its own quotation, and is quoted anew."""
        old = self._at_new_urls(old)
        change, now = await self._compare(old, claim, verbatim)
        # A person accepted what the source said then.
        said = [
            [documents[url].text[start:end] for url, start, end in sentence.quotes]
            for sentence, documents in ((old, self._before), (now, self._documents))
            if old.accepted is not None
        ]
        stands = change in (None, "confirmed", "unreachable") and said[:1] == said[1:]
        return Compared(change, now if stands else now.model_copy(update={"accepted": None}))

    def _at_new_urls(self, old: Sentence) -> Sentence:
        def url(was: str) -> str:
            return self._urls.get(was, was)

        def result(was: Calculation) -> Calculation:
            taken = tuple(o.model_copy(update={"url": url(o.url)}) for o in was.operands)
            return was.model_copy(update={"operands": taken})

        quotes = [quote._replace(url=url(quote.url)) for quote in old.quotes]
        calculation = old.calculation and Calculation.joined(map(result, old.calculation.results))
        return old.model_copy(update={"quotes": quotes, "calculation": calculation})

    async def _compare(self, old: Sentence, claim: Claim, verbatim: bool) -> Compared:
        readable = [quote for quote in old.quotes if self._now[quote.url].fate == "read"]
        lost = [self._now[quote.url].fate for quote in old.quotes if quote not in readable]
        if not old.quotes:
            return Compared(None, old)
        if old.calculation:
            again = await asyncio.to_thread(self._recalculator.again, old)
            if not lost:
                return await self._recalculated(old, again, claim)
            old, readable = again, []
        if not lost and old.cause not in LOST:
            moved = [span for quote in readable if (span := self._moved(quote))]
            if len(moved) == len(readable):
                kept = old.model_copy(update={"quotes": moved, "cites": []})
                return Compared(None if old.verdict in FAILING else "confirmed", kept)
        if readable:
            found = await (self._quoted(readable[0]) if verbatim else self._said(claim, readable))
            if found.verdict == "supported":
                return Compared(
                    "changed" if old.verdict in FAILING else "confirmed", _as(old, found)
                )
            if not lost or found.verdict == "contradicted":
                opposite = found.verdict == "contradicted" and not found.final
                change: ChangeKind = "contradicted" if opposite else "changed"
                return Compared(None if old.verdict in FAILING else change, _as(old, found))
        fate = next(fate for fate in LOST if fate in lost)
        stale = [quote for quote in old.quotes if self._now[quote.url].fate != "read"]
        verdict = "unsupported" if fate == "retracted" else "unchecked"
        update = {"verdict": verdict, "score": 0.0, "reason": LOST[fate], "cause": fate}
        return Compared(fate, old.model_copy(update=update | {"quotes": stale, "cites": []}))

    async def _recalculated(self, old: Sentence, new: Sentence, claim: Claim) -> Compared:
        moved = [span for quote in old.quotes if (span := self._moved(quote))]
        if new.text == old.text and len(moved) == len(old.quotes) and old.cause not in LOST:
            kept = new.model_copy(update={"quotes": moved, "cites": []})
            if kept.calculation and not any(each.fault for each in kept.calculation.results):
                return Compared(None if old.verdict in FAILING else "confirmed", kept)
        urls = dict.fromkeys(quote.url for quote in old.quotes)
        whole = [Excerpt.whole(self._now[url].document) for url in urls]
        [found] = await self._verifier.check([(Claim.of(new, claim.before, claim.heading), whole)])
        holds = found.verdict == "supported"
        if old.verdict in FAILING:
            return Compared("changed" if holds else None, _as(new, found))
        return Compared(
            "confirmed" if holds and new.text == old.text else "changed", _as(new, found)
        )

    def _moved(self, quote: Span) -> Span | None:
        """Where the same words stand now, as whole sentences if that is what they were."""
        old, new = self._before[quote.url].text, self._now[quote.url].document.text
        if old == new:
            return quote
        words = old[quote.start : quote.end]
        at = -1
        while (at := new.find(words, at + 1)) >= 0:
            end = at + len(words)
            opens = _opens(new, at) or not _opens(old, quote.start)
            closes = sentences.ends_sentence(words) or new[end : end + 1] in ("", "\n")
            if opens and closes:
                return Span(quote.url, at, end)
        return self._in_cells(quote)

    def _in_cells(self, quote: Span) -> Span | None:
        old, new = self._before[quote.url], self._now[quote.url].document
        if not TableReading.applies(old, new):
            return None
        if quote.url not in self._tables:
            self._tables[quote.url] = TableReading(old, new)
        return self._tables[quote.url].find(quote)

    async def _said(self, claim: Claim, quotes: Sequence[Span]) -> Judgement:
        """Against what its quotes have become, and failing that against the whole sources."""
        became = [span for quote in quotes for span in self._became(quote)]
        documents = [self._now[url].document for url in dict.fromkeys(q.url for q in quotes)]
        near = None
        if became:
            [near] = await self._verifier.check([(claim, [*map(self._excerpt, became)])])
            if near.verdict in ("supported", "contradicted"):
                return near
        [anywhere] = await self._verifier.check([(claim, [*map(Excerpt.whole, documents)])])
        if anywhere.verdict == "supported":
            return anywhere
        if near and near.verdict != "unchecked":
            return Judgement(near.verdict, near.score, near.reason, became, near.final)
        return Judgement(
            "unsupported", 0.0, "The source has changed, and no longer says it.", became
        )

    async def _quoted(self, quote: Span) -> Judgement:
        """Sentence by sentence. The first that no longer holds decides."""
        text = self._before[quote.url].text
        found = []
        for span in self._lines(quote):
            if moved := self._moved(span):
                found.append(Judgement("supported", 1.0, "", [moved]))
            else:
                found.append(await self._said(Claim(text[span.start : span.end]), [span]))
        worst = next((each for each in found if each.verdict != "supported"), found[0])
        spans = [span for each in found for span in each.quotes]
        if spans:
            whole = Span(quote.url, min(s.start for s in spans), max(s.end for s in spans))
            together = whole.end - whole.start <= 2 * (quote.end - quote.start) + 200
            spans = [whole] if together else (worst.quotes or spans)[:1]
        return Judgement(worst.verdict, worst.score, worst.reason, spans, worst.final)

    def _became(self, quote: Span) -> list[Span]:
        """For each of its sentences, the same words or the edited sentence that is most like it."""
        text, found = self._before[quote.url].text, []
        for line in self._lines(quote):
            if moved := self._moved(line):
                found.append(moved)
                continue
            own = stems(text[line.start : line.end])
            shares = [
                (len(own & other) / max(len(own | other), 1), span)
                for span, other in self._edited(quote.url)
            ]
            found += [span for share, span in sorted(shares)[-1:] if share >= SAME_SENTENCE]
        return list(dict.fromkeys(found))

    def _edited(self, url: str) -> list[tuple[Span, set[str]]]:
        """The sentences that the source has now and did not have before."""
        if url not in self._edits:
            old, new = self._before[url], self._now[url].document
            known = {old.text[s.start : s.end] for s in lines(old, Span(url, 0, len(old.text)))}
            self._edits[url] = [
                (span, stems(words))
                for span in lines(new, Span(url, 0, len(new.text)))
                if (words := new.text[span.start : span.end]) not in known
            ]
        return self._edits[url]

    def _lines(self, quote: Span) -> list[Span]:
        return lines(self._before[quote.url], quote) or [quote]

    def _excerpt(self, span: Span) -> Excerpt:
        return Excerpt(self._now[span.url].document, span.start, span.end)


def lines(document: Document, within: Span) -> list[Span]:
    """The sentences, items and rows in a span."""
    found = []
    for block in document.blocks or [Block("paragraph", 0, len(document.text))]:
        first, last = max(block.start, within.start), min(block.end, within.end)
        for start, end in sentences.spans(document.text[first:last]) if first < last else []:
            found.append(Span(within.url, first + start, first + end))
    return found


def _opens(text: str, at: int) -> bool:
    before = text[max(at - 8, 0) : at].rstrip(" ")
    return not before or before.endswith("\n") or sentences.ends_sentence(before)


def _as(old: Sentence, found: Judgement) -> Sentence:
    return found.given_to(old).model_copy(update={"cites": found.quotes})
