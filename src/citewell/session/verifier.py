"""Verdicts for claims: from code where it is sure, then from the judge or the local model."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter

from citewell.checking.calculations.verdicts import described
from citewell.checking.claims import Case, Claim, Excerpt, Judgement
from citewell.checking.judgements import amounts
from citewell.domain.documents import Document, Passage, sha256
from citewell.domain.drafts import Span
from citewell.domain.errors import ServiceError
from citewell.domain.report import Problem
from citewell.llm import judging
from citewell.llm.budget import Budget
from citewell.llm.judging import Item, Opinion
from citewell.llm.roles import Roles
from citewell.session.passages import PassageFinder, distinct
from citewell.store.record import Record

if TYPE_CHECKING:
    from citewell.checking.checker import Checker
    from citewell.llm.model import LanguageModel

T = TypeVar("T")

# The share of the time allowed by which the judge must answer, to leave the local model some.
JUDGED_BY = 0.92
MOST_PASSAGES = 5  # that the judge reads for one claim, out of long sources

_SCORES = {"supported": 0.8, "partial": 0.4, "unsupported": 0.1, "contradicted": 0.0}
_REASONS = {  # where the judge gives none
    "supported": "The source bears this out.",
    "partial": "The source supports only some of this.",
    "unsupported": "The source does not say this.",
    "contradicted": "The source says otherwise.",
}
_JUDGEMENT = TypeAdapter(Judgement)
_Key = tuple[Claim, tuple[Span, ...], bool]


class Verifier:
    def __init__(self, checker: Checker, roles: Roles, record: Record, budget: Budget) -> None:
        self.checker = checker
        self.passages = PassageFinder(checker.indexes)
        self._budget = budget
        self._roles = roles
        self._record = record
        self._local: dict[_Key, asyncio.Future[Judgement]] = {}
        self._hashes: dict[str, str] = {}  # of the documents' texts, by URL
        self._warming: asyncio.Task[None] | None = None
        self._others: list[asyncio.Future[Any]] = []

    def warm_up(self) -> None:
        """Load the checker's model in the background, so that it is ready when the writer is.

        Beside a judge it is seldom needed, and would double the memory that a run takes.
        """

        async def load() -> None:
            if await self.judge() is None:
                await asyncio.to_thread(self.checker.warm_up)

        self._warming = self._warming or self.alongside(load())

    def alongside(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that is given up when the verifier closes."""
        self._others.append(task := asyncio.create_task(work))
        return task

    async def verify(self, cases: Sequence[Case]) -> list[Judgement]:
        """For claims of fact that stand in no text. A checker or judge that fails is only noted."""
        if await self.judge() is None:
            return await self.check(cases)
        ruled = await self.check(cases, entail=False)
        items = {
            at: Item(
                at + 1,
                claim.text,
                await self.to_read(cases[at], found),
                claim.before,
                note="" if found.settled else note(claim, found),
                rule=judging.FACTS_ONLY,
            )
            for at, ((claim, _), found) in enumerate(zip(cases, ruled, strict=True))
            if found.quotes and (not found.settled or found.verdict == "contradicted")
        }
        opinions = await self.opinions(list(items.values()))

        async def verdict(at: int) -> Judgement:
            if at not in items:
                return ruled[at]
            if opinion := opinions.get(at + 1):
                claim, found = cases[at][0], ruled[at]
                if found.settled:
                    return softened(found, opinion)
                calculated = confirms_formula(claim, found, opinion)
                return await self.ruling(claim, items[at].passages, opinion, calculated)
            return await asyncio.shield(self.begin(cases[at]))

        return await asyncio.gather(*map(verdict, range(len(cases))))

    async def check(self, cases: Sequence[Case], entail: bool = True) -> list[Judgement]:
        """The local checker alone. A case is checked once, however often it is asked about."""
        return await asyncio.gather(*(asyncio.shield(self.begin(case, entail)) for case in cases))

    def begin(self, case: Case, entail: bool = True) -> asyncio.Future[Judgement]:
        """Start on a case without waiting, as when the rest of the report is still to come."""
        claim, excerpts = case
        key = (claim, tuple(Span(e.document.url, e.start, e.end) for e in excerpts), entail)
        if key not in self._local:
            self._local[key] = asyncio.create_task(
                self._check(claim, excerpts) if entail else self._check_anew(claim, excerpts, False)
            )
        return self._local[key]

    async def judge(self) -> LanguageModel | None:
        """A small model is a worse judge than the local checker, and says yes to most things."""
        model = await self._roles.get("judge")
        return None if model is None or model.small else model

    async def to_read(self, case: Case, ruled: Judgement) -> list[Passage]:
        return await asyncio.to_thread(self.passages.to_read, *case, ruled.quotes, MOST_PASSAGES)

    async def opinions(
        self, items: Sequence[Item], question: str = "", sparing: bool = False
    ) -> dict[int, Opinion]:
        """By the items' numbers. What the judge did not decide is left to the local checker."""
        model = await self.judge() if items else None
        if model is None:
            return {}
        self._record.say("checker", f"Asking {model.name} about {len(items)} statements")

        async def ask(batch: Sequence[Item]) -> dict[int, Opinion]:
            known = self.passages.documents
            return await self.consult(
                lambda judge: judging.judge(judge, batch, known, question), len(batch), "statements"
            )

        answered = await asyncio.gather(*map(ask, judging.batches(items, sparing)))
        return {n: one for found in answered for n, one in found.items() if one.verdict != "unsure"}

    async def consult(
        self, ask: Callable[[LanguageModel], Awaitable[dict[int, T]]], count: int, things: str
    ) -> dict[int, T]:
        """The judge's answers on `count` things, if there is a judge. Any that lack are noted."""
        found: dict[int, T] = {}
        if (model := await self.judge()) is None:
            return found
        cause: object = f"{model.name} gave no verdict on some {things}."
        try:
            async with self._budget.until(JUDGED_BY):
                found = await ask(model)
        except ServiceError as error:
            cause = error
        except TimeoutError:
            cause = self._budget.out_of_time()
        if len(found) < count:
            message = f"{cause} The local checker's verdicts stand."
            self._record.note(Problem(kind="judge_failed", message=message))
        return found

    async def ruling(
        self, claim: Claim, offered: Sequence[Passage], opinion: Opinion, calculated: bool
    ) -> Judgement:
        """The judge's verdict on a fact, unless its passages lack a figure or a quotation."""
        named = {Span.of(passage) for passage in opinion.passages}
        basis = [passage for passage in offered if Span.of(passage) in named]
        verdict, reason = opinion.verdict, opinion.reason
        if calculated:
            # A calculation needs all its operands, and a judge may well take it for reasoning.
            basis = list(offered)
            verdict = "supported" if verdict in ("follows", "advice") else verdict
        if verdict in ("follows", "advice", "unsure"):
            verdict, reason = "unsupported", "The source does not state this."
        elif verdict == "supported" and not (calculated or (basis if named else offered)):
            verdict, reason = "unsupported", "Its own sources do not say this."
        # The judge may name only the main passage, and leave out one that gives the year.
        for passages in (basis or list(offered), distinct([*basis, *offered])):
            [ruled] = await self.check([(claim, self.passages.excerpts(passages))], entail=False)
            if not ruled.final:
                break
        else:
            return softened(ruled, opinion)
        quotes = ruled.quotes
        if not calculated:
            if basis and not any(figure.unit for figure in amounts(claim.text)):
                # Another page that happens to have the "15" of "version 15" is no support.
                quotes = [quote for quote in quotes if quote.url in {p.url for p in basis}]
            quotes = await asyncio.to_thread(
                self.passages.quotes, claim, basis or offered[:1], quotes
            )
        return Judgement(
            verdict,
            _SCORES[verdict],
            signed(reason or _REASONS[verdict], opinion),
            quotes,
            judge=opinion.judge,
            calculation=ruled.calculation if verdict == "supported" else None,
            correction=ruled.correction if verdict == "contradicted" else None,
        )

    async def aclose(self) -> None:
        pending: list[asyncio.Future[Any]] = [*self._local.values(), *self._others]
        for future in pending:
            future.cancel()
        await asyncio.gather(*pending, return_exceptions=True)

    async def _check(self, claim: Claim, excerpts: Sequence[Excerpt]) -> Judgement:
        """Journalled, because checking a long report takes minutes that a crash would lose."""
        places = [[self._hash(e.document), e.document.url, e.start, e.end] for e in excerpts]
        request = ["verdict", claim, places]
        if (stored := self._record.recall(request)) is not None:
            return _JUDGEMENT.validate_python(stored)
        judgement = await self._check_anew(claim, excerpts, True)
        degraded = any(p.kind != "accelerator_unavailable" for p in self.checker.problems)
        if judgement.verdict != "unchecked" and not degraded:
            self._record.remember(request, _JUDGEMENT.dump_python(judgement, mode="json"))
        return judgement

    def _hash(self, document: Document) -> str:
        if document.url not in self._hashes:
            self._hashes[document.url] = sha256(document.text)
        return self._hashes[document.url]

    async def _check_anew(
        self, claim: Claim, excerpts: Sequence[Excerpt], entail: bool
    ) -> Judgement:
        try:
            return await asyncio.to_thread(self.checker.check, claim, excerpts, entail)
        except Exception as error:  # noqa: BLE001 - the report is worth more than the checker
            reason = f"The checker failed ({type(error).__name__}: {error})."
            self._record.note(Problem(kind="checker_failed", message=reason))
            return Judgement("unchecked", 0.0, reason, cause="no_checker")
        finally:
            self._record.note(*self.checker.problems)


def note(claim: Claim, ruled: Judgement) -> str:
    """What the judge must know of the rules' result."""
    if ruled.final:
        return f"{ruled.reason} If it gives that as a fact, it fails."
    if not ruled.calculation:
        return ""
    guessed = "The formula is a guess, and may fit by coincidence. " * (not claim.calculation)
    return guessed + described(ruled.calculation)


def confirms_formula(claim: Claim, ruled: Judgement, opinion: Opinion) -> bool:
    """Whether the opinion is on a formula. One that code doubts needs a plain "supported"."""
    if not ruled.calculation or ruled.final:
        return False
    sure = bool(claim.calculation) or ruled.verdict == "supported"
    return sure or opinion.verdict not in ("follows", "advice")


def softened(ruled: Judgement, opinion: Opinion) -> Judgement:
    """It fails in any case, but the figure that code set against it may be of something else."""
    if ruled.verdict != "contradicted" or opinion.verdict not in ("partial", "unsupported"):
        return ruled
    reason = signed(opinion.reason or _REASONS["unsupported"], opinion)
    return replace(
        ruled, verdict="unsupported", reason=reason, judge=opinion.judge, correction=None
    )


def signed(reason: str, opinion: Opinion) -> str:
    return f"{reason} (Judged by {opinion.judge}.)".lstrip()
