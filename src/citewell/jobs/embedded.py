"""The workflow as a graph for another LangGraph app, which then owns its checkpoints and pauses."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from langgraph.errors import GraphInterrupt
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from citewell.domain.options import Options
from citewell.jobs.driver import Driver, OpenContext, finish
from citewell.jobs.research import graph as workflow
from citewell.jobs.research.outcome import Outcome
from citewell.jobs.research.resuming import Step
from citewell.jobs.research.state import State
from citewell.session.attempt import Attempt
from citewell.session.context import Context
from citewell.settings import Settings
from citewell.store.record import Listener, RunRecord
from citewell.store.runs import Store


class Input(TypedDict):
    question: str


class Output(TypedDict):
    report: dict[str, Any]


class _Parts(NamedTuple):
    driver: Driver
    attempt: Attempt
    context: Context


@dataclass
class _Open:
    """A run's context stays open from node to node, until the run ends or a node raises."""

    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    parts: _Parts | None = None
    users: int = 0
    over: bool = False


class Embedded:
    def __init__(
        self,
        options: Options,
        settings: Settings,
        open_context: OpenContext,
        listener: Listener,
        checked: Callable[[str], str],
    ) -> None:
        self._options = options
        self._settings = settings
        self._open_context = open_context
        self._listener = listener
        self._checked = checked
        self._open: dict[str, _Open] = {}

    def compile(self) -> CompiledStateGraph[Any, Any, Any, Any]:
        graph = StateGraph(State, input_schema=Input, output_schema=Output)
        graph.add_node("start", self._start, input_schema=State)
        graph.add_node("report", self._bind(self._report), input_schema=State)
        workflow.build(graph, self._bind, self._options.review, first="start", last="report")
        graph.add_edge(START, "start")
        graph.add_edge("report", END)
        return graph.compile(name="citewell").with_config(recursion_limit=workflow.MAX_STEPS)

    def _start(self, state: State) -> State:
        question = self._checked(state["question"])
        with closing(Store.of(self._settings)) as store:
            run_id = store.create(question, self._options)
            RunRecord(store, run_id, self._listener).start(self._options)
        # A thread may be asked a second question, which must not inherit the first one's work.
        return State(
            question=question,
            run_id=run_id,
            topics=[],
            written=[],
            results=dict.fromkeys(state.get("results", {})),
            feedback=[],
            size="report",
            searches=[],
            title="",
            unanswered=None,
            needs=[],
            assumptions=[],
            clarified=None,
            reviewed=0,
        )

    async def _report(self, state: State, context: Context) -> State:
        held = self._open[state["run_id"]]
        held.over = True
        assert held.parts
        report = await Outcome(state, held.parts.attempt).answered(context)
        return State(report=finish(report, context.record).model_dump(mode="json"))

    def _bind(self, step: Step) -> Any:
        async def node(state: Any) -> State:
            run_id = state["run_id"]
            held = self._open.setdefault(run_id, _Open())
            held.users += 1
            try:
                async with held.opening:
                    held.parts = held.parts or await self._connect(run_id, held.stack)
                return await step(state, held.parts.context)
            except BaseException as error:
                held.over = True
                if held.parts and not isinstance(error, GraphInterrupt):
                    held.parts.driver.stop(held.parts.attempt, error)
                raise
            finally:
                held.users -= 1
                if held.over and not held.users:
                    del self._open[run_id]
                    await held.stack.aclose()

        return node

    async def _connect(self, run_id: str, stack: AsyncExitStack) -> _Parts:
        store = stack.enter_context(closing(Store.of(self._settings)))
        record = RunRecord(store, run_id, self._listener)
        attempt = Attempt(store.summary(run_id).question, self._options, record, store)
        context = await stack.enter_async_context(self._open_context(self._options, record))
        return _Parts(Driver(store, self._settings, self._open_context), attempt, context)
