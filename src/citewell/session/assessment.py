"""A verdict and a kind for each statement of a text: a fact, or a judgement with its premises."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from citewell.checking import judgements
from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.checking.wording import stems
from citewell.domain.body import Verdict
from citewell.domain.documents import Document, Passage, sha256
from citewell.domain.drafts import Form, Span
from citewell.domain.report import FAILING
from citewell.llm.judging import ANY_PASSAGE, Item, Opinion
from citewell.session.passages import distinct, share_in
from citewell.session.verifier import Verifier, confirms_formula, note, signed, softened

MOST_PREMISES = 3  # that are guessed from their words
# A text of so few statements is shown to the judge whole; of a longer one, the closest few.
SHORT_TEXT, MOST_CONTEXT = 24, 5
NEIGHBOURS = 3  # on each side
OTHER_PASSAGES = 2  # that the judge is offered beyond those that a statement cites
PASSAGES_KNOWN = 4  # whose words a judgement may use
# With less of a statement's words in its passages, the judge is offered others too.
WELL_CITED = 0.5

HOLDS = Judgement("uncited", 0.0, "It states no new fact.")


class PlacedClaim(NamedTuple):
    """A statement in its text."""

    claim: Claim
    cited: Sequence[Excerpt] = ()
    nearby: Sequence[Excerpt] = ()  # where support is first sought if it cites nothing
    form: Form = "sentence"
    reasoning: bool = False  # its writer means it as a judgement, and `cited` as its premises
    is_fact: bool = False  # though it has no excerpts, as when what it cites could not be read


class Assessed(NamedTuple):
    judgement: Judgement
    premises: Sequence[int] | None = None  # of a judgement, as indexes; None for a fact


class Assessment:
    def __init__(
        self,
        entries: Sequence[PlacedClaim],
        verifier: Verifier,
        everything: Sequence[Excerpt] = (),
        question: str = "",
        move_citations: bool = False,
        sparing: bool = False,
    ) -> None:
        """`everything` is all that was read. A cited statement may draw on it if citations move.

        When `sparing`, the judge gets fewer calls, and only what is cited unless a figure lacks.
        """
        self._sparing = sparing
        self._entries = entries
        self._verifier = verifier
        self._everything = everything
        self._question = question
        self._move = move_citations
        self._texts = [entry.claim.text for entry in entries]
        self._words = judgements.Vocabulary(self._texts)
        self._ruled: dict[int, Judgement] = {}  # by code, before the judge was asked
        self._failed: set[int] = set()  # whatever the judge says
        self.outcomes: dict[int, Assessed] = {}  # so far, for a caller that runs out of time

    async def run(self, indexes: Iterable[int]) -> None:
        """Fill `outcomes` for these statements. See `with_premises_checked` for the last step."""
        waiting = list(indexes)
        if await self._verifier.judge():
            items = dict(zip(waiting, await asyncio.gather(*map(self._item, waiting)), strict=True))
            asked = [item for item in items.values() if item]
            opinions = await self._verifier.opinions(asked, self._question, self._sparing)
            judged = [item for item in asked if item.number in opinions]
            await asyncio.gather(*(self._accept(item, opinions[item.number]) for item in judged))
            waiting = [item.number - 1 for item in asked if item.number not in opinions]
        await asyncio.gather(*map(self._decide_locally, waiting))

    def _is_cited_fact(self, at: int) -> bool:
        entry = self._entries[at]
        return entry.is_fact or (bool(entry.cited) and not entry.reasoning)

    def _mood(self, at: int) -> judgements.Mood:
        return judgements.mood(self._texts[at], self._entries[at].form == "step")

    async def _check(self, at: int, excerpts: Sequence[Excerpt], entail: bool) -> Judgement:
        [found] = await self._verifier.check([(self._entries[at].claim, excerpts)], entail)
        return found

    # With a judge

    async def _item(self, at: int) -> Item | None:
        """What the judge is to be asked, or None if code has settled it."""
        entry, text = self._entries[at], self._texts[at]
        context = [(other + 1, self._texts[other]) for other in self._context(at)]
        rule = ANY_PASSAGE if self._move else ""
        item = Item(at + 1, text, [], heading=entry.claim.heading, context=context, rule=rule)
        if entry.form == "heading":
            return item._replace(statement=f"(A heading) {text}", heading=text)
        plain = entry.reasoning or self._mood(at) in ("remark", "advice")
        # A judgement's figures need no passage if the question or a cited statement gives them.
        details = self._own_detail(at, self._facts, False) or (
            not entry.reasoning and judgements.amounts(text)
        )
        if plain and not (entry.cited or entry.is_fact or details):
            return item._replace(passages=await self._cited_around(at))
        sources = entry.cited or entry.nearby or self._everything
        ruled = await self._check(at, sources, False)
        if ruled.settled and ruled.verdict == "supported":
            self.outcomes[at] = Assessed(ruled)
            return None
        if entry.cited:
            passages = await self._verifier.to_read((entry.claim, sources), ruled)
        else:
            passages = await self._cited_around(at)
            if details or not (self._sparing and passages):
                passages = await self._closest(at, sources, ruled) + passages
        best = self._ruled[at] = ruled
        # Reasoning is not expected to be in its passages' words.
        strays = not (entry.reasoning or ruled.calculation) and _poorly_covered(text, passages)
        lacking = ruled.final or (strays and not self._sparing)
        if lacking and self._may_look_further(at, sources):
            wide = await self._check(at, self._everything, False)
            if wide.settled and wide.verdict == "supported":
                self.outcomes[at] = Assessed(wide)
                return None
            # Among many pages, some calculation always gives the figure.
            if not (wide.final or wide.calculation):
                passages, best = passages + await self._closest(at, self._everything, wide), wide
        reasoned = self._own_detail(at, range(len(self._texts)), self._advises(at)) is None
        refuted = ruled.settled and not ruled.final and self._is_cited_fact(at)
        if refuted or (best.final and (entry.claim.calculation or not reasoned)):
            self.outcomes[at] = Assessed(ruled)
            if ruled.verdict != "contradicted":
                return None
            self._failed.add(at)
            return item._replace(passages=distinct(passages))
        return item._replace(passages=distinct(passages), note=note(entry.claim, best))

    def _may_look_further(self, at: int, sources: Sequence[Excerpt]) -> bool:
        entry = self._entries[at]
        allowed = (self._move or not entry.cited) and not entry.claim.calculation
        return allowed and bool(self._everything) and sources is not self._everything

    async def _closest(self, at: int, where: Sequence[Excerpt], ruled: Judgement) -> list[Passage]:
        find, claim = self._verifier.passages.closest, self._entries[at].claim
        return await asyncio.to_thread(find, claim, where, ruled.quotes, OTHER_PASSAGES)

    async def _cited_around(self, at: int) -> list[Passage]:
        """What its neighbours cite, which the judge most often has before it anyway."""
        passages = []
        for other in self._neighbours(at, 1):
            if self._is_cited_fact(other):
                claim, cited = self._entries[other].claim, self._entries[other].cited
                ruled = await self._check(other, cited, False)
                passages += (await self._verifier.to_read((claim, cited), ruled))[:OTHER_PASSAGES]
        return distinct(passages)

    def _neighbours(self, at: int, reach: int) -> list[int]:
        around = range(max(at - reach, 0), min(at + reach + 1, len(self._texts)))
        heading = self._entries[at].claim.heading
        return [o for o in around if o != at and self._entries[o].claim.heading == heading]

    def _context(self, at: int) -> list[int]:
        if len(self._texts) <= SHORT_TEXT:
            return list(range(len(self._texts)))
        if self._is_cited_fact(at):
            return self._neighbours(at, 1)
        return [
            *self._neighbours(at, NEIGHBOURS),
            *self._words.closest(at, self._facts)[:MOST_CONTEXT],
        ]

    async def _accept(self, item: Item, opinion: Opinion) -> None:
        at = item.number - 1
        entry, premises = self._entries[at], [number - 1 for number in opinion.premises]
        reasoning = opinion.verdict in ("follows", "advice")
        if at in self._failed:
            self.outcomes[at] = Assessed(softened(self._ruled[at], opinion))
            return
        if at in self._ruled and confirms_formula(entry.claim, self._ruled[at], opinion):
            found = await self._verifier.ruling(entry.claim, item.passages, opinion, True)
            self.outcomes[at] = Assessed(found)
            return
        if self._move:
            item = item._replace(passages=distinct([*item.passages, *opinion.passages]))
        if opinion.verdict == "supported" and not self._is_cited_fact(at):
            # Borne out by other statements, and not by a passage.
            reasoning = entry.form == "heading" or not (opinion.passages and item.passages)
        if not reasoning:
            self.outcomes[at] = await self._as_fact(item, opinion, premises)
            return
        if not premises and (opinion.verdict != "advice" or entry.cited):
            premises = self._premises(at)
        is_advice = opinion.verdict == "advice" and self._advises(at)
        read = [f"{p.title} {' '.join(p.headings)} {p.text}" for p in item.passages]
        if detail := self._own_detail(at, range(len(self._texts)), is_advice, read):
            self.outcomes[at] = Assessed(_unsourced(detail))
        else:
            self.outcomes[at] = Assessed(_holding(opinion), self._with_figures(at, premises))

    async def _as_fact(self, item: Item, opinion: Opinion, premises: Sequence[int]) -> Assessed:
        """Or as reasoning that fails. Only a passage can contradict it, or be quoted against it."""
        at = item.number - 1
        entry = self._entries[at]
        by_lines = premises and not (opinion.passages or self._is_cited_fact(at))
        if by_lines or not item.passages:
            reason = signed(opinion.reason or "Nothing that it rests on says this.", opinion)
            found = Judgement("unsupported", 0.0, reason, judge=opinion.judge)
        else:
            found = await self._verifier.ruling(entry.claim, item.passages, opinion, False)
        is_reasoning = by_lines or entry.reasoning or entry.form == "heading"
        return Assessed(found, premises if is_reasoning and found.verdict in FAILING else None)

    def _advises(self, at: int) -> bool:
        return self._entries[at].reasoning or self._mood(at) == "advice"

    def _own_detail(
        self, at: int, among: Iterable[int], is_advice: bool, read: Iterable[str] = ()
    ) -> str | None:
        """Only a cited statement vouches for a figure, or two could vouch for each other."""
        stated = (self._texts[o] for o in among if o != at and self._is_cited_fact(o))
        return judgements.own_detail(self._texts[at], [self._question, *stated, *read], is_advice)

    def _with_figures(self, at: int, premises: Sequence[int]) -> list[int]:
        """It also rests on each statement from which it takes an amount."""
        found = list(premises)
        taken = [] if self._mood(at) == "advice" else judgements.amounts(self._texts[at])
        for figure in taken:
            giving = [
                o for o in self._facts if o != at and judgements.gives(self._texts[o], figure)
            ]
            if giving and set(giving).isdisjoint(found):
                found.append(min(giving, key=lambda other: abs(other - at)))
        return found

    # Without one

    @cached_property
    def _facts(self) -> list[int]:
        return [at for at in range(len(self._entries)) if self._is_cited_fact(at)]

    @cached_property
    def _known(self) -> set[str]:
        return stems(self._question).union(*(self._words.stems[at] for at in self._facts))

    async def _decide_locally(self, at: int) -> None:
        entry = self._entries[at]
        if self._is_cited_fact(at):
            found = await self._support(at, entry.cited)
            advised = await self._is_advice_from_source(at, found)
            self.outcomes[at] = Assessed(HOLDS, []) if advised else Assessed(found)
            return
        mood, premises = self._mood(at), self._premises(at)
        sources = entry.cited or entry.nearby or self._everything
        if await self._states_fact(at, sources):
            self.outcomes[at] = Assessed(await self._support(at, sources))
            return
        if mood == "assertion" and entry.form != "heading" and not entry.reasoning:
            found = await self._check(at, sources, True)
            if found.verdict == "supported" and not found.borderline:
                self.outcomes[at] = Assessed(found)
                return
        against = await self._objection(at, premises) if mood != "remark" else None
        self.outcomes[at] = Assessed(against or HOLDS, self._with_figures(at, premises))

    async def _support(self, at: int, sources: Sequence[Excerpt]) -> Judgement:
        found = await self._check(at, sources, True)
        self.outcomes[at] = Assessed(found)
        if found.verdict in FAILING and self._may_look_further(at, sources):
            wide = await self._check(at, self._everything, True)
            # Among many pages something always comes close, so a near miss does not count.
            if wide.verdict == "supported" and not (wide.borderline or wide.calculation):
                return wide
        return found

    async def _is_advice_from_source(self, at: int, found: Judgement) -> bool:
        """No text entails a command, so it is enough that its source has its words and reason."""
        claim, cited = self._entries[at].claim, self._entries[at].cited
        doubted = found.verdict in ("partial", "unsupported") and not found.settled
        if not doubted or self._mood(at) != "advice" or self._entries[at].form == "row":
            return False
        if reason := judgements.reason_given(claim.text):
            [given] = await self._verifier.check([(Claim(reason), cited)])
            return given.verdict == "supported"
        return not _poorly_covered(claim.text, await self._verifier.to_read((claim, cited), found))

    async def _states_fact(self, at: int, sources: Sequence[Excerpt]) -> bool:
        entry, text, mood = self._entries[at], self._texts[at], self._mood(at)
        if text.endswith(("?", "？")):
            return False
        find = self._verifier.passages.closest
        near = await asyncio.to_thread(find, entry.claim, sources, [], PASSAGES_KNOWN)
        read = [f"{p.title} {' '.join(p.headings)} {p.text}" for p in near]
        limits = mood == "advice" and judgements.sets_limits(text)
        # A passage may give an amount for something else, so it vouches only for a date.
        dated = [] if judgements.amounts(text) else read
        if self._own_detail(at, self._facts, limits, dated):
            return True
        if entry.form == "heading":
            return False
        repeats = judgements.amounts(text) and judgements.own_detail(text, [self._question])
        if mood == "assertion" and not entry.reasoning and (repeats or entry.form == "row"):
            return True
        own = self._words.stems[at]
        if mood == "assertion" and own and any(own == self._words.stems[o] for o in self._facts):
            return True
        known = self._known | stems(" ".join([entry.claim.heading, *read]))
        return judgements.brings_fact(text, mood, known)

    def _premises(self, at: int) -> list[int]:
        """The facts that cite what it names, or else that share its words or come just before."""
        entry = self._entries[at]
        named = set(map(_span, entry.cited))
        citing = [
            o for o in self._facts if o != at and named & {*map(_span, self._entries[o].cited)}
        ]
        if citing:
            return sorted(self._words.closest(at, citing)[:MOST_PREMISES] or citing[:MOST_PREMISES])
        if self._mood(at) in ("remark", "advice"):
            return []
        found = self._words.closest(at, self._facts)[:MOST_PREMISES]
        beside = [o for o in self._neighbours(at, 1) if self._is_cited_fact(o)]
        if judgements.refers_back(self._texts[at]):
            found += [other for other in beside if other < at]
        return sorted({*found} or beside)

    async def _objection(self, at: int, premises: Sequence[int]) -> Judgement | None:
        """Whether its premises say the opposite."""
        if not premises:
            return None
        text = "\n\n".join(self._texts[other] for other in premises)
        stated = Document(url=f"premises:{sha256(text)}", title="", text=text)
        found = await self._check(at, [Excerpt.whole(stated)], True)
        if found.verdict != "contradicted" or found.borderline:
            return None
        return Judgement("unsupported", 0.0, "It does not follow from the statements it rests on.")


def with_premises_checked(outcomes: Mapping[int, Assessed]) -> dict[int, Assessed]:
    """Each judgement resting on facts alone, and marked if they fail."""
    checked = dict(outcomes)
    for at, (found, premises) in outcomes.items():
        if premises is None:
            continue
        facts = _facts_behind(at, outcomes)
        failed = [outcomes[o].judgement for o in facts if outcomes[o].judgement.verdict in FAILING]
        if found.verdict == "uncited" and _undermine(failed, len(facts), bool(found.judge)):
            verdict: Verdict = "unsupported" if len(failed) == len(facts) else "partial"
            reason = "It rests on a statement that did not pass."
            found = replace(found, verdict=verdict, reason=reason)
        checked[at] = Assessed(found, facts)
    return checked


def _undermine(failed: Sequence[Judgement], premises: int, named_by_judge: bool) -> bool:
    """What holds of a partly supported premise may be all that is needed.

    Without a judge the premises are a guess, so it takes more: a certain fault, or all of them.
    """
    wrong = any(each.verdict != "partial" for each in failed)
    every = 0 < len(failed) == premises
    certain = any(each.settled for each in failed)
    return certain or ((wrong or every) if named_by_judge else (wrong and every))


def _facts_behind(at: int, outcomes: Mapping[int, Assessed]) -> list[int]:
    """A judgement that failed counts as one, since what rests on it fails too."""
    seen, waiting, facts = {at}, list(outcomes[at].premises or ()), []
    while waiting:
        if (other := waiting.pop()) not in seen and other in outcomes:
            seen.add(other)
            found, premises = outcomes[other]
            if premises is None or found.verdict in FAILING:
                facts.append(other)
            else:
                waiting += premises
    return sorted(facts)


def _span(excerpt: Excerpt) -> Span:
    return Span(excerpt.document.url, excerpt.start, excerpt.end)


def _poorly_covered(text: str, passages: Sequence[Passage]) -> bool:
    read = (f"{p.title} {' '.join(p.headings)} {p.text}" for p in passages)
    return share_in(text, read) < WELL_CITED


def _unsourced(detail: str) -> Judgement:
    return Judgement("unsupported", 0.0, f"Nothing that it rests on gives {detail}.", final=True)


def _holding(opinion: Opinion) -> Judgement:
    reason = HOLDS.reason if opinion.verdict == "advice" else "It follows from what it rests on."
    return replace(HOLDS, reason=signed(reason, opinion), judge=opinion.judge)
