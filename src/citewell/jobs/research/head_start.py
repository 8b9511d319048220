"""Scoping and planning while LangGraph is still being imported, which takes most of a second."""

import asyncio
from typing import Any

from citewell.jobs.research.planning import planner, scope
from citewell.jobs.research.resuming import noting
from citewell.jobs.research.state import State
from citewell.session.context import Context

# An import holds the interpreter, so the first request is given this long to get out before it.
SENDING_SECONDS = 0.3


class HeadStart:
    """The graph still runs these steps. The first time, each gives what was begun here."""

    def __init__(self) -> None:
        self._begun: dict[str, asyncio.Task[Any]] = {}

    async def begin(self, state: State, context: Context) -> None:
        await context.roles.get("research")
        scoping = asyncio.ensure_future(noting(scope)(state, context))

        async def plan() -> State | None:
            scoped = await scoping
            return None if scoped["doubts"] else await noting(planner)(state | scoped, context)

        self._begun = {"scope": scoping, "planner": asyncio.create_task(plan())}
        await asyncio.wait(self._begun.values(), timeout=SENDING_SECONDS)

    async def result(self, step: str) -> State | None:
        task = self._begun.pop(step, None)
        return await task if task else None

    async def aclose(self) -> None:
        for task in self._begun.values():
            task.cancel()
        await asyncio.gather(*self._begun.values(), return_exceptions=True)
