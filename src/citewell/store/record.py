"""What one piece of work has read, paid for and reported so far."""

import asyncio
import json
import secrets
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from datetime import date
from functools import partial
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from citewell.domain.body import Body
from citewell.domain.documents import Document, sha256
from citewell.domain.errors import CitewellError, ServiceError
from citewell.domain.events import (
    Event,
    Finished,
    OnProgress,
    ProblemFound,
    Progress,
    Retrying,
    Spent,
    Started,
)
from citewell.domain.options import Options
from citewell.domain.report import Problem, Usage
from citewell.store import baselines, log, search, tables
from citewell.store.database import insert_if_absent
from citewell.store.leases import Leases
from citewell.store.runs import Store, document_row
from citewell.store.tables import runs

Listener = Callable[[Event], None]

_NOTED: ContextVar[list[Problem] | None] = ContextVar("noted", default=None)


class SupersededError(CitewellError):
    """This process no longer has the run."""


def _key(request: object) -> str:
    return sha256(json.dumps(request, sort_keys=True, default=to_jsonable_python))


class Record:
    """Kept in memory alone, for work that is not a run. Events may come from any thread."""

    def __init__(self, listener: Listener) -> None:
        self.problems: list[Problem] = []
        self.usage = Usage()
        self.known_cost = 0.0  # of the calls whose price is known
        self.search_retries = 0  # how often the providers that failed were given another chance
        self.leases: Leases | None = None
        self._listener = listener
        self._documents: dict[str, Document] = {}
        self._results: dict[str, Any] = {}
        self._calls: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._emitting = threading.RLock()
        self.finished = False

    def emit(self, event: Event) -> None:
        with self._emitting:
            # A thread that downloads or ranks cannot be stopped, and may outlive the run.
            if not self.finished:
                self.finished = isinstance(event, Finished)
                self._save_event(event)
                self._listener(event)

    def say(self, node: str, message: str) -> None:
        self.emit(Progress(node=node, message=message))

    def progress(self, node: str) -> OnProgress:
        """A callback for long work that emits at most one event for each 2% of it."""
        steps: dict[str, int] = {}

        def report(message: str, done: int, total: int) -> None:
            step = 50 * done // max(total, 1)
            if steps.get(message) != step:
                steps[message] = step
                self.emit(Progress(node=node, message=message, done=done, total=total))

        return report

    def note(self, *problems: Problem) -> None:
        with self._emitting:
            if (noted := _NOTED.get()) is not None:
                noted += [problem for problem in problems if problem not in noted]
            for problem in problems:
                if problem not in self.problems:
                    self.problems.append(problem)
                    self.emit(ProblemFound(problem=problem))

    @contextmanager
    def noting(self) -> Iterator[list[Problem]]:
        """The problems that this task meets meanwhile, even those that another has noted first."""
        noted: list[Problem] = []
        token = _NOTED.set(noted)
        try:
            yield noted
        finally:
            _NOTED.reset(token)

    def withdraw(self, problems: Iterable[Problem]) -> None:
        """Drop the problems of work that is about to be done again."""
        with self._emitting:
            if dropped := list(problems):
                self.emit(Retrying(problems=dropped))
                self._withdrawn(dropped)

    def _withdrawn(self, dropped: list[Problem]) -> None:
        self.problems = [problem for problem in self.problems if problem not in dropped]
        self.search_retries += any(problem.kind == "search_failed" for problem in dropped)

    async def once(self, request: object, call: Callable[[], Awaitable[tuple[Any, Usage]]]) -> Any:
        """The result of `call`, which is made at most once for each `request`.

        Both are JSON values. The result is journalled, with what it cost, before anyone uses it.
        """
        key = _key(request)
        async with self._calls[key]:
            if key not in self._results:
                self._journal(key, *await call())
        return self._results[key]

    def recall(self, request: object) -> Any:
        """What the journal holds for `request`, or None."""
        return self._results.get(_key(request))

    def remember(self, request: object, result: Any) -> Any:
        """Journal something that cost nothing. The first result stays, and is returned."""
        if (key := _key(request)) not in self._results:
            self._journal(key, result, Usage())
        return self._results[key]

    def spend(self, usage: Usage) -> None:
        """Count an attempt that gave no result, such as a reply that broke off."""
        self._journal(_key(["attempt", secrets.token_hex()]), "lost", usage)

    def today(self) -> date:
        """The day on which the work began, so that a resumed run sends the same prompts."""
        return date.fromisoformat(self.remember(["today"], date.today().isoformat()))

    def _journal(self, key: str, result: Any, usage: Usage) -> None:
        self._save_result(key, result, usage)
        self._results[key] = result
        if usage != Usage():
            self._count(usage)
            self.emit(Spent(usage=self.usage))

    @asynccontextmanager
    async def paying(self) -> AsyncIterator[str | None]:
        """Around a call to a language model. Gives the reason if it must not be made."""
        yield None

    def admit_search(self) -> None:
        """Before a search. Raises `ServiceError` if it must not be made."""

    def _count(self, usage: Usage) -> None:
        self.usage += usage
        self.known_cost += usage.cost_usd or 0

    def retry_reading(self) -> None:
        """After an outage, let the searches and pages that came to nothing be tried again."""
        passing = ("search_failed", "throttled", "unreadable")
        self.withdraw(problem for problem in self.problems if problem.kind in passing)
        self._forget([key for key, result in self._results.items() if result is None])

    def replace(self, request: object, result: Any) -> None:
        """Like `remember`, but the last result stays."""
        self._forget([_key(request)])
        self.remember(request, result)

    def _forget(self, keys: list[str]) -> None:
        self._drop_results(keys)
        self._results = {key: self._results[key] for key in self._results.keys() - keys}

    def keep(self, document: Document) -> Document:
        """Hold on to a document. The first text kept for a URL stays, so its spans stay true."""
        if document.url not in self._documents:
            self._save_document(document)
            self._documents[document.url] = document
        return self._documents[document.url]

    @property
    def documents(self) -> dict[str, Document]:
        """By URL."""
        return self._documents

    def preview(self, draft: Body) -> None:
        """Nothing outlives this record."""

    def _save_event(self, event: Event) -> None:
        """Nothing outlives this record."""

    def _save_result(self, key: str, result: Any, usage: Usage) -> None:
        """Nothing outlives this record."""

    def _drop_results(self, keys: list[str]) -> None:
        """Nothing outlives this record."""

    def _save_document(self, document: Document) -> None:
        """Nothing outlives this record."""


class RunRecord(Record):
    """Written through to the store, and read back from it when a run is opened again.

    Once the run's fence is no longer `fence`, every write raises `SupersededError`.
    """

    def __init__(self, store: Store, run_id: str, listener: Listener, fence: int = 0) -> None:
        super().__init__(listener)
        self.run_id = run_id
        self._database = store.database.patient()
        self.leases: Leases = Leases(self._database, run_id)
        self.calling = 0  # language models
        self._store = store
        self._fence = fence
        self._holding = False
        self._documents = store.documents(run_id)
        self._owner = store.database.value(sa.select(runs.c.owner).where(runs.c.id == run_id))
        self._events = store.database.run(lambda connection: log.last(connection, run_id))
        for row in self.rows(tables.journal):
            self._results[row.request_hash] = row.result
            self._count(Usage.model_validate(row.usage))
        for data in log.of_kind(store.database, run_id, "problem", "retrying"):
            if data["kind"] == "problem":
                self.problems.append(ProblemFound.model_validate(data).problem)
            else:
                self._withdrawn(Retrying.model_validate(data).problems)

    def rows(self, table: sa.Table) -> list[Any]:
        return self._database.rows(table.select().where(table.c.run_id == self.run_id))

    def write(self, work: Callable[[sa.Connection], object], **changes: object) -> None:
        """`work`, and `changes` to the run's row, in a transaction that checks the fence."""
        own = runs.update().where(runs.c.id == self.run_id, runs.c.fence == self._fence)

        def fenced(connection: sa.Connection) -> None:
            if not connection.execute(own.values(fence=self._fence, **changes)).rowcount:
                self.hold()
                raise SupersededError(f"Run {self.run_id} was cancelled or taken over elsewhere.")
            work(connection)

        self._database.run(fenced)

    def start(self, options: Options) -> None:
        stored = options.model_dump(mode="json")
        self.write(lambda _: None, status="running", report=None, draft=None, options=stored)
        self.emit(Started(run_id=self.run_id))

    def preview(self, draft: Body) -> None:
        self.write(lambda _: None, draft=draft.model_dump(mode="json"))

    def hold(self) -> None:
        """Begin no further call to a model, because someone else is to go on with the run."""
        self._holding, self.leases.freeing = True, False

    @asynccontextmanager
    async def paying(self) -> AsyncIterator[str | None]:
        if self._holding:
            await asyncio.Event().wait()
        store, owner = self._store, self._owner
        self._database.reserve.require()
        overspent = partial(store.keys.overspent, owner=owner, searching=False)
        refusal = owner and self._database.run(overspent)
        self.calling += 1
        try:
            yield str(refusal) if refusal else None
        finally:
            self.calling -= 1

    def admit_search(self) -> None:
        keys, owner = self._store.keys, self._owner
        if refusal := owner and self._database.run(lambda c: keys.overspent(c, owner)):
            raise ServiceError(str(refusal))

    def _save_event(self, event: Event) -> None:
        changes: dict[str, object] = {}
        ended = False
        if isinstance(event, Finished):
            # A partial run keeps its checkpoint, to go on from.
            report, ended = event.report, event.report.status in ("done", "no_evidence")
            changes = {"status": report.status, "report": report.model_dump(mode="json")}
            changes |= {"worker": None, "draft": None}
            if report.kind == "refresh":
                changes["changed"] = sum(change.real for change in report.changes)

        def save(connection: sa.Connection) -> None:
            log.append(connection, self.run_id, event, self._events + 1)
            if isinstance(event, Finished):
                search.index(connection, event.report)
            if ended:
                baselines.release(connection, self.run_id)
                own = tables.checkpoints.c.run_id == self.run_id
                connection.execute(tables.checkpoints.delete().where(own))

        self.write(save, **changes)
        self._events += 1

    def _save_result(self, key: str, result: Any, usage: Usage) -> None:
        row = {"request_hash": key, "result": result, "usage": usage.model_dump()}

        def save(connection: sa.Connection) -> None:
            new = insert_if_absent(connection, tables.journal, run_id=self.run_id, **row)
            if new and self._owner and (usage.model_calls or usage.searches):
                self._store.keys.charge(connection, self._owner, usage)

        self.write(save, strikes=0)

    def _drop_results(self, keys: list[str]) -> None:
        journal = tables.journal
        wanted = (journal.c.run_id == self.run_id) & journal.c.request_hash.in_(keys)
        self.write(lambda connection: connection.execute(journal.delete().where(wanted)))

    def _save_document(self, document: Document) -> None:
        self._database.reserve.require()  # the reserve is for replies, and a text can be read again
        row = document_row(self.run_id, document)
        self.write(lambda connection: insert_if_absent(connection, tables.documents, **row))
