"""The things that a language model is asked to do, each with its prompt and its reply."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from citewell.domain.documents import Passage, now
from citewell.llm.evidence import labelled, shown
from citewell.llm.prompts import Prompt, render

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

MAX_QUERIES = 4
MAX_SMALL_QUERIES = 2
REPORT_TOKENS = 4000
SHORT_REPORT_TOKENS = 350
EVIDENCE_TOKENS = 12_000
SHORT_EVIDENCE_TOKENS = 1300


class Plan(BaseModel):
    queries: list[str] = Field(min_length=1)


async def plan(model: LanguageModel, question: str) -> list[str]:
    most = MAX_SMALL_QUERIES if model.small else MAX_QUERIES
    prompt = render("plan", question=question, most=most, year=now().year)
    queries = (await model.fill(prompt, Plan, 300)).queries
    return [" ".join(query.split()) for query in queries if query.strip()][:most]


def report_tokens(model: LanguageModel) -> int:
    return SHORT_REPORT_TOKENS if model.small else min(REPORT_TOKENS, model.window // 3)


def writing_prompt(
    model: LanguageModel, question: str, passages: Sequence[Passage]
) -> tuple[Prompt, dict[str, Passage]]:
    """The prompt, and the evidence in it by label: the best passages that fit the window."""
    name = "write_short" if model.small else "write"
    room = min(
        SHORT_EVIDENCE_TOKENS if model.small else EVIDENCE_TOKENS,
        model.window - report_tokens(model) - render(name, question=question, evidence="").tokens,
    )
    evidence = labelled(passages, room)
    return render(name, question=question, evidence=shown(evidence)), evidence
