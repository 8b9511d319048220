"""What a language model is asked during research, each task with its prompt and typed reply."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, Field, create_model, model_validator

from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.llm.evidence import in_reading_order, labelled, shown
from citewell.llm.prompts import clip, tokens

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

MAX_TOPICS = 6
MAX_SMALL_TOPICS = 2
MAX_FOLLOW_UPS = 3
LAST_TURN = "This is your last turn, so give no actions."
MAX_ACTIONS = 4
PASSAGE_TOKENS = 3600
SMALL_PASSAGE_TOKENS = 800


class Search(BaseModel):
    query: str
    document: str = ""


class Scope(BaseModel):
    brief: str
    size: str = Field("report", json_schema_extra={"enum": ["figure", "answer", "report"]})
    searches: list[Search] = []
    needs: list[str] = []
    questions: list[str] = []
    assumptions: list[str] = []


class FollowUp(BaseModel):
    question: str
    why: str = ""
    where: list[str] = []


class PlannedTopic(FollowUp):
    covers: list[int] = []
    after: int | None = 0
    listing: bool = False
    rows: list[str] = []  # with `columns`, a comparison for the matrix
    columns: list[str] = []


class Plan(BaseModel):
    topics: list[PlannedTopic]


class Queries(BaseModel):
    queries: list[str]


class Reworded(BaseModel):
    question: str


class Note(BaseModel):
    claim: str
    evidence: list[str]


class Action(BaseModel):
    action: str
    argument: str = ""
    document: str = ""


class Step(BaseModel):
    findings: list[Note] = []
    disputed: bool = False
    actions: list[Action] = []

    @model_validator(mode="before")
    @classmethod
    def _with_a_single_action(cls, reply: Any) -> Any:
        """A user's own prompt may ask for one `action` beside the findings."""
        if isinstance(reply, dict) and "action" in reply and "actions" not in reply:
            return reply | {"actions": [reply]}
        return reply


class Turn(NamedTuple):
    step: Step
    shown: dict[str, Passage]  # by label
    tokens: int  # an estimate of the prompt's


class Clash(BaseModel):
    first: int
    second: int
    how: str


class Review(BaseModel):
    summary: str
    same: list[list[int]] = []
    contradictions: list[Clash] = []
    gaps: list[str] = []
    follow_ups: list[FollowUp] = []


class Condensed(BaseModel):
    sentences: list[str]


def lines(title: str, items: Iterable[str], room: int, numbered: bool = False) -> str:
    """A list for a prompt: as many of the items as fit, each on one line."""
    kept = []
    for number, item in enumerate(items, 1):
        line = f"{f'{number}.' if numbered else '-'} {' '.join(item.split())}"
        if (room := room - tokens(line)) < 0:
            break
        kept.append(line)
    return "\n".join(filter(None, [title, *kept])) if kept else ""


async def scope(model: LanguageModel, conversation: str, documents: str = "") -> Scope:
    async def ask(model: LanguageModel) -> Scope:
        listed = clip(documents, model.window // 6)
        room = model.room("scope", 600, conversation="", documents=listed)
        prompt = model.prompt("scope", conversation=clip(conversation, room), documents=listed)
        return await model.fill(prompt, Scope, 600)

    return await model.fitted(["scope", conversation], ask)


async def plan(
    model: LanguageModel,
    brief: str,
    needs: Sequence[str],
    history: str,
    places: Sequence[str],
    year: int,
    documents: str = "",
) -> list[PlannedTopic]:
    async def ask(model: LanguageModel) -> list[PlannedTopic]:
        part = model.window // 6
        given = {"brief": clip(brief, part), "history": clip(history, part)}
        if model.small:
            prompt = model.prompt("plan_short", most=MAX_SMALL_TOPICS, **given)
            queries = (await model.fill(prompt, Queries, 120)).queries
            return [PlannedTopic(question=query) for query in queries[:MAX_SMALL_TOPICS]]
        prompt = model.prompt(
            "plan",
            most=MAX_TOPICS,
            year=year,
            documents=clip(documents, part),
            needs=lines("Needs:", needs, part // 2, numbered=True),
            places=", ".join(places) or "web",
            **given,
        )
        return (await model.fill(prompt, Plan, 700)).topics[:MAX_TOPICS]

    return await model.fitted(["plan", brief, needs, history], ask)


async def reword(model: LanguageModel, question: str, earlier: str, found: Sequence[str]) -> str:
    given = {"question": question, "earlier": earlier}

    async def ask(model: LanguageModel) -> str:
        room = min(model.room("reword", 120, found="", **given), SMALL_PASSAGE_TOKENS)
        prompt = model.prompt("reword", found=lines("", found, room), **given)
        return (await model.fill(prompt, Reworded, 120)).question

    return await model.fitted(["reword", given, found], ask)


async def step(
    model: LanguageModel,
    brief: str,
    question: str,
    notes: str,
    passages: Sequence[Passage],
    actions: Mapping[str, str],
    left: int,
    first_label: int = 1,
) -> Turn:
    """One turn of a researcher. `passages` are shown as far as they fit, the first ones first."""
    # The schema offers the actions, but an unknown one is for the researcher to deal with.
    offered = Field(json_schema_extra={"enum": [*actions]})
    action: Any = create_model("Action", __base__=Action, action=(str, offered))
    few: Any = Field([], json_schema_extra={"maxItems": 3} if model.small else None)
    none: Any = Field([], json_schema_extra={"maxItems": 0} if model.small else None)
    shape = create_model(
        "Step", __base__=Step, findings=(list[Note], few), actions=(list[action], none)
    )
    reply, most = (250, SMALL_PASSAGE_TOKENS) if model.small else (800, PASSAGE_TOKENS)
    uses = [f"{name}: {use}" for name, use in actions.items()] if left else [LAST_TURN]

    async def ask(model: LanguageModel) -> Turn:
        part = model.window // 10
        given: dict[str, Any] = {
            "brief": clip(brief, part),
            "question": clip(question, part),
            "notes": clip(notes, part),
            "actions": lines("", uses, 3 * part),
            "left": left,
        }
        room = min(model.room("research", reply, evidence="", **given), most)
        fitting = labelled(passages, room, model.documents).values()
        evidence = {f"E{n}": p for n, p in enumerate(in_reading_order(fitting), first_label)}
        material = shown(evidence, model.documents) or "No new passages."
        if left and (more := len(passages) - len(evidence)):
            material += f"{more} more did not fit. Repeat an action to see the rest of it."
        prompt = model.prompt("research", evidence=material, **given)
        return Turn(await model.fill(prompt, shape, reply), evidence, prompt.tokens)

    return await model.fitted(["step", brief, question, notes, [*map(Span.of, passages)]], ask)


async def critique(
    model: LanguageModel,
    brief: str,
    asked: Sequence[str],
    findings: Sequence[str],
    places: Sequence[str],
) -> Review:
    """Findings are numbered from 1. Those that do not fit the window go unreviewed."""

    async def ask(model: LanguageModel) -> Review:
        part, reply = model.window // 10, 300 if model.small else 800
        given: dict[str, Any] = {
            "brief": clip(brief, part),
            "asked": lines("", asked, part),
            "places": ", ".join(places) or "web",
            "most": MAX_FOLLOW_UPS,
        }
        room = min(model.room("critique", reply, findings="", **given), 12_000)
        listed = lines("", findings, room, numbered=True) or "None."
        return await model.fill(model.prompt("critique", findings=listed, **given), Review, reply)

    return await model.fitted(["critique", brief, asked, findings], ask)


async def condense(
    model: LanguageModel, question: str, notes: Sequence[str], size: int
) -> list[str]:
    """`notes` in at most about `size` tokens, with their ids."""

    async def ask(model: LanguageModel) -> list[str]:
        reply = min(size, model.window // 3)  # `size` comes from the writer's window
        given: dict[str, Any] = {"question": clip(question, 200), "words": reply // 2}
        room = model.room("condense", reply + 50, findings="", **given)
        prompt = model.prompt("condense", findings=lines("", notes, room), **given)
        return (await model.fill(prompt, Condensed, reply + 50)).sentences

    return await model.fitted(["condense", question, notes, size], ask)
