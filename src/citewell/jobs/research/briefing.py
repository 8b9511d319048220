"""What the writer is shown: the evidence and the critic's notes, cut to its window and budget."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Span
from citewell.domain.errors import ServiceError
from citewell.domain.report import Usage
from citewell.jobs.research.shaping import wanted_fields
from citewell.jobs.research.state import EFFORT, Noted, Size, State, is_narrow, results
from citewell.llm import tasks
from citewell.llm.budget import Price
from citewell.llm.errors import PromptTooLongError
from citewell.llm.evidence import in_reading_order, labelled, published, shown
from citewell.llm.prompts import Prompt, clip, tokens
from citewell.reading.passages import cut
from citewell.session.context import Context

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

SHORT_REPORT_TOKENS = 350
SHORT_EVIDENCE_TOKENS = 1300
LEAST_REPORT_TOKENS = 150
LEAST_WINDOW = 4000  # in a smaller one, the full instructions would crowd out the evidence
# Of the budget that is left: for the report's own words, and kept back for judging and repair.
REPLY_SHARE = 0.35
REPAIR_SHARE = 0.15
SECTIONS_COST = 4  # times that of writing in one reply
LEADING = 20  # passages
LABELS_A_LINE = 8  # lines that do not fit are left out whole
THINKING_SHARE = 0.25  # at most, for a model that thinks


class Length(NamedTuple):
    words: str
    tokens: int


LENGTHS: dict[Size, Length] = {
    "figure": Length("two or three sentences: the figure, and any calculation behind it", 700),
    "answer": Length("what a full answer needs, which is seldom over 250 words", 1500),
    "report": Length("1,800 to 2,300 words if the question has the breadth; never pad", 8000),
}
QUICK_REPORT = Length("1,700 to 2,000 words if the question has the breadth; never pad", 6000)
# To a narrow question the writer gets what the researcher cited, and only this many passages more.
SPARE_PASSAGES = {"figure": 1, "answer": 3}


class Briefing(NamedTuple):
    prompt: Prompt
    evidence: dict[str, Passage]  # by label
    reply_tokens: int
    material: dict[str, str]  # the prompt's question, evidence and notes
    in_sections: bool  # the depth asks for it, and the window and the budget allow it


async def briefing(
    model: LanguageModel, state: State, passages: Sequence[Passage], context: Context
) -> Briefing:
    """`passages` come best first, with those behind findings before the rest."""
    task = "write_short" if model.small or model.window < LEAST_WINDOW else "write"
    question = clip(state["question"], model.window // 8)
    size = state.get("size") or ("answer" if len(results(state)) == 1 else "report")
    size = "answer" if size == "figure" and not is_narrow(state) else size
    length = QUICK_REPORT if (size, state["depth"]) == ("report", "quick") else LENGTHS[size]
    reply = min(SHORT_REPORT_TOKENS if model.small else length.tokens, model.window // 3)
    price = (model.price if context.budget.caps_cost else None) or Price()
    left = await _left(model, price, context)
    reply = int(min(reply, REPLY_SHARE * left["output"]))
    words = length.words if reply >= length.tokens else f"at most {reply // 2} words"
    form = model.prompt("long_form").turns[0] if size == "report" else ""
    given: dict[str, Any] = {"question": question, "length": words, "form": form}

    guidance = "" if model.small else clip(_guidance(state, context), model.window // 8)
    empty = model.prompt(task, evidence="", notes=guidance, **given).tokens
    output = reply + min(model.thinking_room, THINKING_SHARE * left["output"])
    affordable = (1 - REPAIR_SHARE - output / max(left["output"], 1)) * left["input"] - empty
    most = SHORT_EVIDENCE_TOKENS if model.small else EFFORT[state["depth"]].evidence_tokens
    room = int(min(model.room(task, reply, evidence="", notes=guidance, **given), affordable))

    findings = [] if model.small else state["critique"]["findings"]
    behind = context.passages(finding["passages"] for finding in findings)
    documents = context.record.documents
    # All that the researchers cited is shown if it fits, and others up to the depth's share.
    needed = sum(tokens(shown({"E100": passage}, documents)) for passage in behind)
    room = min(room, max(most, needed))
    if behind and size in SPARE_PASSAGES:
        passages = passages[: len(behind) + SPARE_PASSAGES[size]]
    passages = passages if model.small else _with_headers(passages, len(behind), documents)
    fitting = labelled(passages, room, documents).values()
    ordered = fitting if model.small else in_reading_order(fitting)
    evidence = {f"E{number}": passage for number, passage in enumerate(ordered, 1)}
    whole = {*map(Span.of, behind)} <= {*map(Span.of, evidence.values())}
    if not whole:
        evidence = {f"E{number}": passage for number, passage in enumerate(behind, 1)}
        dates = tasks.lines(
            "When the evidence was published:", _dates(evidence, context), room // 5
        )
        found = await _condensed(state, findings, evidence, room - tokens(dates) + 1, context)
        material = found and f"{found}\n\n{dates}".rstrip()
    else:
        material = shown(evidence, documents)
    if reply < LEAST_REPORT_TOKENS or not material:
        if affordable <= room + 1 or reply < min(LEAST_REPORT_TOKENS, model.window // 3):
            raise context.budget.spent(price)
        raise PromptTooLongError(f"Too little of the window of {model.name} is left to write.")
    roomy = whole and reply >= length.tokens and affordable > SECTIONS_COST * (room + reply)
    in_sections = roomy and (size, state["depth"]) == ("report", "deep") and not model.small
    prompt = model.prompt(task, evidence=material, notes=guidance, **given)
    parts = {"question": question, "evidence": material, "notes": guidance}
    return Briefing(prompt, evidence, reply, parts, in_sections)


def _with_headers(
    passages: Sequence[Passage], behind: int, documents: Mapping[str, Document]
) -> list[Passage]:
    """A proposal or a standard says only in its header which version it is for.

    One that is much drawn on gets that too, though not before those `behind` the findings.
    """
    at = max(behind, LEADING)
    drawn = Counter(passage.url for passage in passages[:at])
    headed = (documents[url] for url, count in drawn.items() if count > 1 and documents[url].status)
    headers = [first for document in headed for first in cut(document)[:1]]
    return list({Span.of(p): p for p in (*passages[:at], *headers, *passages[at:])}.values())


async def _left(model: LanguageModel, price: Price, context: Context) -> dict[str, float]:
    """The tokens that the budget still buys, if all were input or all were output.

    It is journalled: asked again after the writer was paid, it would shape another prompt.
    """

    async def reckon() -> tuple[Any, Usage]:
        as_input = Price(output=price.input)
        left = {"input": as_input, "output": price}
        return {k: min(context.budget.output_left(p), 10**9) for k, p in left.items()}, Usage()

    options = context.options
    request = ["left", model.name, options.max_tokens, options.max_cost]
    return dict(await context.record.once(request, reckon))


def _guidance(state: State, context: Context) -> str:
    critique = state["critique"]
    brief = state["brief"] if state["brief"] != state["question"] else ""
    disputes = (clash["description"] for clash in critique["contradictions"])
    tables = [
        (r["question"], r["table"].get("kind", "list")) for r in results(state) if "table" in r
    ]
    sections = [
        f"The brief: {brief}" if brief else "",
        wanted_fields(context.options),
        tasks.lines("The user added:", state.get("feedback", []), 400),
        tasks.lines("Where the sources disagree:", disputes, 400),
        tasks.lines(
            "The researchers noted nothing on these. Answer them if you can:", critique["gaps"], 400
        ),
        tasks.lines(
            "A full table with counts and totals is added below your report for each of these, so "
            "do not list, count or add up their rows:",
            (question for question, kind in tables if kind == "list"),
            400,
        ),
        tasks.lines(
            "A table with every subject and figure is added below your report for each of these. "
            "Say what it shows, and write no such table yourself:",
            (question for question, kind in tables if kind != "list"),
            400,
        ),
    ]
    return "\n\n".join(filter(None, sections))


def _dates(evidence: Mapping[str, Passage], context: Context) -> list[str]:
    """The labels that share each date, newest first."""
    labels: dict[str, list[str]] = {}
    for label, passage in evidence.items():
        if date := published([passage.url], context.record.documents):
            labels.setdefault(date, []).append(label)
    return [
        ", ".join(labels[date][at : at + LABELS_A_LINE]) + date
        for date in sorted(labels, reverse=True)
        for at in range(0, len(labels[date]), LABELS_A_LINE)
    ]


def _cited(findings: Sequence[Noted], evidence: Mapping[str, Passage]) -> list[str]:
    labels = {Span.of(passage): label for label, passage in evidence.items()}
    lines = []
    for finding in findings:
        own = [labels.get(Span(*passage[:3])) for passage in finding["passages"]]
        cited = "".join(f"[{label}]" for label in own[:3] if label)
        if cited and "doubt" not in finding:
            lines.append(f"{finding['claim']} {cited}")
    return lines


async def _condensed(
    state: State,
    findings: Sequence[Noted],
    evidence: Mapping[str, Passage],
    room: int,
    context: Context,
) -> str:
    """Findings in place of their passages, by topic, and shortened by a model if need be."""
    questions = {topic["number"]: topic["question"] for topic in state["topics"]}
    by_topic = {
        questions[number]: _cited([f for f in findings if f["topic"] == number], evidence)
        for number in sorted({finding["topic"] for finding in findings})
    }
    model = await context.roles.get("summary")

    async def section(question: str, notes: list[str], size: int) -> str:
        title = f"On “{clip(question, 40)}”:"
        size -= tokens(title) + 2
        if model and size >= 60 and sum(tokens(f"- {note}") for note in notes) > size:
            context.record.say("writer", f"Condensing the findings on: {question}")
            try:
                notes = await tasks.condense(model, question, notes, size) or notes
            except ServiceError as error:
                context.went_without("condense_failed", error, "The first findings were used.")
        return tasks.lines(title, notes, size)

    sizes = {q: sum(tokens(f"- {note}") for note in notes) + 60 for q, notes in by_topic.items()}
    # Topics that need less than an even share leave the rest to the others.
    for taken, question in enumerate(sorted(sizes, key=sizes.__getitem__)):
        sizes[question] = min(sizes[question], room // (len(sizes) - taken))
        room -= sizes[question]
    sections = await asyncio.gather(*(section(q, notes, sizes[q]) for q, notes in by_topic.items()))
    return "\n\n".join(filter(None, sections))
