"""What one piece of work has read, paid for and reported so far."""

import asyncio
import json
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

import sqlalchemy as sa

from citewell.domain.documents import Document, sha256
from citewell.domain.drafts import Part
from citewell.domain.events import Event, Finished, OnProgress, ProblemFound, Progress, Spent
from citewell.domain.report import Problem, Usage
from citewell.store import tables
from citewell.store.leases import Leases
from citewell.store.runs import Store

Listener = Callable[[Event], None]


class Record:
    """Kept in memory alone, for work that is not a run. Events may come from any thread."""

    def __init__(self, listener: Listener) -> None:
        self.problems: list[Problem] = []
        self.usage = Usage()
        self.known_cost = 0.0  # of the calls whose price is known
        self.draft: list[Part] = []  # of the report, once there is one
        self.leases: Leases | None = None
        self._listener = listener
        self._documents: dict[str, Document] = {}
        self._results: dict[str, Any] = {}
        self._calls: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._emitting = threading.RLock()
        self._finished = False

    def emit(self, event: Event) -> None:
        with self._emitting:
            # A thread that downloads or ranks cannot be stopped, and may outlive the run.
            if not self._finished:
                self._finished = isinstance(event, Finished)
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
            for problem in problems:
                if problem not in self.problems:
                    self.problems.append(problem)
                    self.emit(ProblemFound(problem=problem))

    async def once(self, request: object, call: Callable[[], Awaitable[tuple[Any, Usage]]]) -> Any:
        """The result of `call`, which is made at most once for each `request`.

        Both are JSON values. The result is journalled, with what it cost, before anyone uses it.
        """
        key = sha256(json.dumps(request, sort_keys=True))
        async with self._calls[key]:
            if key not in self._results:
                result, usage = await call()
                self._save_result(key, result, usage)
                self._results[key] = result
                if usage != Usage():
                    self._count(usage)
                    self.emit(Spent(usage=self.usage))
        return self._results[key]

    def _count(self, usage: Usage) -> None:
        self.usage += usage
        self.known_cost += usage.cost_usd or 0

    def forgive(self, *kinds: str) -> list[str]:
        """Let what came to nothing be tried again. Returns the messages of the dropped problems."""
        dropped = [problem for problem in self.problems if problem.kind in kinds]
        self.problems = [problem for problem in self.problems if problem not in dropped]
        empty = [key for key, result in self._results.items() if result is None]
        self._drop_results(empty)
        self._results = {key: self._results[key] for key in self._results.keys() - empty}
        return [problem.message for problem in dropped]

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

    def _save_event(self, event: Event) -> None:
        """Nothing outlives this record."""

    def _save_result(self, key: str, result: Any, usage: Usage) -> None:
        """Nothing outlives this record."""

    def _drop_results(self, keys: list[str]) -> None:
        """Nothing outlives this record."""

    def _save_document(self, document: Document) -> None:
        """Nothing outlives this record."""


class RunRecord(Record):
    """Written through to the store, and read back from it when a run is opened again."""

    def __init__(self, store: Store, run_id: str, listener: Listener) -> None:
        super().__init__(listener)
        self.run_id = run_id
        self.leases = Leases(store.engine, run_id)
        self._engine = store.engine
        for row in self._rows(tables.journal):
            self._results[row.request_hash] = row.result
            self._count(Usage.model_validate(row.usage))
        for row in self._rows(tables.documents):
            document = Document(text=row.text, **row.details)
            self._documents[document.url] = document
        for row in self._rows(tables.events, tables.events.c.kind == "problem"):
            self.problems.append(ProblemFound.model_validate(row.data).problem)

    def _rows(self, table: sa.Table, *where: sa.ColumnElement[bool]) -> list[Any]:
        query = table.select().where(table.c.run_id == self.run_id, *where)
        with self._engine.connect() as connection:
            return list(connection.execute(query.order_by(*table.primary_key)))

    def _insert(self, table: sa.Table, **values: object) -> None:
        with self._engine.begin() as connection:
            connection.execute(table.insert().values(run_id=self.run_id, **values))

    def _save_event(self, event: Event) -> None:
        events = tables.events
        following = sa.select(sa.func.coalesce(sa.func.max(events.c.number), 0) + 1)
        number = following.where(events.c.run_id == self.run_id).scalar_subquery()
        self._insert(events, number=number, kind=event.kind, data=event.model_dump(mode="json"))

    def _save_result(self, key: str, result: Any, usage: Usage) -> None:
        self._insert(tables.journal, request_hash=key, result=result, usage=usage.model_dump())

    def _drop_results(self, keys: list[str]) -> None:
        journal = tables.journal
        wanted = (journal.c.run_id == self.run_id) & journal.c.request_hash.in_(keys)
        with self._engine.begin() as connection:
            connection.execute(journal.delete().where(wanted))

    def _save_document(self, document: Document) -> None:
        self._insert(
            tables.documents,
            url_hash=sha256(document.url),
            sha256=sha256(document.text),
            details=document.model_dump(mode="json", exclude={"text"}),
            text=document.text,
        )
