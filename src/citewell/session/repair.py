"""Checking a draft's final wording, and mending what fails without harming the report.

What fails is given to the writer once, with its paragraph and with more evidence. A new wording is
kept only if it passes and still does the old one's job. The rest stays, to be marked.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from citewell.checking import judgements, versions
from citewell.checking.calculations.calculator import Calculator
from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.domain.body import Grid, text_of
from citewell.domain.documents import Passage
from citewell.domain.drafts import Form, Part, Sentence, Span
from citewell.domain.errors import ServiceError
from citewell.domain.report import FAILING, Problem
from citewell.llm import judging
from citewell.report.formats.markdown import cells
from citewell.report.reply import read_draft, read_row
from citewell.session.assessment import Assessed, Assessment, PlacedClaim, with_premises_checked
from citewell.session.context import Context
from citewell.session.passages import distinct

PASSAGES_PER_REWRITE = 2
# The library is searched for so many statements at most, since each search takes about a second.
MOST_SEARCHES = 4
# A rewrite must keep this share of its sentence's words, or it is another sentence.
KEPT_WORDS = 0.3
_OPTION = re.compile(r"(?<!\S)--?[A-Za-z]")
# What stands if checking is cut short.
_OUT_OF_TIME = Assessed(
    Judgement("unchecked", 0.0, "The time allowed ran out before it was checked.")
)
_BASELESS = Judgement("unsupported", 0.0, "What it rested on has been removed.")


@dataclass
class _Placed:
    sentence: Sentence
    part: Part
    claim: Claim
    table: Grid | None = None  # the head of the cells that it states


class _Offer(NamedTuple):
    at: int  # the index of the statement that it would replace
    sentences: list[Sentence]


class Repair:
    def __init__(self, evidence: Sequence[Passage], context: Context, question: str = "") -> None:
        """`evidence` is what the writer was shown."""
        self._evidence = evidence
        self._context = context
        self._question = question
        self._versions = versions.named_in(question)
        self._verifier = context.verifier
        self._judge = self._verifier.alongside(self._verifier.judge())

    def begin(self, parts: Sequence[Part]) -> None:
        """Start on the local checks of these parts while the writer goes on."""
        if self._judge.done() and not self._judge.exception():
            entail = self._judge.result() is None
            for entry in map(self._entry, _sentences(parts)):
                if entry.cited and not entry.reasoning:
                    self._verifier.begin((entry.claim, entry.cited), entail)

    async def run(self, parts: Sequence[Part]) -> None:
        """Give every sentence its kind, verdict and quotes, rewording some in place."""
        outcomes = await self.check(parts)
        await self._mend(list(_sentences(parts)), outcomes, search=True)

    async def check(self, parts: Sequence[Part]) -> dict[int, Assessed]:
        """Without any rewording. A heading with a figure becomes a statement."""
        for part in parts:
            if part.kind == "heading" and judgements.heading_claim(text := text_of(part.runs)):
                part.sentences = [Sentence(text=text, runs=part.runs)]
        placed = list(_sentences(parts))
        assessment = self._assessment([self._entry(each) for each in placed])
        try:
            await assessment.run(range(len(placed)))
        finally:
            outcomes = {at: assessment.outcomes.get(at, _OUT_OF_TIME) for at in range(len(placed))}
            _apply(outcomes, dict(enumerate(placed)))
        return outcomes

    async def check_again(self, parts: Sequence[Part], ids: Container[str]) -> None:
        """These statements of a report that was checked before. The others keep their verdicts."""
        placed = list(_sentences(parts))
        where = {each.sentence.text: at for at, each in enumerate(placed)}
        outcomes = {
            at: Assessed(
                Judgement(s.verdict, s.score, s.reason, final=s.verdict == "contradicted"),
                [where[t] for t in s.rests_on if t in where] if s.kind == "judgement" else None,
            )
            for at, s in enumerate(each.sentence for each in placed)
        }
        wanted = [at for at, each in enumerate(placed) if each.sentence.id in ids]
        assessment = self._assessment([self._entry(each) for each in placed])
        await assessment.run(wanted)
        for at in wanted:
            found, premises = assessment.outcomes[at]
            if premises is not None and not found.judge and placed[at].sentence.rests_on:
                # Without a judge, new premises are a guess, which must not displace the known ones.
                known = outcomes[at].premises or ()
                premises = sorted({*premises, *known}) if known else []
                found = found if known else _BASELESS
            outcomes[at] = Assessed(found, premises)
        _apply(outcomes, dict(enumerate(placed)), wanted)

    async def reword(self, parts: Sequence[Part]) -> None:
        """Have the writer reword the sentences that have failed, and keep what then passes."""
        placed = list(_sentences(parts))
        outcomes = {
            at: Assessed(Judgement(s.verdict, s.score, s.reason, s.quotes, cause=s.cause))
            for at, s in enumerate(each.sentence for each in placed)
        }
        await self._mend(placed, outcomes, search=False)

    def _entry(self, placed: _Placed) -> PlacedClaim:
        documents, sentence, part = self._context.record.documents, placed.sentence, placed.part
        form: Form = "step" if part.task else "sentence"
        claim = placed.claim._replace(versions=self._versions)
        if part.kind == "row" or part.kind == "heading":
            form = part.kind
        if form == "heading":
            claim = claim._replace(text=judgements.heading_claim(claim.text) or claim.text)
        return PlacedClaim(
            claim,
            [Excerpt(documents[url], start, end) for url, start, end in sentence.cites],
            [Excerpt(documents[p.url], p.start, p.end) for p in self._evidence],
            form,
            reasoning=sentence.kind == "judgement" and not sentence.calculation,
            is_fact=bool(sentence.calculation),
        )

    def _assessment(self, entries: Sequence[PlacedClaim], widen: bool = True) -> Assessment:
        read = self._context.retractions.usable_documents() if widen else []
        everything = [Excerpt.whole(document) for document in read]
        sparing = self._context.options.depth == "quick"
        return Assessment(
            entries,
            self._verifier,
            everything,
            self._question,
            move_citations=True,
            sparing=sparing,
        )

    async def _mend(
        self, placed: Sequence[_Placed], outcomes: Mapping[int, Assessed], search: bool
    ) -> None:
        failing = [at for at, (found, _) in outcomes.items() if found.verdict in FAILING]
        if not (offers := await self._offers(placed, failing, search) if failing else []):
            return
        # The new wordings are checked in the places of the old. One that became two runs over.
        tried, places = [self._entry(each) for each in placed], {}
        for at, sentences in offers:
            own = [self._entry(_in_place(sentence, placed[at])) for sentence in sentences]
            places[at] = [at, *range(len(tried), len(tried) + len(own) - 1)]
            tried[at] = own[0]
            tried += own[1:]
        dependent = [
            at
            for at, (_, on) in outcomes.items()
            if at not in places and places.keys() & set(on or ())
        ]
        assessment = self._assessment(tried, widen=False)
        await assessment.run([*(index for own in places.values() for index in own), *dependent])
        passed = with_premises_checked({**outcomes, **assessment.outcomes})

        final, now = dict(outcomes), dict(enumerate(placed))
        for at, sentences in offers:
            if all(passed[i].judgement.verdict in ("supported", "uncited") for i in places[at]):
                old = placed[at]
                where = next(i for i, s in enumerate(old.part.sentences) if s is old.sentence)
                old.part.sentences[where : where + 1] = sentences
                for index, sentence in zip(places[at], sentences, strict=True):
                    final[index], now[index] = assessment.outcomes[index], _in_place(sentence, old)
        for at in dependent:
            if any(now[premise] is not placed[premise] for premise in outcomes[at].premises or ()):
                final[at] = assessment.outcomes[at]
        _apply(final, now)

    async def _offers(
        self, placed: Sequence[_Placed], failing: Sequence[int], search: bool
    ) -> list[_Offer]:
        record = self._context.record
        model = await self._context.roles.get("writer")
        assert model is not None  # a digest has nothing to repair
        record.say("checker", f"Rewording {len(failing)} statements that did not pass")
        lacking = [at for at in failing if placed[at].sentence.verdict != "contradicted"]
        searched = lacking[:MOST_SEARCHES] if search else []
        found = await asyncio.gather(*(self._search(placed[at].sentence) for at in searched))
        more = dict(zip(searched, found, strict=True))
        faults = [self._fault(placed[at], more.get(at, [])) for at in failing]
        try:
            texts, evidence = await judging.rewrite(model, faults, self._question)
        except ServiceError as error:
            message = f"{error} The statements that did not pass were not reworded."
            record.note(Problem(kind="repair_failed", message=message))
            return []
        offers, calculator = [], Calculator(evidence, record.documents, self._question)
        for index, text in texts.items():
            old = placed[failing[index]]
            if old.table:
                row = read_row(text, old.table, evidence, calculator)
                new = [s.model_copy(update={"columns": old.sentence.columns}) for s in row]
            else:
                parts = read_draft(text, evidence, calculator=calculator)
                new = [s for part in parts for s in part.sentences if s.runs]
            others = {each.sentence.text for each in placed if each is not old}
            if _does_its_job(old, new, failing[index] == 0) and others.isdisjoint(
                sentence.text for sentence in new
            ):
                offers.append(_Offer(failing[index], new))
        return offers

    async def _search(self, sentence: Sentence) -> list[Passage]:
        """In the folders and the pages that were read. No search service is asked."""
        found = await self._context.library.evidence_so_far(sentence.text, PASSAGES_PER_REWRITE + 1)
        return [passage for passage in found if Span.of(passage) not in sentence.cites]

    def _fault(self, placed: _Placed, more: Sequence[Passage]) -> judging.Fault:
        sentence = placed.sentence
        if placed.table:
            around = f"a table headed {cells(placed.table.head)}"
        else:
            own = " ".join(each.text for each in placed.part.sentences)
            around = own if len(placed.part.sentences) > 1 else f"{placed.claim.before} {own}"
        results = sentence.calculation.results if sentence.calculation else ()
        formulas = [
            f"{each.shown} came from the formula {each.formula}"
            + "".join(f", {o.name} being {o.text}" for o in each.operands)
            + "."
            for each in results
        ]
        return judging.Fault(
            cells([cell.runs for cell in sentence.cells]) or sentence.text,
            " ".join([sentence.reason, *formulas]),
            distinct([*self._nearest(sentence), *more[:PASSAGES_PER_REWRITE]]),
            f"{placed.claim.heading}: {around}" if placed.claim.heading else around,
        )

    def _nearest(self, sentence: Sentence) -> list[Passage]:
        """What to reword it from: what it cites or was checked against, or else the closest."""
        spans, words = [*sentence.cites, *sentence.quotes], _words(sentence.text)

        def closeness(passage: Passage) -> tuple[bool, int]:
            named = any(span.overlaps(Span.of(passage)) for span in spans)
            return named, len(words & _words(passage.text))

        ranked = sorted(self._evidence, key=closeness, reverse=True)
        most = max(PASSAGES_PER_REWRITE, len(sentence.cites))
        return [passage for passage in ranked[:most] if closeness(passage)[0]] or ranked[:1]


def claims(parts: Sequence[Part]) -> Iterator[tuple[Part, Sentence, Claim]]:
    """Every sentence, with the context that it is read in."""
    return ((placed.part, placed.sentence, placed.claim) for placed in _sentences(parts))


def _sentences(parts: Sequence[Part]) -> Iterator[_Placed]:
    heading = before = ""
    table = None
    for part in parts:
        if part.kind == "heading":
            heading, before = text_of(part.runs) or " ".join(s.text for s in part.sentences), ""
        elif isinstance(part.block, Grid):
            table = part.block
        row = part.kind == "row"
        for sentence in part.sentences:
            head = table.narrowed(sentence.columns) if table and row else None
            yield _Placed(sentence, part, Claim.of(sentence, before, heading), head)
            before = before if row or part.kind == "heading" else sentence.text


def _in_place(sentence: Sentence, old: _Placed) -> _Placed:
    claim = Claim.of(sentence, old.claim.before, old.claim.heading)
    return _Placed(sentence, old.part, claim, old.table)


def _apply(
    outcomes: Mapping[int, Assessed],
    placed: Mapping[int, _Placed],
    only: Container[int] | None = None,
) -> None:
    for at, (found, premises) in with_premises_checked(outcomes).items():
        if only is not None and at not in only:
            continue
        sentence = placed[at].sentence
        sentence.verdict, sentence.score, sentence.reason = found.verdict, found.score, found.reason
        sentence.cause, sentence.judge = found.cause, found.judge
        sentence.correction = found.correction if placed[at].part.kind != "heading" else None
        sentence.rests_on = [placed[premise].sentence.text for premise in premises or ()]
        sentence.calculation = found.calculation or sentence.calculation
        if premises is not None:
            sentence.kind = "judgement"
        else:
            sentence.kind = "calculation" if sentence.calculation else "fact"
        sentence.quotes = [] if premises is not None else _quotes(found, sentence)
        if found.verdict == "unsupported" and not (sentence.cites or found.final or found.judge):
            sentence.reason = found.reason if premises else "Nothing that was read supports it."


def _quotes(found: Judgement, sentence: Sentence) -> list[Span]:
    """Words that support no part of a sentence must not be shown as its citation."""
    if found.verdict == "unsupported":
        lacks_detail = found.final or sentence.calculation
        return found.quotes if sentence.cites and lacks_detail else []
    if found.verdict == "unchecked" and not sentence.cites:
        return []
    return found.quotes or sentence.cites


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]", text.lower()))


def _does_its_job(old: _Placed, new: Sequence[Sentence], is_answer: bool) -> bool:
    """Advice stays advice, a result stays a figure, and nothing becomes a mere remark."""
    if not new or any(sentence.invented for sentence in new):
        return False
    was, moods = judgements.mood(old.sentence.text), [judgements.mood(s.text) for s in new]
    if (was == "advice" and was not in moods) or (was != "remark" and set(moods) == {"remark"}):
        return False
    owes_figure = old.sentence.calculation or (is_answer and judgements.amounts(old.sentence.text))
    if owes_figure and not any(judgements.amounts(s.text) or s.calculation for s in new):
        return False
    if old.table and _blanks(new[0]) > _blanks(old.sentence):
        return False
    text = " ".join(sentence.text for sentence in new)
    # A command with an option fewer may pass the check, and do something else.
    if len(_OPTION.findall(text)) < len(_OPTION.findall(old.sentence.text)):
        return False
    before, after = _words(old.sentence.text), _words(text)
    return len(before & after) >= KEPT_WORDS * min(len(before), len(after))


def _blanks(row: Sentence) -> int:
    return sum(not text_of(cell.runs).strip() for cell in row.cells)
