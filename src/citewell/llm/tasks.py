"""The things that a language model is asked to do, each with its prompt and its reply."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from citewell.domain.documents import Passage, now
from citewell.llm.prompts import Prompt, render, tokens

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
    evidence: dict[str, Passage] = {}
    for passage in passages:
        label = f"E{len(evidence) + 1}"
        if (size := tokens(_shown(label, passage))) <= room:
            evidence[label] = passage
            room -= size
    shown = "".join(_shown(label, passage) for label, passage in evidence.items())
    return render(name, question=question, evidence=shown), evidence


def _shown(label: str, passage: Passage) -> str:
    place = " > ".join((passage.title, *passage.headings[-2:]))
    # Indented, so that no line of a page can pass for a label or for the question.
    body = "\n".join(f"  {line}" for line in passage.text.splitlines() if line.strip())
    return f"[{label}] {' '.join(place.split())[:200]}\n{body}\n\n"
