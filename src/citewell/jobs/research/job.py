"""Research as a run: the graph, on a checkpoint in the run's own store."""

import asyncio
from contextlib import aclosing
from importlib import import_module
from typing import Any, cast

from citewell.domain.errors import ServiceError
from citewell.domain.report import Report
from citewell.domain.unfinished import REPEATABLE
from citewell.jobs.research.head_start import HeadStart
from citewell.jobs.research.outcome import Outcome
from citewell.jobs.research.resuming import reopened
from citewell.jobs.research.state import State
from citewell.llm.names import NONE
from citewell.session.attempt import Attempt
from citewell.session.context import Context
from citewell.store.tables import checkpoints


async def work(attempt: Attempt, context: Context) -> Report:
    record = attempt.record
    state = State(run_id=record.run_id, question=attempt.question)
    outcome = Outcome(state, attempt)
    attempt.on_stop = outcome.stopped
    has_model = context.roles.name("research") != NONE
    async with aclosing(HeadStart()) as head_start:
        if context.options.has_files:
            context.library.open()
        if not await asyncio.to_thread(record.rows, checkpoints):
            record.withdraw(p for p in record.problems if p.kind in REPEATABLE)
            if has_model and not context.tracing.is_on:  # a trace has each call under its node
                await head_start.begin(state, context)
        # From here on the CPU mostly waits for the model, so the rest is loaded meanwhile.
        context.library.open()
        if has_model:
            context.library.warm_up()
        pause = await _run_graph(state, attempt, context, head_start)
    if pause and pause["kind"] == "outage":
        raise ServiceError(pause["message"])
    return outcome.paused(pause) if pause else await outcome.answered(context)


async def _run_graph(
    state: State, attempt: Attempt, context: Context, head_start: HeadStart
) -> dict[str, Any] | None:
    """Brings `state` up to date, however the graph stops. Gives the pause, if it stopped at one."""
    record = attempt.record
    workflow = await asyncio.to_thread(import_module, "citewell.jobs.research.graph")
    from langgraph.graph import StateGraph
    from langgraph.types import Command

    from citewell.store.checkpoints import Saver

    def bind(step: Any) -> Any:
        async def node(state: Any) -> Any:
            return await head_start.result(step.__name__) or await step(state, context)

        return node

    graph = StateGraph(State)
    workflow.build(graph, bind, context.options.review)
    config: Any = {"configurable": {"thread_id": record.run_id}}
    config["recursion_limit"] = workflow.MAX_STEPS
    async with context.tracing.run(record.run_id):
        compiled = graph.compile(Saver(record), name="citewell")
        before = await compiled.aget_state(config)
        start: Any = None
        if not before.created_at:
            start = dict(state)
        elif before.interrupts and before.interrupts[0].value["kind"] != "outage":
            start = Command(resume=dict(attempt.answer)) if attempt.answer else None
        else:
            if outage := bool(before.interrupts):
                record.retry_reading()
            start = reopened(cast(State, before.values), record, not before.tasks, outage)
        try:
            await compiled.ainvoke(start, config, durability="sync")
        finally:
            after = await compiled.aget_state(config)
            state.update(cast(State, after.values))
    return next((each.value | {"id": each.id} for each in after.interrupts), None)
