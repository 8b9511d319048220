"""Asking a model about statements in batches: to judge them, or to mend them."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import BaseModel

from citewell.domain.documents import Passage
from citewell.llm import evidence as passages
from citewell.llm.prompts import tokens

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

BATCH = 20
TOKENS_PER_ANSWER = 90
LONGEST_QUOTES = 2500  # characters, for one statement


class Item(NamedTuple):
    statement: str
    before: str
    quotes: list[str]


class Opinion(BaseModel):
    number: int
    reason: str
    verdict: Literal["supported", "partial", "contradicted", "unsupported"]


class Opinions(BaseModel):
    verdicts: list[Opinion]


class Fault(NamedTuple):
    sentence: str
    reason: str
    evidence: Sequence[Passage]


class Rewrite(BaseModel):
    number: int
    text: str


class Rewrites(BaseModel):
    rewrites: list[Rewrite]


async def judge(model: LanguageModel, items: Sequence[Item]) -> list[Opinion | None]:
    """An opinion for each item, or None where the model gave none."""
    entries = {number: _entry(number, item) for number, item in enumerate(items, 1)}

    async def ask(batch: list[int]) -> list[Opinion]:
        prompt = model.prompt("judge", items="\n".join(entries[number] for number in batch))
        reply = await model.fill(prompt, Opinions, TOKENS_PER_ANSWER * len(batch) + 50)
        return [opinion for opinion in reply.verdicts if opinion.number in batch]

    batches = _batches(entries, model.room("judge", 0, items=""))
    answers = await asyncio.gather(*map(ask, batches))
    by_number = {opinion.number: opinion for opinions in answers for opinion in opinions}
    return [by_number.get(number) for number in entries]


def _entry(number: int, item: Item) -> str:
    before = f"  Before it: {_line(item.before)[:300]}\n" if item.before else ""
    share = LONGEST_QUOTES // len(item.quotes)
    quotes = "".join(f"  Quotation: {_line(quote)[:share]}\n" for quote in item.quotes)
    return f"{number}. Statement: {_line(item.statement)}\n{before}{quotes}"


def _batches(entries: Mapping[int, str], room: int) -> Iterator[list[int]]:
    batch: list[int] = []
    used = 0
    for number, entry in entries.items():
        size = tokens(entry) + TOKENS_PER_ANSWER
        if batch and (len(batch) == BATCH or used + size > room):
            yield batch
            batch, used = [], 0
        batch.append(number)
        used += size
    yield batch


async def rewrite(
    model: LanguageModel, faults: Sequence[Fault]
) -> tuple[dict[int, str], dict[str, Passage]]:
    """New wording by index in `faults`, and the evidence by label. One call: what fits is sent."""
    room = model.room("repair", 0, evidence="", items="")
    entries: list[str] = []
    wanted: list[Passage] = []
    for number, fault in enumerate(faults, 1):
        entry = f"{number}. {_line(fault.sentence)}\n  Checker: {_line(fault.reason)}\n"
        new = [passage for passage in fault.evidence if passage not in wanted]
        room -= 2 * tokens(entry) + sum(tokens(passages.shown({"E000": p})) for p in new)
        if room < 0:
            break
        entries.append(entry)
        wanted += new
    evidence = passages.labelled(wanted, model.window)
    if not entries:
        return {}, evidence
    prompt = model.prompt("repair", evidence=passages.shown(evidence), items="\n".join(entries))
    reply = await model.fill(prompt, Rewrites, sum(map(tokens, entries)) + 30 * len(entries))
    texts = {new.number - 1: new.text for new in reply.rewrites if 0 < new.number <= len(entries)}
    return texts, evidence


def _line(text: str) -> str:
    return " ".join(text.split())
