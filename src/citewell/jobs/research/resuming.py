"""Going on with research that stopped: which steps are done again, and which stay as they are."""

from collections.abc import Awaitable, Callable
from typing import Any

from citewell.domain.report import Problem
from citewell.domain.unfinished import REPEATABLE, UNFINISHED
from citewell.jobs.research.state import State, waiting
from citewell.session.context import Context
from citewell.store.record import Record

Step = Callable[[Any, Context], Awaitable[State]]


def noting(step: Step) -> Step:
    """The step, which also records its problems, so that a resumed run knows what to do again."""

    async def node(state: Any, context: Context) -> State:
        with context.record.noting() as noted:
            update = await step(state, context)
        name = str(state["topic"]["number"]) if "topic" in state else step.__name__
        own = [problem.model_dump() for problem in noted if problem.kind in REPEATABLE]
        return update | State(noted={name: own})

    node.__name__ = step.__name__
    return node


def reopened(state: State, record: Record, ended: bool, outage: bool) -> State | None:
    """The input with which to enter the graph again, or None if its checkpoint will do.

    `ended` says that the graph has no step left to run, and `outage` that no search could find
    anything. The problems of the steps that will run are withdrawn. Such a step replays from the
    journal whatever it had finished.
    """
    noted = {
        step: [Problem.model_validate(problem) for problem in problems]
        for step, problems in state.get("noted", {}).items()
    }
    again = {step for step, own in noted.items() if any(p.kind in UNFINISHED for p in own)}
    results = {number: result for number, result in state.get("results", {}).items() if result}
    again |= {number for number, result in results.items() if result["failure"] or result["spent"]}
    again |= results.keys() if outage else set()
    for topic in state.get("topics", []):  # in order, so that whole chains are reopened
        if str(topic["after"]) in again:
            again.add(str(topic["number"]))
    entry = _entry(state, again, ended)
    if entry:
        again |= {"writer"} if entry == "writer" else {"writer", "critic"}
    standing = [problem for step, own in noted.items() if step not in again for problem in own]
    # A checkpoint of format 1 does not say whose the problems are.
    kinds = REPEATABLE if noted else {"budget"} if entry else set()
    record.withdraw(p for p in record.problems if p.kind in kinds and p not in standing)
    if entry is None:
        return None
    update = State(
        entry=entry,
        results={number: None if number in again else each for number, each in results.items()},
        noted={step: [] if step in again else own for step, own in state.get("noted", {}).items()},
    )
    # The critic may have seen the reopened topics empty, so it looks at all of them again.
    return state | update | (State() if entry == "writer" else State(reviewed=0))


def _entry(state: State, again: set[str], ended: bool) -> str | None:
    if not again:
        return "writer" if ended else None
    if "scope" in again:
        return "scope"
    if "planner" in again or state["round"] == 0:  # after a review that rejected the findings
        return "planner"
    return "search" if again - {"writer"} or waiting(state) else "writer"
