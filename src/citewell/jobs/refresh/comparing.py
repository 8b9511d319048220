"""What became of each statement, now that its sources have been read again."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.checking.wording import stems
from citewell.domain.documents import Document
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import FAILING, Calculation, ChangeKind
from citewell.jobs.refresh.additions import Difference, closest, lines
from citewell.jobs.refresh.earlier import under_new_urls
from citewell.jobs.refresh.readings import TableReading
from citewell.jobs.refresh.recalculating import Recalculator
from citewell.jobs.refresh.rereading import Reread
from citewell.jobs.refresh.stated import Bearing, Stated
from citewell.jobs.refresh.weighing import Weigher, Weights
from citewell.reading import sentences
from citewell.session.verifier import Verifier

EDITED = ("changed", "contradicted")
LOST: dict[ChangeKind, str] = {
    "retracted": "Its source has been retracted.",
    "source_gone": "Its source is gone. The quotation is from the stored copy.",
    "unreachable": "Its source could not be read again. The quotation is from the stored copy.",
}


class Compared(NamedTuple):
    change: ChangeKind | None  # None for a statement that had no support, and still has none
    sentence: Sentence


class Comparison(NamedTuple):
    """Of several statements, in their order."""

    compared: list[Compared]  # by the words that each quotes
    bearings: list[list[Bearing]]  # of the text that its sources have gained. See `amended`
    news: list[Span]  # all such text that bears on a statement, or on the question


class Comparer:
    """No language model is called for a source that has not changed."""

    def __init__(
        self, before: Mapping[str, Document], now: Mapping[str, Reread], verifier: Verifier
    ) -> None:
        self._urls = {url: reread.document.url for url, reread in now.items()}
        self._before = before = under_new_urls(before, now)
        self._now = now = {reread.document.url: reread for reread in now.values()}
        self._verifier = verifier
        self._documents = {url: reread.document for url, reread in now.items()}
        self._recalculator = Recalculator(before, self._documents)
        self._differences = {
            url: Difference(before[url], document)
            for url, document in self._documents.items()
            if before[url].text != document.text
        }
        self._tables: dict[str, TableReading] = {}

    async def compare(self, old: Sentence, claim: Claim, verbatim: bool = False) -> Compared:
        """One statement. For many, `compare_all` takes fewer calls to the judge."""
        [compared], [bearings], _ = await self.compare_all([Stated(old, claim, verbatim)])
        return amended(compared, bearings, verbatim)

    async def compare_all(self, stated: Sequence[Stated], question: str = "") -> Comparison:
        """With a `question`, new text that answers it is news even if it affects no statement."""
        compared = await asyncio.gather(*map(self._by_its_quotes, stated))
        holding: defaultdict[str, dict[int, Stated]] = defaultdict(dict)
        told: list[Span] = []
        for at, (change, now) in enumerate(compared):
            if change in EDITED:
                told += now.quotes
            if now.verdict not in ("contradicted", "unsupported"):
                for quote in now.quotes:
                    holding[quote.url][at] = stated[at]._replace(sentence=now)

        async def weigh(url: str, source: Difference) -> Weights:
            additions = [
                addition
                for addition in await asyncio.to_thread(lambda: source.additions)
                if not (addition.was and any(map(addition.span.overlaps, told)))
            ]
            return await Weigher(source, holding[url], question, self._verifier).weigh(additions)

        weights = await asyncio.gather(
            *(weigh(url, own) for url, own in self._differences.items() if question or holding[url])
        )
        bearings = [[b for own in weights for b in own.on[at]] for at in range(len(stated))]
        return Comparison(compared, bearings, [span for own in weights for span in own.news])

    def is_new(self, span: Span) -> bool:
        """Whether it holds text that its source did not have, or is of a source not read before."""
        if span.url not in self._now:
            return True
        source = self._differences.get(span.url)
        return source is not None and any(span.overlaps(line.span) for line in source.gained)

    async def _by_its_quotes(self, stated: Stated) -> Compared:
        old = self._at_new_urls(stated.sentence)
        change, now = await self._compare(old, stated.claim, stated.verbatim)
        fails = stated.column and change in EDITED and now.verdict != "supported"
        if fails and (same_value := stated.restated or await self._value_stands(stated, now)):
            change, now = "confirmed", same_value
        # A person accepted what the source said then.
        said = [
            [documents[url].text[start:end] for url, start, end in sentence.quotes]
            for sentence, documents in ((old, self._before), (now, self._documents))
            if old.accepted is not None
        ]
        stands = change in (None, "confirmed", "unreachable") and said[:1] == said[1:]
        return Compared(change, now if stands else now.model_copy(update={"accepted": None}))

    async def _value_stands(self, cell: Stated, failed: Sentence) -> Sentence | None:
        """A sentence that gives the cell's value still, if only another value in it has changed."""
        if not failed.quotes:
            return None
        excerpts = [*map(self._excerpt, failed.quotes)]
        corrected = failed.correction if cell.keeps_value(failed.correction or "") else None
        for text in filter(None, [corrected, cell.own_claim]):
            [found] = await self._verifier.check([(Claim(text), excerpts)])
            if found.verdict == "supported":
                return _as(Sentence(text=text), found)
        return None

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
                worse = (old.verdict, found.verdict) == ("partial", "contradicted")
                known = old.verdict in FAILING and not worse
                return Compared(None if known else change, _as(old, found))
        fate = next(fate for fate in LOST if fate in lost)
        stale = [quote for quote in old.quotes if self._now[quote.url].fate != "read"]
        if fate == "unreachable":  # when it is back, the statement needs its other quotes too
            stale += [span for quote in readable for span in self._became(quote)]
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

    async def _said(
        self, claim: Claim, quotes: Sequence[Span], verbatim: bool = False
    ) -> Judgement:
        """Against what its quotes have become, and failing that against the whole sources."""
        became = [span for quote in quotes for span in self._became(quote)]
        documents = [self._now[url].document for url in dict.fromkeys(q.url for q in quotes)]
        near = None
        if became:
            [near] = await self._verifier.check([(claim, [*map(self._excerpt, became)])])
            if near.verdict in ("supported", "contradicted"):
                return near
        wider = [*map(Excerpt.whole, documents)]
        if verbatim and became:
            # It may have been split in two. Older sentences like it cannot make up for its edit.
            wider = [self._excerpt(line.span) for line in self._differences[quotes[0].url].gained]
        [anywhere] = await self._verifier.check([(claim, wider)])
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
                said = await self._said(Claim(text[span.start : span.end]), [span], verbatim=True)
                # Against a row, the checker quotes the scale and other rows too, which hides it.
                edited = self._became(span) if said.verdict != "supported" else []
                found.append(replace(said, quotes=edited or said.quotes))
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
            own, source = stems(text[line.start : line.end]), self._differences.get(quote.url)
            if source and (edited := closest(own, source.gained)):
                found.append(edited.span)
        return list(dict.fromkeys(found))

    def _lines(self, quote: Span) -> list[Span]:
        return lines(self._before[quote.url], quote) or [quote]

    def _excerpt(self, span: Span) -> Excerpt:
        return Excerpt(self._now[span.url].document, span.start, span.end)


def amended(compared: Compared, bearings: Sequence[Bearing], verbatim: bool = False) -> Compared:
    """A correction makes a statement `contradicted`. An update leaves it true, and is `new`."""
    change, sentence = compared
    corrections = [bearing for bearing in bearings if bearing.effect == "corrects"]
    if not bearings:
        return compared
    first, added = (corrections or bearings)[0], [b.span for b in corrections or bearings]
    said = "has been corrected" if corrections else "has newer information"
    judged = f"(Judged by {first.judge}.)" if first.judge else ""
    reason = " ".join(filter(None, [f"Its source {said}.", first.reason, judged]))
    in_front = corrections and not verbatim
    spans = [*added, *sentence.quotes] if in_front else [*sentence.quotes, *added]
    quotes = list(dict.fromkeys(spans))
    update: dict[str, object] = {"quotes": quotes, "cites": quotes, "reason": reason}
    if not corrections:
        return Compared(
            "new" if change in ("confirmed", None) else change, sentence.model_copy(update=update)
        )
    update |= {"verdict": "contradicted", "score": 0.0, "judge": first.judge, "accepted": None}
    return Compared("contradicted", sentence.model_copy(update=update))


def _opens(text: str, at: int) -> bool:
    before = text[max(at - 8, 0) : at].rstrip(" ")
    return not before or before.endswith("\n") or sentences.ends_sentence(before)


def _as(old: Sentence, found: Judgement) -> Sentence:
    return found.given_to(old).model_copy(update={"cites": found.quotes})
