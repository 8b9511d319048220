"""The blocking researcher. It runs the asynchronous one on a thread, so it works in notebooks."""

import asyncio
import queue
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable
from contextlib import aclosing, suppress
from typing import Any, TypeVar, Unpack

from citewell.domain.documents import Document, Passage
from citewell.domain.events import Event
from citewell.domain.report import Column, Report, Statement
from citewell.researcher.arguments import Asking, Caps
from citewell.researcher.asynchronous import AsyncResearcher
from citewell.researcher.wiring import PathLike
from citewell.sources.filters import Day

T = TypeVar("T")

# How long an interrupted call gets to store its state. A download under way may take longer.
STOPPING_SECONDS = 5


class Researcher:
    __doc__ = AsyncResearcher.__doc__

    def __init__(
        self,
        docs: Iterable[PathLike] | PathLike | None = None,
        *,
        urls: Iterable[str] | None = None,
        search: Iterable[str] | None = None,
        since: Day | None = None,
        until: Day | None = None,
        sites: Iterable[str] | None = None,
        exclude_sites: Iterable[str] | None = None,
        model: str | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> None:
        self._async = AsyncResearcher(
            docs,
            urls=urls,
            search=search,
            since=since,
            until=until,
            sites=sites,
            exclude_sites=exclude_sites,
            model=model,
            on_event=on_event,
        )

    def ask(self, question: str, **how: Unpack[Asking]) -> Report:
        """Research a question. See `Asking` for the keywords."""
        return _wait(lambda: self._async.ask(question, **how))

    def stream(self, question: str, **how: Unpack[Asking]) -> Generator[Event, None, None]:
        """The run as events. The last one holds the report. Closing the stream stops the run."""
        return _drain(self._async.stream(question, **how))

    def resume(
        self,
        run_id: str,
        approved: bool = True,
        feedback: str | None = None,
        *,
        pause: str | None = None,
        **caps: Unpack[Caps],
    ) -> Report:
        """Continue a paused or stopped run. See `AsyncResearcher.resume`."""
        return _wait(lambda: self._async.resume(run_id, approved, feedback, pause=pause, **caps))

    def stream_resume(
        self,
        run_id: str,
        approved: bool = True,
        feedback: str | None = None,
        *,
        pause: str | None = None,
        **caps: Unpack[Caps],
    ) -> Generator[Event, None, None]:
        """`resume`, as events."""
        return _drain(self._async.stream_resume(run_id, approved, feedback, pause=pause, **caps))

    def table(
        self,
        question: str,
        columns: Iterable[str | Column] = (),
        *,
        per_document: bool = False,
        rows: Iterable[str] = (),
        **caps: Unpack[Caps],
    ) -> Report:
        """A table of all that answers a question, or a matrix. See `AsyncResearcher.table`."""
        table = self._async.table
        return _wait(lambda: table(question, columns, per_document=per_document, rows=rows, **caps))

    def extend(
        self,
        run_id: str,
        columns: Iterable[str | Column] = (),
        *,
        rows: Iterable[str] = (),
        **caps: Unpack[Caps],
    ) -> Report:
        """A new run with this one's table, and more columns or rows. It pays only for those."""
        return _wait(lambda: self._async.extend(run_id, columns, rows=rows, **caps))

    def refresh(self, run_id: str, **caps: Unpack[Caps]) -> Report:
        """A new run that brings this one up to date. Its `changes` say what is different."""
        return _wait(lambda: self._async.refresh(run_id, **caps))

    def edit(
        self,
        run_id: str,
        statement_id: str,
        text: str | None = None,
        remove: bool = False,
        accept: str | None = None,
        *,
        revision: int | None = None,
    ) -> Report:
        """Reword, remove or accept a statement. See `AsyncResearcher.edit`."""
        return _wait(
            lambda: self._async.edit(run_id, statement_id, text, remove, accept, revision=revision)
        )

    def undo(self, run_id: str, *, revision: int | None = None) -> Report:
        """The run's next revision, without the last edit that has not been undone."""
        return _wait(lambda: self._async.undo(run_id, revision=revision))

    def check(self, path: PathLike, offline: bool = False) -> Report:
        """Check a report by anyone against the sources it cites. `offline` fetches nothing."""
        return _wait(lambda: self._async.check(path, offline))

    def check_claim(self, claim: str, text: str) -> Statement:
        """Whether `text` supports `claim`. The quotes are spans of `text`, which is source 1."""
        return _wait(lambda: self._async.check_claim(claim, text))

    def search(self, query: str, limit: int = 10) -> list[Passage]:
        """The best passages, best first. Waits until every folder is fully indexed."""
        return _wait(lambda: self._async.search(query, limit))

    def read(self, path_or_url: PathLike) -> Document:
        """The text that citewell would quote from."""
        return _wait(lambda: self._async.read(path_or_url))


def _wait(call: Callable[[], Awaitable[T]]) -> T:
    async def once() -> AsyncGenerator[T, None]:
        yield await call()

    [result] = _drain(once())
    return result


def _drain(source: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Iterate on another thread. Ctrl-C, or closing the iterator, cancels the work there."""
    items: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()

    async def pump() -> None:
        items.put(("task", asyncio.current_task()))
        try:
            async with aclosing(source):
                async for item in source:
                    items.put(("item", item))
        except BaseException as error:  # noqa: BLE001 - raised again on the caller's thread
            items.put(("error", error))
        else:
            items.put(("end", None))

    thread = threading.Thread(target=asyncio.run, args=(pump(),), daemon=True)
    thread.start()

    def take() -> tuple[str, Any]:
        while thread.is_alive() or not items.empty():
            with suppress(queue.Empty):
                return items.get(timeout=1)
        # Whatever the work raises is put in the queue, unless there was no memory to do so.
        raise MemoryError

    task = take()[1]
    finished = False
    try:
        while not finished:
            kind, value = take()
            finished = kind != "item"
            if kind == "item":
                yield value
            elif kind == "error":
                raise value
    finally:
        if not finished:
            with suppress(RuntimeError):  # the work ended meanwhile, and its loop is closed
                task.get_loop().call_soon_threadsafe(task.cancel)
            thread.join(STOPPING_SECONDS)
