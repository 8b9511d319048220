"""The critic: it merges findings, names contradictions and gaps, and sends follow-ups."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any
from urllib.parse import urlsplit

from langgraph.types import interrupt

from citewell.checking import figures
from citewell.checking.wording import stems
from citewell.domain.documents import Document
from citewell.domain.errors import ServiceError
from citewell.jobs.research.noting import worded
from citewell.jobs.research.planning import add_topics
from citewell.jobs.research.state import (
    EFFORT,
    Critique,
    Dispute,
    Noted,
    Result,
    State,
    is_narrow,
    research_tokens_left,
    results,
)
from citewell.llm import tasks
from citewell.llm.budget import RESEARCH_SHARE
from citewell.llm.errors import AVOIDABLE
from citewell.report.escaping import one_line, plain
from citewell.report.excerpts import excerpt
from citewell.session.context import Context, reference

QUOTED_PER_TOPIC = 3
FOLLOW_UP_TOKENS = 4500


async def gather(state: State, context: Context) -> State:
    """Where the researchers meet. An outage stops the run here, to be resumed when it is over."""
    found = results(state)
    if any(result["passages"] or result["findings"] for result in found):
        return State()
    try:
        context.library.raise_if_outage()
        if failure := next((r["failure"] for r in found if r["failure"]), None):
            raise ServiceError(failure)
    except ServiceError as error:
        interrupt({"kind": "outage", "message": str(error)})
        context.record.retry_reading()
        return State(results=dict.fromkeys(state["results"]))
    return State()


async def critic(state: State, context: Context) -> State:
    found, topics = results(state), state["topics"]
    model, effort = await context.roles.get("research"), EFFORT[state["depth"]]
    findings = merged(found)
    before = state.get("critique")
    unanswered = [r["question"] for r in found if not (r["passages"] or r["findings"])]
    done = State(reviewed=len(topics))
    settled = is_narrow(state) and not any(result.get("disputed") for result in found)
    if model is None or not effort.turns or not findings or settled:
        context.record.say(
            "critic", f"{len(found) - len(unanswered)} of {len(found)} searches found evidence"
        )
        if context.options.review and not findings:
            findings = await asyncio.to_thread(_quoted, found, context)
        return done | State(critique=_plain_critique(findings, unanswered))
    if before and state["reviewed"] and not _adds(findings, state["reviewed"]):
        context.record.say("critic", "The last round added nothing")
        gaps = list(dict.fromkeys([*before["gaps"], *unanswered]))
        return done | State(critique=before | {"gaps": gaps})

    affordable = research_tokens_left(state) // FOLLOW_UP_TOKENS
    if before and state["reviewed"] and affordable < 1:
        new_findings = [finding for finding in findings if finding["topic"] > state["reviewed"]]
        return done | State(critique=before | {"findings": [*before["findings"], *new_findings]})

    context.record.say("critic", f"Reviewing {len(findings)} findings")
    shown = [f"{worded(finding)} ({_origin(finding, context)})" for finding in findings]
    asked = [result["question"] for result in found]
    try:
        async with context.budget.until(RESEARCH_SHARE):
            review = await tasks.critique(
                model, state["brief"], asked, shown, context.library.places
            )
    except AVOIDABLE as error:
        context.went_without("critic_failed", error, "The findings were not reviewed.")
        return done | State(critique=_plain_critique(findings, unanswered))
    if model.small:  # it pairs findings at random, and would put false disputes in the report
        review.same, review.contradictions, review.gaps = [], [], unanswered
    critique = Critique(
        summary=plain(review.summary, 1000),
        findings=_without_duplicates(findings, review.same),
        contradictions=_contradictions(findings, review.contradictions, context.record.documents),
        gaps=[gap for text in review.gaps[:8] if (gap := plain(text, 300))],
    )
    more = state["round"] < (context.options.rounds or effort.rounds) and not any(
        result["spent"] for result in found
    )
    follow_ups = review.follow_ups[
        : 1 if model.small else min(max(affordable, 1), tasks.MAX_FOLLOW_UPS)
    ]
    new = add_topics(topics, follow_ups, context) if more else []
    rounds = state["round"] + bool(new)
    return done | State(critique=critique, topics=[*topics, *new], round=rounds)


def merged(found: Sequence[Result]) -> list[Noted]:
    """Every topic's first finding, then every topic's second, with those worded alike as one."""
    by_claim: dict[str, Noted] = {}
    for finding in chain.from_iterable(zip_longest(*(result["findings"] for result in found))):
        if finding:
            key = finding["claim"].casefold()
            by_claim[key] = _joined(by_claim[key], finding) if key in by_claim else finding
    return list(by_claim.values())


def _joined(one: Noted, other: Noted) -> Noted:
    """A finding that is in doubt corroborates nothing, and gives way to one that is not."""
    passages = one["passages"] + [p for p in other["passages"] if p not in one["passages"]]
    sound = [finding for finding in (one, other) if "doubt" not in finding] or [one]
    quotes = dict.fromkeys(tuple(quote) for finding in sound for quote in finding["quotes"])
    topic = min(one["topic"], other["topic"])
    return sound[0] | {"topic": topic, "passages": passages, "quotes": [*map(list, quotes)]}


def _adds(findings: Sequence[Noted], reviewed: int) -> bool:
    """Whether the topics after the first `reviewed` rest on any words that those did not."""
    known = {
        tuple(q) for finding in findings if finding["topic"] <= reviewed for q in finding["quotes"]
    }
    return any(tuple(quote) not in known for finding in findings for quote in finding["quotes"])


def _origin(finding: Noted, context: Context) -> str:
    document = context.record.documents[finding["quotes"][0][0]]
    host = urlsplit(document.url).hostname
    return ", ".join(filter(None, [document.title[:60], host, document.published, document.status]))


def _without_duplicates(findings: Sequence[Noted], groups: Sequence[Sequence[int]]) -> list[Noted]:
    left = dict(enumerate(findings, 1))
    for group in groups:
        first, *rest = sorted({number for number in group if number in left}) or [0]
        for number in rest:
            # A source that gives another figure does not corroborate, whatever the critic says.
            stated = figures.find(left[number]["claim"])
            claimed = figures.find(left[first]["claim"])
            if all(any(figures.agrees(one, other) for other in stated) for one in claimed):
                left[first] = _joined(left[first], left.pop(number))
    return list(left.values())


def _contradictions(
    findings: Sequence[Noted], clashes: Sequence[tasks.Clash], documents: Mapping[str, Document]
) -> list[Dispute]:
    found: list[Dispute] = []
    for clash in clashes[:8]:
        if 0 < clash.first <= len(findings) and 0 < clash.second <= len(findings):
            one, other = findings[clash.first - 1], findings[clash.second - 1]
            quotes = sorted(_disputed(finding, clash.how, documents) for finding in (one, other))
            if quotes[0] != quotes[1] and all(quotes != known["quotes"] for known in found):
                found.append(Dispute(description=plain(clash.how, 300), quotes=quotes))
    return found


def _disputed(finding: Noted, how: str, documents: Mapping[str, Document]) -> list[Any]:
    """A finding may say several things. This is its quote on the one that is disputed."""
    wanted = stems(how)
    return max(
        finding["quotes"], key=lambda q: len(wanted & stems(documents[q[0]].text[q[1] : q[2]]))
    )


def _quoted(found: Sequence[Result], context: Context) -> list[Noted]:
    """Without a model to note findings, the best quotations stand for them."""
    findings: dict[str, Noted] = {}
    for number, result in enumerate(found, 1):
        for passage in map(context.passage, result["passages"][:QUOTED_PER_TOPIC]):
            document = context.record.documents[passage.url]
            span = excerpt(result["question"], passage, document, context.ranker)
            claim = one_line(document.text[span.start : span.end])
            quoted = Noted(
                claim=claim, topic=number, passages=[reference(passage)], quotes=[[*span]]
            )
            findings.setdefault(claim, quoted)
    return list(findings.values())


def _plain_critique(findings: list[Noted], unanswered: list[str]) -> Critique:
    sources = {quote[0] for finding in findings for quote in finding["quotes"]}
    summary = f"Findings: {len(findings)}. Sources: {len(sources)}."
    if findings:
        summary += f" The first: “{findings[0]['claim'][:300]}”"
    if unanswered:
        summary += f" Nothing was found on: {'; '.join(unanswered)}"
    return Critique(summary=summary, findings=findings, contradictions=[], gaps=unanswered)
