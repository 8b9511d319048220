"""Taking a run from wherever it stands to its end."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib import import_module
from pathlib import Path
from typing import Any

from citewell.domain.drafts import Part
from citewell.domain.errors import CitewellError, UsageError
from citewell.domain.events import Finished, Started
from citewell.domain.options import Options
from citewell.domain.report import Problem, Report, Status
from citewell.settings import Settings
from citewell.store.checkpoints import open_checkpoints
from citewell.store.record import Listener, Record, RunRecord
from citewell.store.runs import Store
from citewell.workflows.context import Context
from citewell.workflows.state import State
from citewell.writing.report import with_body, with_notice

OpenContext = Callable[[Options, Record], AbstractAsyncContextManager[Context]]

# Problems that mean a part of the work was not done, as opposed to one source being left out.
FAILED_PARTS = {"search_failed", "plan_failed", "writer_failed", "cut_off"}

logger = logging.getLogger(__name__)


async def advance(
    run_id: str, store: Store, settings: Settings, open_context: OpenContext, listener: Listener
) -> Report:
    """Start the run, or continue it from its checkpoint. However it ends, a report is stored."""
    with store.claim(run_id):
        stored = store.report(run_id)
        if stored.status in ("done", "partial", "no_evidence"):
            listener(Finished(report=stored))
            return stored
        options = store.options(run_id)
        record = RunRecord(store, run_id, listener)
        store.start(run_id, options)

        def blank(status: Status, *problems: Problem) -> Report:
            return Report(
                id=run_id,
                question=stored.question,
                status=status,
                problems=[*record.problems, *problems],
                usage=record.usage,
            )

        def stopped(status: Status, kind: str, message: str) -> Report:
            problem = Problem(kind=kind, message=settings.redact(message))
            return with_notice(blank(status, problem), "There is no report: the run did not end.")

        def finish(report: Report) -> Report:
            store.finish(report)
            record.emit(Finished(report=report))
            return report

        try:
            record.emit(Started(run_id=run_id))
            async with open_context(options, record) as context:
                if options.audit:
                    report = await _audit(Path(options.audit), context, lambda: blank("done"))
                else:
                    state = await _run_graph(run_id, stored.question, store, context)
                    report = _conclude(state, options, record, blank)
        except asyncio.CancelledError:
            finish(stopped("cancelled", "interrupted", "The run was interrupted."))
            raise
        except CitewellError as error:
            kind = "settings" if isinstance(error, UsageError) else "failed"
            report = stopped("failed", kind, str(error))
        except Exception as error:
            logger.debug("Run %s crashed", run_id, exc_info=True)
            report = stopped("failed", "failed", f"Unexpected {type(error).__name__}: {error}")
        return finish(report)


async def _audit(path: Path, context: Context, blank: Callable[[], Report]) -> Report:
    from citewell.audit.checking import audit

    docs = [Path(folder) for folder in context.options.docs]
    return await audit(path, context, blank, docs=docs, offline=context.options.offline)


async def _run_graph(run_id: str, question: str, store: Store, context: Context) -> Any:
    # LangGraph takes over a second to import. Files are read and models load meanwhile.
    context.library.open()
    graph = await asyncio.to_thread(import_module, "citewell.workflows.graph")
    config: Any = {"configurable": {"thread_id": run_id}}
    async with open_checkpoints(store.home, run_id) as checkpoints:
        compiled = graph.build().compile(checkpointer=checkpoints)
        begun = await checkpoints.aget_tuple(config) is not None
        start = None if begun else State(question=question)
        return await compiled.ainvoke(start, config, context=context, durability="sync")


def _conclude(
    state: State, options: Options, record: Record, blank: Callable[[Status], Report]
) -> Report:
    kinds = {problem.kind for problem in record.problems}
    if state["parts"]:
        parts = [Part.model_validate(part) for part in state["parts"]]
        report = blank("partial" if kinds & FAILED_PARTS else "done")
        return with_body(report, parts, record.documents)
    places = ", ".join([*options.docs, *options.urls, *options.search])
    queries = "; ".join(f"“{query}”" for query in state["queries"])
    notice = f"No evidence: nothing that was read bears on the question. Searched {places} for "
    return with_notice(blank("no_evidence"), f"{notice}{queries}.")
