"""Writing a long report: an outline, then each section in turn, with the earlier ones in view."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from citewell.jobs.research.briefing import Briefing
from citewell.llm.evidence import shown
from citewell.llm.prompts import clip
from citewell.report.escaping import one_line

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

MOST_SECTIONS = 10
MOST_WORDS = 6000
LEAST_SECTION_WORDS = 100
TOKENS_PER_WORD = 3  # with citations, formulas and room to run over
OUTLINE_TOKENS = 2000


class PlannedSection(BaseModel):
    heading: str = ""
    covers: str = ""
    evidence: list[str] = []
    words: int = 500


class ReportPlan(BaseModel):
    title: str = ""
    sections: list[PlannedSection] = []
    gaps: list[str] = []


async def planned(model: LanguageModel, briefing: Briefing) -> ReportPlan:
    prompt = model.prompt("outline", most=MOST_SECTIONS, words=MOST_WORDS, **briefing.material)
    return await model.fill(prompt, ReportPlan, OUTLINE_TOKENS)


async def write_in_sections(
    model: LanguageModel, briefing: Briefing, plan: ReportPlan, on_text: Callable[[str], None]
) -> tuple[str, str]:
    """The Markdown that one reply would hold, and why it is cut off, if it is."""
    sections = plan.sections[:MOST_SECTIONS]
    wished = [max(section.words, LEAST_SECTION_WORDS) for section in sections]
    outline = "\n".join(f"- {s.heading or 'The answer'}: {one_line(s.covers)}" for s in sections)
    text = f"# {one_line(plan.title)}\n\n" if plan.title.strip() else ""
    for section, words in zip(sections, wished, strict=True):
        words = words * MOST_WORDS // max(sum(wished), MOST_WORDS)
        heading = one_line(section.heading).lstrip("# ")
        labels = {label.strip("[] ").upper() for label in section.evidence}
        own = {label: passage for label, passage in briefing.evidence.items() if label in labels}
        given: dict[str, Any] = {
            "question": briefing.material["question"],
            "outline": outline,
            "evidence": shown(own or briefing.evidence, model.documents),
            "heading": heading or "The answer",
            "covers": one_line(section.covers),
            "words": words,
        }
        reply_tokens = min(TOKENS_PER_WORD * words + 500, briefing.reply_tokens)
        room = model.room("section", reply_tokens, written="", **given)
        prompt = model.prompt("section", written=clip(text, room) or "Nothing.", **given)
        prompt = prompt.repeating(text)
        text += f"## {heading}\n\n" if heading else ""

        def show(reply: str, before: str = text) -> None:
            on_text(before + reply)

        reply = await model.write(prompt, reply_tokens, show)
        text += f"{reply.text.strip()}\n\n"
        if reply.cut_off:
            return text, reply.cut_off
    return f"{text}[GAPS: {'; '.join(map(one_line, plan.gaps)) or 'none'}]", ""
