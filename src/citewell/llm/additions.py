"""Asking a model what a source's new sentences do to the statements that cite it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, ConfigDict

from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.llm.evidence import shown
from citewell.llm.prompts import clip, tokens

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

TOKENS_PER_ANSWER = 90
QUESTION_TOKENS = 200
STATEMENT_TOKENS = 500


class Added(NamedTuple):
    passage: Passage
    after: str = ""  # the text that it follows
    was: str = ""  # the sentence that it replaces


class Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    reason: str = ""
    corrects: list[int] = []
    updates: list[int] = []
    adds: bool = False


class Answers(BaseModel):
    additions: list[Answer]


class Weighed(NamedTuple):
    corrects: list[int]  # places among the statements
    updates: list[int]
    adds: bool
    reason: str
    judge: str


async def weigh(
    additions: Sequence[Added], statements: Sequence[str], question: str, model: LanguageModel
) -> dict[int, Weighed]:
    """By the additions' places. One call: those that do not fit the window get no answer."""
    task = ["additions", [Span.of(added.passage) for added in additions], list(statements)]
    return await model.fitted(task, partial(_weigh, additions, statements, question))


async def _weigh(
    additions: Sequence[Added], statements: Sequence[str], question: str, model: LanguageModel
) -> dict[int, Weighed]:
    numbered = (f"{n}. {clip(_line(s), STATEMENT_TOKENS)}" for n, s in enumerate(statements, 1))
    known = {
        "question": clip(_line(question), QUESTION_TOKENS) or "(not given)",
        "claims": "\n".join(numbered) or "(none)",
    }
    room, entries = model.room("additions", 50, additions="", **known), dict[str, str]()
    for number, (passage, after, was) in enumerate(additions, 1):
        entry = shown({f"E{number}": passage}, model.documents).rstrip()
        entry += f"\nIt replaces: {_line(was)}" if was else ""
        entry += f"\nIt comes after: …{_line(after)}" if after and not was else ""
        if (room := room - tokens(entry) - TOKENS_PER_ANSWER) < 0:
            break
        entries[f"E{number}"] = entry
    if not entries:
        return {}
    prompt = model.prompt("additions", additions="\n\n".join(entries.values()), **known)
    reply = await model.fill(prompt, Answers, TOKENS_PER_ANSWER * len(entries) + 50)

    found = {}
    for answer in reply.additions:
        label, named = f"E{answer.id.strip('[]Ee ')}", {*answer.corrects, *answer.updates}
        # An answer that names a statement which was not shown must not pass for "no effect".
        if label in entries and all(0 < number <= len(statements) for number in named):
            corrects, updates = ([n - 1 for n in own] for own in (answer.corrects, answer.updates))
            reason = _line(answer.reason)[:300]
            found[int(label[1:]) - 1] = Weighed(corrects, updates, answer.adds, reason, model.name)
    return found


def _line(text: str) -> str:
    return " ".join(text.split())
