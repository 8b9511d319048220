"""The asynchronous researcher, on which the blocking one and the command line are built."""

import asyncio
import getpass
import logging
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from citewell.checking.claims import Claim, Excerpt
from citewell.domain.documents import Document, Passage
from citewell.domain.errors import UnreadableError, UsageError
from citewell.domain.events import Event, ProblemFound
from citewell.domain.options import Filters, Options
from citewell.domain.report import Column, Quote, Report, Statement
from citewell.jobs.driver import Driver
from citewell.llm.names import full_name
from citewell.net.urls import is_web
from citewell.report.citations import numbered
from citewell.researcher.arguments import (
    SOURCE_FIELDS,
    Asking,
    Caps,
    chosen,
    following,
    refreshing,
    tidy,
)
from citewell.researcher.wiring import PathLike, Wiring, load_settings
from citewell.sources.filters import Day, parse_filters
from citewell.sources.library import portable
from citewell.store.record import Listener, Record
from citewell.store.runs import Store

if TYPE_CHECKING:
    from langgraph.graph.state import CompiledStateGraph

    from citewell.jobs.editing.editor import Editor

MAX_TEXT_CHARACTERS = 100_000_000
MAX_SEARCH_LIMIT = 1000

logger = logging.getLogger("citewell")


class AsyncResearcher:
    """Answers questions from folders or files (`docs`), pages (`urls`) and search providers.

    `since`, `until`, `sites` and `exclude_sites` limit what searches find.

    A wrong argument or setting raises `UsageError` before anything is spent. A run that has
    started always ends in a `Report`, whose `status` says how it went.

    `on_event` is told of all progress, possibly from another thread.
    """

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
        self._wiring = Wiring(load_settings())
        self._docs = _listed(docs)
        self._urls = _listed(urls)
        self._search = _listed(search)
        self._filters = parse_filters(since, until, _listed(sites), _listed(exclude_sites))
        self._model = None if model is None else full_name(model)
        self._on_event = on_event
        if self._docs or self._urls or self._search:
            self._sources()

    async def ask(self, question: str, **how: Unpack[Asking]) -> Report:
        """Research a question. See `Asking` for the keywords."""
        return await self._ask(question, how, self._tell)

    def stream(self, question: str, **how: Unpack[Asking]) -> AsyncGenerator[Event, None]:
        """The run as events. The last one holds the report. Closing the stream stops the run."""
        return self._events(lambda listener: self._ask(question, how, listener))

    async def resume(
        self,
        run_id: str,
        approved: bool = True,
        feedback: str | None = None,
        *,
        pause: str | None = None,
        **caps: Unpack[Caps],
    ) -> Report:
        """Continue a run that is paused, or that was stopped, repeating nothing that was paid for.

        At a review, `approved=False` sends `feedback` back to planning. At a clarification,
        `feedback` is the answer. With `pause`, the id of the report's pause, an answer that comes
        too late is refused. The run keeps its models, sources and caps unless given others.

        A `partial` run does what it left out. If a cap on cost or tokens ran out, raise it.
        """
        return await self._resume(run_id, approved, feedback, pause, caps, self._tell)

    def stream_resume(
        self,
        run_id: str,
        approved: bool = True,
        feedback: str | None = None,
        *,
        pause: str | None = None,
        **caps: Unpack[Caps],
    ) -> AsyncGenerator[Event, None]:
        """`resume`, as events."""
        return self._events(
            lambda tell: self._resume(run_id, approved, feedback, pause, caps, tell)
        )

    def graph(self, **how: Unpack[Asking]) -> "CompiledStateGraph[Any, Any, Any, Any]":
        """The workflow, for use in a LangGraph app: `{"question"}` in, `{"report"}` out."""
        from citewell.jobs.embedded import Embedded

        if how.get("follow"):
            raise UsageError("A graph cannot follow a run. Use `ask` for a follow-up.")
        options, wiring = self._options(Options(), how), self._wiring
        return Embedded(options, wiring.settings, wiring.open, self._tell, tidy).compile()

    async def table(
        self,
        question: str,
        columns: Iterable[str | Column] = (),
        *,
        per_document: bool = False,
        rows: Iterable[str] = (),
        **caps: Unpack[Caps],
    ) -> Report:
        """Find all that answers a list question. The report's `table` has rows and coverage.

        With `per_document`, or with `rows` that name subjects, each of those gets a row instead.
        A column is `NAME`, `NAME:TYPE` with text, number, date or boolean as its type, or
        `NAME = FORMULA` over other columns.
        """
        from citewell.jobs.table.requests import tabling

        question, wanted = tidy(question), tabling(columns or (), per_document, rows or ())
        return await self._start(question, self._options(wanted, caps, Caps), self._tell)

    async def extend(
        self,
        run_id: str,
        columns: Iterable[str | Column] = (),
        *,
        rows: Iterable[str] = (),
        **caps: Unpack[Caps],
    ) -> Report:
        """A new run with this one's table, and more columns or rows. It pays only for those."""
        from citewell.jobs.table.requests import extending

        with closing(Store.of(self._wiring.settings)) as store:
            earlier = store.report(store.find(run_id))
            wanted = extending(earlier, store.options(earlier.id), columns or (), rows or ())
            options = self._options(wanted, caps, Caps)
            run_id = store.create(earlier.question, options, store.documents(earlier.id).values())
            return await self._driver(store).advance(run_id, options, self._tell)

    async def refresh(self, run_id: str, **caps: Unpack[Caps]) -> Report:
        """A new run that brings this one up to date. Its `changes` say what is different."""
        with closing(Store.of(self._wiring.settings)) as store:
            earlier = store.report(store.find(run_id))
            inherited = refreshing(earlier, store.options(earlier.id), store.topics(earlier.id))
        return await self._start(earlier.question, self._options(inherited, caps, Caps), self._tell)

    async def edit(
        self,
        run_id: str,
        statement_id: str,
        text: str | None = None,
        remove: bool = False,
        accept: str | None = None,
        *,
        revision: int | None = None,
    ) -> Report:
        """The run's next revision: with a statement reworded, removed, or accepted with a note.

        New words are checked, and so is whatever rests on the statement. The id "title" is the
        report's title. With `revision`, the edit is refused if the run has a later one.
        """
        from citewell.jobs.editing.editor import Request

        with closing(Store.of(self._wiring.settings)) as store:
            run_id, request = store.find(run_id), Request(statement_id, text, remove, accept)
            return await self._editor(store, run_id).edit(run_id, request, revision)

    async def undo(self, run_id: str, *, revision: int | None = None) -> Report:
        """The run's next revision, without the last edit that has not been undone."""
        with closing(Store.of(self._wiring.settings)) as store:
            run_id = store.find(run_id)
            return self._editor(store, run_id).undo(run_id, revision)

    async def check(self, path: PathLike, offline: bool = False) -> Report:
        """Check a report by anyone against the sources it cites. `offline` fetches nothing.

        For an evidence bundle (.zip), what does not hold is a problem of the kind `altered`.
        """
        from citewell.jobs.audit.job import require_report

        file = Path(path).expanduser()
        require_report(file)
        options = Options(
            docs=self._sources().docs if self._docs else [],
            models=self._wiring.models(self._model),
            audit=str(file.absolute()),
            offline=offline,
        )
        return await self._start(f"Check of {file.name}", options, self._tell)

    async def check_claim(self, claim: str, text: str) -> Statement:
        """Whether `text` supports `claim`. The quotes are spans of `text`, which is source 1."""
        checked = Claim(tidy(claim, "claim"))
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"The text is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")
        document = Document(url="", title="", text=text.encode(errors="replace").decode())
        options = Options(models=self._wiring.models(self._model))
        async with self._wiring.open(options, Record(self._tell_or_log)) as context:
            [found] = await context.verifier.verify([(checked, [Excerpt.whole(document)])])
        return Statement(
            id="s1",
            text=claim,
            verdict=found.verdict,
            score=round(found.score, 3),
            reason=found.reason,
            cause=found.cause,
            judge=found.judge,
            kind="calculation" if found.calculation else "fact",
            calculation=numbered(found.calculation, lambda _: 1),
            quotes=[
                Quote(source=1, text=document.text[start:end], start=start, end=end)
                for _, start, end in found.quotes
            ],
        )

    async def search(self, query: str, limit: int = 10) -> list[Passage]:
        """The best passages, best first. Waits until every folder is fully indexed."""
        query = tidy(query, "query")
        if not 1 <= limit <= MAX_SEARCH_LIMIT:
            raise UsageError(f"The limit must be from 1 to {MAX_SEARCH_LIMIT}, not {limit}.")
        record = Record(self._tell_or_log)
        async with self._wiring.open(self._sources(), record) as context:
            return await context.library.search(query, limit)

    async def read(self, path_or_url: PathLike) -> Document:
        """The text that citewell would quote from."""
        name = os.fspath(path_or_url)
        if not is_web(name) and not Path(name).expanduser().is_file():
            raise UsageError(f"{name} is not a file, nor an http or https URL.")
        async with self._wiring.open(Options(), Record(self._tell_or_log)) as context:
            try:
                return await context.library.read(name)
            except UnreadableError as error:
                raise UnreadableError(f"Cannot read {name}: {error}") from None

    async def _ask(self, question: str, how: Asking, listener: Listener) -> Report:
        question = tidy(question)
        if not (follow := how.get("follow")):
            return await self._start(question, self._options(Options(), how), listener)
        with closing(Store.of(self._wiring.settings)) as store:
            earlier = store.report(store.find(follow))
            options = self._options(following(earlier, store.options(earlier.id)), how)
            run_id = store.create(
                question, options, filter(portable, store.documents(earlier.id).values())
            )
            return await self._driver(store).advance(run_id, options, listener)

    async def _resume(
        self,
        run_id: str,
        approved: bool,
        feedback: str | None,
        pause: str | None,
        caps: Caps,
        listener: Listener,
    ) -> Report:
        answer = {
            "approved": approved,
            "feedback": tidy(feedback, "feedback") if feedback else None,
            "pause": pause,
        }
        with closing(Store.of(self._wiring.settings)) as store:
            run_id = store.find(run_id)
            options = self._options(store.options(run_id), caps, Caps)
            return await self._driver(store).advance(run_id, options, listener, answer)

    async def _start(self, question: str, options: Options, listener: Listener) -> Report:
        with closing(Store.of(self._wiring.settings)) as store:
            run_id = store.create(question, options)
            return await self._driver(store).advance(run_id, options, listener)

    def _editor(self, store: Store, run_id: str) -> "Editor":
        from citewell.jobs.editing.editor import Editor

        models = self._wiring.models(self._model) if self._model else store.options(run_id).models
        record = Record(self._tell_or_log)
        return Editor(store, _user(), record, partial(self._wiring.open_judge, models))

    def _driver(self, store: Store) -> Driver:
        return Driver(store, self._wiring.settings, self._wiring.open)

    def _options(self, stored: Options, how: Mapping[str, Any], shape: type = Asking) -> Options:
        """`stored`, with this researcher's sources and model if it has any or `stored` has none."""
        update = chosen(how, shape)
        if self._docs or self._urls or self._search or not stored.models:
            update |= {name: getattr(self._sources(), name) for name in SOURCE_FIELDS}
        elif self._filters != Filters():
            update["filters"] = self._filters
        if self._model or not stored.models:
            update["models"] = self._wiring.models(self._model)
        return self._wiring.checked(stored.model_copy(update=update))

    def _sources(self) -> Options:
        return self._wiring.sources(self._docs, self._urls, self._search, self._filters)

    def _tell(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)

    def _tell_or_log(self, event: Event) -> None:
        """For results that have no place for problems."""
        if self._on_event is None and isinstance(event, ProblemFound):
            logger.warning("%s", event.problem.message)
        self._tell(event)

    async def _events(
        self, work: Callable[[Listener], Awaitable[Report]]
    ) -> AsyncGenerator[Event, None]:
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event | None] = asyncio.Queue()

        def listener(event: Event) -> None:
            self._tell(event)
            loop.call_soon_threadsafe(events.put_nowait, event)

        task = asyncio.ensure_future(work(listener))
        task.add_done_callback(lambda _: loop.call_soon(events.put_nowait, None))
        try:
            while event := await events.get():
                yield event
            await task
        finally:
            task.cancel()
            await asyncio.wait([task])


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container, whose user may have no name
        return "an unnamed user"


def _listed(value: Iterable[PathLike] | PathLike | None) -> list[str]:
    """One string is one item, not a list of letters."""
    items = [value] if isinstance(value, str | os.PathLike) else value or []
    return [os.fspath(item) for item in items]
