"""The research graph.

scope ─► planner ─► search × N ─► gather ─► critic ─► [human_review] ─► writer
 │  ▲       ▲           ▲            │         │            │
 ▼  │       │           └─ dependent topics, follow-ups     │
clarify     └────────────── rejected, with feedback ────────┘
"""

from collections.abc import Callable
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from citewell.jobs.research.critic import critic, gather
from citewell.jobs.research.planning import clarify, human_review, planner, scope
from citewell.jobs.research.resuming import Step, noting
from citewell.jobs.research.searching import search
from citewell.jobs.research.state import (
    FIRST_ROUND_SHARE,
    Assignment,
    State,
    research_tokens_left,
    results,
    waiting,
)
from citewell.jobs.research.writer import writer

Bind = Callable[[Step], Any]
"""Makes a node of a step, by supplying its context."""

# The rounds are bounded by the depth, so this only has to be out of the way.
MAX_STEPS = 1000
STEPS: tuple[Step, ...] = (scope, clarify, planner, search, gather, critic, human_review, writer)


def build(
    graph: StateGraph[Any, Any, Any, Any],
    bind: Bind,
    review: bool,
    first: str = START,
    last: str = END,
) -> None:
    """Add the workflow to `graph`, between the nodes `first` and `last`."""
    for step in STEPS:
        schema = Assignment if step is search else State
        graph.add_node(step.__name__, bind(noting(step)), input_schema=schema)

    def after_critic(state: State) -> list[Send] | str:
        found = any(result["passages"] or result["findings"] for result in results(state))
        return _researchers(state) or ("human_review" if review and found else "writer")

    graph.add_conditional_edges(first, _entry, ["scope", "planner", "search", "critic", "writer"])
    graph.add_conditional_edges("scope", _after_scope, ["clarify", "planner"])
    graph.add_conditional_edges("clarify", _after_clarify, ["scope", "planner"])
    graph.add_conditional_edges("planner", _research_or_critic, ["search", "critic"])
    graph.add_edge("search", "gather")
    graph.add_conditional_edges("gather", _research_or_critic, ["search", "critic"])
    graph.add_conditional_edges("critic", after_critic, ["search", "human_review", "writer"])
    graph.add_conditional_edges("human_review", _after_review, ["planner", "writer"])
    graph.add_edge("writer", last)


def _entry(state: State) -> list[Send] | str:
    entry = state.get("entry", "scope")
    return _research_or_critic(state) if entry == "search" else entry


def _after_scope(state: State) -> str:
    return "clarify" if state["doubts"] else "planner"


def _after_clarify(state: State) -> str:
    return "scope" if state["clarified"] else "planner"


def _after_review(state: State) -> str:
    return "planner" if state["round"] == 0 else "writer"


def _research_or_critic(state: State) -> list[Send] | str:
    return _researchers(state) or "critic"


def _researchers(state: State) -> list[Send]:
    """One for each topic that waits for no other."""
    done, topics = state.get("results", {}), waiting(state)
    share = FIRST_ROUND_SHARE if state["round"] == 1 else 1
    return [
        Send(
            "search",
            Assignment(
                run_id=state["run_id"],
                depth=state["depth"],
                brief=state["brief"],
                topic=topic,
                earlier=done.get(str(topic["after"])),
                tokens=int(share * research_tokens_left(state) / len(topics)),
            ),
        )
        for topic in topics
        if topic["after"] is None or done.get(str(topic["after"]))
    ]
