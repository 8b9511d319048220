"""Asking a model about statements in batches: to judge them, or to mend them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from citewell.domain.documents import Origin, Passage
from citewell.domain.drafts import Span
from citewell.llm import evidence as passages
from citewell.llm.prompts import clip, tokens

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

# Larger batches repeat fewer passages. Smaller ones are answered sooner, and with more care.
BATCH, SPARING_BATCH = 70, 130
BATCH_TOKENS = 24_000
TOKENS_PER_ANSWER = 70
QUESTION_TOKENS = 200
PARAGRAPH_TOKENS = 300

ANY_PASSAGE = "Any passage above may serve for any statement, listed after it or not."
FACTS_ONLY = "Judge each as a statement of fact, even if it is worded as advice or a conclusion."

Ruling = Literal[
    "supported", "partial", "contradicted", "unsupported", "follows", "advice", "unsure"
]


class Item(NamedTuple):
    number: int
    statement: str
    passages: Sequence[Passage]
    before: str = ""  # for a claim that stands in no text
    heading: str = ""
    context: Sequence[tuple[int, str]] = ()  # the statements that it may lean on, by number
    note: str = ""  # what code has found
    rule: str = ""  # for the whole batch: ANY_PASSAGE or FACTS_ONLY


class Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    number: int
    basis: list[str] = []
    reason: str = ""
    verdict: Ruling


class Answers(BaseModel):
    verdicts: list[Answer]


class Opinion(NamedTuple):
    verdict: Ruling
    reason: str
    passages: list[Passage]
    premises: list[int]
    judge: str


class Fault(NamedTuple):
    sentence: str
    reason: str
    evidence: Sequence[Passage]
    paragraph: str = ""


class Rewrite(BaseModel):
    number: int
    text: str


class Rewrites(BaseModel):
    rewrites: list[Rewrite]


def batches(items: Sequence[Item], sparing: bool = False) -> list[Sequence[Item]]:
    """In order and of even length, since neighbours share their passages."""
    texts = {Span.of(passage): passage.text for item in items for passage in item.passages}
    most = SPARING_BATCH if sparing else BATCH
    count = max(len(items) / most, sum(map(tokens, texts.values())) / BATCH_TOKENS)
    size = math.ceil(len(items) / math.ceil(count)) if items else 1
    return [items[at : at + size] for at in range(0, len(items), size)]


async def judge(
    model: LanguageModel,
    batch: Sequence[Item],
    documents: Mapping[str, Origin],
    question: str = "",
) -> dict[int, Opinion]:
    """By the items' numbers. One call, unless the window is too small for the batch."""
    opinions: dict[int, Opinion] = {}
    question = clip(_line(question), QUESTION_TOKENS)

    async def ask(items: Sequence[Item], model: LanguageModel) -> Sequence[Item]:
        """Judges as many of the items as fit the window, and returns the rest."""
        room, count = model.room("judge", 50, items=""), len(items)
        while True:
            material, evidence = _material(items[:count], documents, question)
            size = tokens(material) + TOKENS_PER_ANSWER * count
            if size <= room or count == 1:
                break
            count = max(min(count * room // size, count - 1), 1)
        prompt = model.prompt("judge", items=material)
        reply = await model.fill(prompt, Answers, TOKENS_PER_ANSWER * count + 50)
        asked = {item.number for item in items[:count]}
        shown = asked.union(*(dict(item.context) for item in items[:count]))
        for answer in reply.verdicts:
            if answer.number in asked:
                opinions[answer.number] = _opinion(answer, evidence, shown, model.name)
        return items[count:]

    while batch:
        task = ["judge", [(i.number, i.statement, [*map(Span.of, i.passages)]) for i in batch]]
        batch = await model.fitted(task, partial(ask, batch))
    return opinions


def _material(
    items: Sequence[Item], documents: Mapping[str, Origin], question: str
) -> tuple[str, dict[str, Passage]]:
    distinct = {Span.of(passage): passage for item in items for passage in item.passages}
    labels = {span: f"E{number}" for number, span in enumerate(distinct, 1)}
    lines = {n: f"{n}. Context: {_line(text)}" for item in items for n, text in item.context}
    heading = ""
    for item in items:
        listed = ", ".join(labels[Span.of(passage)] for passage in item.passages)
        entry = [f"{item.number}. Statement: {_line(item.statement)} [{listed or 'no passage'}]"]
        if item.heading != heading:
            heading = item.heading
            entry.insert(0, f"Under the heading: {_line(heading)[:200] or '(none)'}")
        entry += [f"  Before it: {_line(item.before)[:300]}"] * bool(item.before)
        entry += [f"  Note: {_line(item.note)}"] * bool(item.note)
        lines[item.number] = "\n".join(entry)
    evidence = {labels[span]: passage for span, passage in distinct.items()}
    asked = [f"The text answers this question: {question}\n"] * bool(question)
    asked += dict.fromkeys(f"{item.rule}\n" for item in items if item.rule)
    listing = "\n".join([*asked, *(lines[number] for number in sorted(lines))])
    return passages.shown(evidence, documents) + listing, evidence


def _opinion(answer: Answer, evidence: Mapping[str, Passage], shown: set[int], by: str) -> Opinion:
    named = dict.fromkeys(re.findall(r"E?\d{1,6}", " ".join(answer.basis).upper()))
    numbers = [int(name) for name in named if name.isdecimal()]
    premises = [number for number in numbers if number in shown and number != answer.number]
    basis = [evidence[name] for name in named if name in evidence]
    return Opinion(answer.verdict, _line(answer.reason)[:300], basis, premises, by)


async def rewrite(
    model: LanguageModel, faults: Sequence[Fault], question: str = ""
) -> tuple[dict[int, str], dict[str, Passage]]:
    """New wording by index in `faults`, and the evidence by label. One call: what fits is sent."""
    task = ["repair", [(fault.sentence, fault.reason) for fault in faults]]
    return await model.fitted(task, partial(_rewrite, faults, question))


async def _rewrite(
    faults: Sequence[Fault], question: str, model: LanguageModel
) -> tuple[dict[int, str], dict[str, Passage]]:
    documents = model.documents
    opening = f"Question: {clip(_line(question), QUESTION_TOKENS)}\n\n" if question else ""
    room = model.room("repair", 0, evidence="", items=opening)
    entries: list[str] = []
    wanted: list[Passage] = []
    reply_tokens, paragraph = 0, ""
    for number, fault in enumerate(faults, 1):
        entry = f"{number}. {_line(fault.sentence)}\n  Checker: {_line(fault.reason)}\n"
        if fault.paragraph not in ("", paragraph):
            entry = f"In: {clip(_line(fault.paragraph), PARAGRAPH_TOKENS)}\n{entry}"
        paragraph = fault.paragraph
        answer = tokens(fault.sentence) + 60
        new = [passage for passage in fault.evidence if passage not in wanted]
        room -= tokens(entry) + answer
        room -= sum(tokens(passages.shown({"E000": passage}, documents)) for passage in new)
        if room < 0:
            break
        entries.append(entry)
        wanted += new
        reply_tokens += answer
    evidence = passages.labelled(wanted, model.window, documents)
    if not entries:
        return {}, evidence
    shown = passages.shown(evidence, documents)
    prompt = model.prompt("repair", evidence=shown, items=opening + "\n".join(entries))
    reply = await model.fill(prompt, Rewrites, reply_tokens)
    texts = {new.number - 1: new.text for new in reply.rewrites if 0 < new.number <= len(entries)}
    return texts, evidence


def _line(text: str) -> str:
    return " ".join(text.split())
