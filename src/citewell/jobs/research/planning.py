"""From a request to a brief, and from a brief to sub-questions."""

from collections.abc import Sequence
from typing import Any, get_args

from citewell.domain.events import TopicChanged
from citewell.domain.report import Usage
from citewell.jobs.research.shaping import wanted_fields
from citewell.jobs.research.state import Size, State, Topic, is_narrow, results
from citewell.llm import tasks
from citewell.llm.budget import RESEARCH_SHARE
from citewell.llm.errors import AVOIDABLE
from citewell.llm.evidence import listed
from citewell.llm.prompts import tokens
from citewell.ranking import words
from citewell.ranking.follow_ups import resolved
from citewell.report.escaping import plain
from citewell.session.context import Context

SAME_TERMS = 0.9
LONGEST_QUESTION = 400
MOST_COMPARED = 30  # subjects
DOCUMENT_LIST_TOKENS = 600
_SIZES: dict[str, Size] = {size: size for size in get_args(Size)}


async def scope(state: State, context: Context) -> State:
    options, question = context.options, state["question"]
    model = await context.roles.get("research")
    # On a CPU each turn of a small model takes most of a minute, and adds little.
    depth = options.depth or ("quick" if model and model.small else "standard")
    as_asked = State(depth=depth, brief=resolved(question, options.follows), doubts=[])
    if model is None or (depth == "quick" and not options.follows):
        return as_asked

    context.record.say("scope", "Working out what is asked")
    turns = [f"Request: {question}", state.get("clarified") or ""]
    turns.append(wanted_fields(options))
    if earlier := options.follows:
        turns.append(f"It follows research on: {earlier.brief}\nThat found: {earlier.summary}")
    try:
        async with context.budget.until(RESEARCH_SHARE):
            scoped = await tasks.scope(
                model, "\n\n".join(filter(None, turns)), await _documents(question, context)
            )
    except AVOIDABLE as error:
        context.went_without("scope_failed", error, "The question was taken as it stands.")
        return as_asked
    if model.small:  # its brief may lose the question, and its doubts are noise
        return as_asked | State(brief=f"{as_asked['brief']} {plain(scoped.brief, 400)}")
    asking = options.clarify and state.get("clarified") is None
    return State(
        depth=depth,
        brief=plain(scoped.brief, 2000, keep_urls=True) or as_asked["brief"],
        size=_SIZES.get(scoped.size.strip().lower(), "report"),
        searches=[
            [plain(search.query, LONGEST_QUESTION), plain(search.document, 200)]
            for search in scoped.searches[: tasks.MAX_ACTIONS]
        ],
        needs=_lines(scoped.needs, tasks.MAX_TOPICS),
        assumptions=_lines(scoped.assumptions, 5),
        doubts=_lines(scoped.questions, 3) if asking else [],
    )


async def _documents(question: str, context: Context) -> str:
    """The user's documents, for a prompt. Of many, the uploads and those near the question."""
    if "files" not in context.library.places:
        return ""

    async def call() -> tuple[Any, Usage]:
        every = await context.library.documents()
        text = listed(every, DOCUMENT_LIST_TOKENS)
        if tokens(listed(every, 2 * DOCUMENT_LIST_TOKENS)) > DOCUMENT_LIST_TOKENS:
            found = await context.library.evidence_so_far(question, 10)
            near = {passage.url for passage in found}
            first = [document for document in every if document.is_upload or document.url in near]
            more = f"- and {len(every) - len(first)} more" * (len(first) < len(every))
            text = f"{listed(first, DOCUMENT_LIST_TOKENS)}\n{more}".strip() if first else text
        return f"The user's documents:\n{text}" if text else "", Usage()

    return str(await context.record.once(["documents", question], call))


def _lines(texts: Sequence[str], most: int) -> list[str]:
    return [line for text in texts[:most] if (line := plain(text, LONGEST_QUESTION))]


async def clarify(state: State, context: Context) -> State:
    answer = _pause({"kind": "clarification", "questions": state["doubts"]})
    said = _answer(answer)[1]
    if not said:
        return State(doubts=[], clarified="")
    asked = " ".join(state["doubts"])
    return State(doubts=[], clarified=f"You asked: {asked}\nThe user answered: {said}")


def _pause(payload: dict[str, Any]) -> Any:
    from langgraph.types import interrupt  # the first steps run before LangGraph is imported

    return interrupt(payload)


def _answer(answer: Any) -> tuple[bool, str]:
    """A person's reply to a pause: a dict, or from Studio plain text or a boolean."""
    if isinstance(answer, dict):
        return bool(answer.get("approved", True)), str(answer.get("feedback") or "").strip()
    return (False, answer.strip()) if isinstance(answer, str) else (bool(answer), "")


async def human_review(state: State, context: Context) -> State:
    approved, feedback = _answer(
        _pause({"kind": "review", "critique": state["critique"]["summary"]})
    )
    said = state.get("feedback", [])
    if approved:
        return State(feedback=[*said, feedback] if feedback else said)
    return State(feedback=[*said, feedback or "Look again, from other angles."], round=0)


async def planner(state: State, context: Context) -> State:
    context.record.say("planner", "Planning the research")
    brief, feedback = state["brief"], state.get("feedback", [])
    if is_narrow(state) and not state.get("topics"):
        asked = tasks.PlannedTopic(question=brief, why="The question as it was asked")
        if topics := add_topics([], [asked], context):
            topics[0]["searches"] = state.get("searches", [])
            return State(topics=topics, round=1)
    if feedback:
        own = tasks.PlannedTopic(question=feedback[-1], why="Your feedback")
        fallback = [own, own.model_copy(update={"question": f"{feedback[-1]} {brief}"})]
    else:
        question = resolved(state["question"], context.options.follows)
        fallback = [tasks.PlannedTopic(question=question, why="The question as it was asked")]
    planned: list[tasks.PlannedTopic] = []
    if model := await context.roles.get("research"):
        needs = [] if feedback else state.get("needs", [])
        try:
            async with context.budget.until(RESEARCH_SHARE):
                places, year = context.library.places, context.record.today().year
                documents = await _documents(state["question"], context)
                planned = await tasks.plan(
                    model, brief, needs, _history(state), places, year, documents
                )
        except AVOIDABLE as error:
            context.went_without("plan_failed", error, "The question itself was searched for.")
        planned = _covering(planned, needs)
        if model.small:
            planned = [*fallback, *planned]
    earlier = state.get("topics", [])
    new = add_topics(earlier, planned, context)
    if not new and (feedback or not earlier):
        new = add_topics(earlier, fallback, context)
    return State(topics=[*earlier, *new], round=1)


def _history(state: State) -> str:
    if not state.get("feedback"):
        return ""
    asked = "; ".join(result["question"] for result in results(state))
    return (
        f"Feedback from the user: {state['feedback'][-1]}\n"
        f"Found so far: {state['critique']['summary']}\nAlready asked: {asked}"
    )


def _covering(planned: list[tasks.PlannedTopic], needs: Sequence[str]) -> list[tasks.PlannedTopic]:
    """The plan, with a topic for each need that it left out, as far as there is room."""
    covered = {number for topic in planned for number in topic.covers}
    missed = [need for number, need in enumerate(needs, 1) if number not in covered]
    more = [tasks.PlannedTopic(question=need, why="The plan left it out") for need in missed]
    return [*planned, *more][: tasks.MAX_TOPICS] if planned else []


def add_topics(
    earlier: Sequence[Topic], planned: Sequence[tasks.FollowUp], context: Context
) -> list[Topic]:
    """Those of the planned topics that are new, numbered on from the earlier ones."""
    new: list[Topic] = []
    numbers: dict[int, int] = {}
    for place, proposal in enumerate(planned, 1):
        question = " ".join(proposal.question.split())
        if not words.terms(question):
            continue
        twin = next((t for t in (*earlier, *new) if _same(question, t["question"])), None)
        topic = twin or Topic(
            number=len(earlier) + len(new) + 1,
            question=question,
            why=plain(proposal.why, 200),
            where=[place for place in context.library.places if place in proposal.where],
            # Only an earlier topic can be waited for, so there are no cycles.
            after=numbers.get(getattr(proposal, "after", 0)),
            listing=getattr(proposal, "listing", False),
        )
        if isinstance(proposal, tasks.PlannedTopic) and proposal.rows and proposal.columns:
            topic["rows"] = list(dict.fromkeys(_lines(proposal.rows, MOST_COMPARED)))
            topic["columns"] = _lines(proposal.columns, MOST_COMPARED)
        numbers[place] = topic["number"]
        if not twin:
            new.append(topic)
            announce(topic, "waiting", context)
    return new


def _same(one: str, other: str) -> bool:
    first, second = set(words.terms(one)), set(words.terms(other))
    return len(first & second) >= SAME_TERMS * len(first | second)


def announce(topic: Topic, progress: Any, context: Context) -> None:
    context.record.emit(
        TopicChanged(
            number=topic["number"],
            question=topic["question"],
            why=topic["why"],
            where=topic["where"],
            state=progress,
        )
    )
