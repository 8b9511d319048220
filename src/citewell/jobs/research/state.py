"""What the graph checkpoints: plain JSON values only, so that it does not depend on our classes."""

import operator
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

from citewell.domain.options import Depth
from citewell.session.context import Reference

Quoted = list[Any]
"""A quote: URL, start and end."""


Size = Literal["figure", "answer", "report"]
"""How much the question calls for."""


class Topic(TypedDict):
    """A sub-question, for one researcher."""

    number: int
    question: str
    why: str
    where: list[str]
    after: int | None  # the topic from whose findings this one is worded
    listing: NotRequired[bool]  # it asks for all things of a kind, and gets a table
    rows: NotRequired[list[str]]  # the subjects that it compares, in a matrix
    columns: NotRequired[list[str]]
    searches: NotRequired[list[list[str]]]  # queries, each with a document or "", to start with


class Noted(TypedDict):
    """A researcher's finding."""

    claim: str
    topic: int
    passages: list[Reference]
    quotes: list[Quoted]
    doubt: NotRequired[str]  # why its passages do not bear it out


class Result(TypedDict):
    question: str  # as it was searched for
    passages: list[Reference]
    findings: list[Noted]
    failure: str | None
    spent: bool  # a budget ran out
    table: NotRequired[dict[str, Any]]  # a `Tabulated`
    tokens: NotRequired[int]  # an estimate of what its prompts took
    disputed: NotRequired[bool]  # the researcher saw sources disagree


class Dispute(TypedDict):
    description: str
    quotes: list[Quoted]


class Critique(TypedDict):
    summary: str
    findings: list[Noted]
    contradictions: list[Dispute]
    gaps: list[str]


class State(TypedDict, total=False):
    question: str
    run_id: str
    depth: Depth
    doubts: list[str]  # clarifying questions that wait for an answer
    clarified: str | None
    brief: str
    size: Size
    searches: list[list[str]]  # that answer a narrow question with no further plan
    needs: list[str]
    assumptions: list[str]
    topics: list[Topic]
    results: Annotated[dict[str, Result | None], operator.or_]  # by topic number
    round: int
    critique: Critique
    reviewed: int  # how many topics the critique covers
    feedback: list[str]
    # The repeatable problems of each step that has ended, by its name or its topic's number.
    noted: Annotated[dict[str, list[dict[str, Any]]], operator.or_]
    entry: str  # the step at which a run that had stopped goes on
    forgiven: list[str]  # in format 1, the messages of problems that were withdrawn
    written: list[dict[str, Any]]  # what the model last wrote, in case it cannot write again
    draft: list[dict[str, Any]]  # the parts of the report
    title: str
    unanswered: list[str] | None  # what the writer says that its report lacks, if it says
    report: dict[str, Any]


class Assignment(TypedDict):
    """All that one researcher is told."""

    run_id: str
    depth: Depth
    brief: str
    topic: Topic
    earlier: Result | None
    tokens: NotRequired[int]  # that its prompts may take, though it always has one turn


class Effort(NamedTuple):
    rounds: int
    turns: int  # of each researcher; with none, ranked passages go straight to the writer
    research_tokens: int  # of all the researchers' prompts, by the cautious estimate
    evidence_tokens: int  # up to which the writer gets more than the passages behind the findings


EFFORT: dict[Depth, Effort] = {
    "quick": Effort(1, 0, 0, 11_000),
    "standard": Effort(3, 3, 48_000, 18_000),
    "deep": Effort(5, 6, 250_000, 50_000),
}
FIRST_ROUND_SHARE = 0.85  # of the researchers' tokens; the rest is for the critic's follow-ups


def research_tokens_left(state: State) -> int:
    """Each rejection at a review grants as many again."""
    granted = EFFORT[state["depth"]].research_tokens * (1 + len(state.get("feedback", [])))
    return granted - sum(result.get("tokens", 0) for result in results(state))


def is_narrow(state: State) -> bool:
    """Whether one researcher can answer the question, with no planner or critic."""
    narrow = state.get("size", "report") != "report"
    return narrow and state["depth"] != "deep" and not state.get("feedback")


def results(state: State) -> list[Result]:
    """Those there are, in the order of their topics."""
    found = (state.get("results", {}).get(str(t["number"])) for t in state.get("topics", []))
    return [result for result in found if result]


def waiting(state: State) -> list[Topic]:
    done = state.get("results", {})
    return [topic for topic in state["topics"] if not done.get(str(topic["number"]))]
