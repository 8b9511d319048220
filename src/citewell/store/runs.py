"""The list of runs, each with its options and its report."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from filelock import BaseFileLock, FileLock, Timeout

from citewell.domain.body import Body
from citewell.domain.documents import Document, Frozen, sha256
from citewell.domain.errors import ConflictError, NotFoundError, UsageError
from citewell.domain.options import Options
from citewell.domain.report import ENDED, Report, RunKind, Status
from citewell.settings import Settings
from citewell.store import baselines, groups, log, run_locks, search
from citewell.store.chains import CHAIN, chain_of, mend_watch
from citewell.store.database import Database, insert_if_absent
from citewell.store.keys import Keys
from citewell.store.queue import live_workers
from citewell.store.tables import documents, runs, search_texts, watches

# A claim waits this long, because a look at whether a run is alive holds its lock for a moment.
PROBE_SECONDS = 0.5


class RunSummary(Frozen):
    id: str
    question: str
    status: Status
    kind: RunKind
    created_at: datetime
    previous: str | None  # the run that it refreshes
    watched: bool  # true of every run in a watch's chain
    changed: int | None  # how many real changes a refresh found, once it has a result
    extends: str | None  # the run whose table it adds to
    group: str  # the same for a run and all its refreshes and extensions
    scheduled: bool  # a watch started it


class GroupSummary(RunSummary):
    """The run that stands for its group: the newest, or the newest that matches a search."""

    group_size: int
    last_change: str | None  # the group's newest refresh that found a real change


class Served(NamedTuple):
    """What a run that is made for a worker has besides."""

    owner: str  # a key's id, or nothing on a server without keys
    idempotency: str | None = None
    request: str | None = None  # a hash of what was asked under that idempotency key


def document_row(run_id: str, document: Document) -> dict[str, Any]:
    return {
        "run_id": run_id,
        "url_hash": sha256(document.url),
        "sha256": sha256(document.text),
        "details": document.model_dump(mode="json", exclude={"text"}),
        "text": document.text,
    }


def _listed_for(owner: str | None) -> sa.ColumnElement[bool]:
    """The runs in a key's History. None is the operator, who sees them all."""
    return sa.true() if owner is None else runs.c.owner == owner


class Store:
    def __init__(self, home: Path, url: str | None = None) -> None:
        self.home = home
        self.database = Database(home, url)
        self.keys = Keys(self.database)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.home, settings.database_url)

    def close(self) -> None:
        self.database.engine.dispose()

    def create(
        self,
        question: str,
        options: Options,
        having: Iterable[Document] = (),
        served: Served | None = None,
    ) -> str:
        """A new run that starts with these documents, or the run with the same idempotency key."""
        self.database.reserve.require()
        run_id = secrets.token_hex(6)
        row = {"id": run_id, "question": question, "options": options.model_dump(mode="json")}
        more = {"leg": 1, **served._asdict()} if served else {}
        rows = [document_row(run_id, document) for document in having]
        searched = search.searched(question)

        def add(connection: sa.Connection) -> None:
            owner, previous = served.owner if served else "", options.refreshes
            chain = chain_of(connection, previous, owner) if previous else None
            new = {"created_at": datetime.now(UTC), "previous": previous, "chain": chain}
            new["extends"] = options.extends
            if insert_if_absent(connection, runs, status="queued", **new, **row, **more):
                self.keys.admit(connection, owner)
                if earlier := previous or options.extends:
                    groups.join(connection, run_id, earlier, owner)
                connection.execute(search_texts.insert(), {"run_id": run_id, **searched})
                for each in rows:
                    insert_if_absent(connection, documents, **each)

        self.database.run(add)
        if served and served.idempotency:
            same = runs.c.idempotency == served.idempotency
            [(run_id, request)] = self.database.rows(
                sa.select(runs.c.id, runs.c.request).where(same)
            )
            if request != served.request:
                raise ConflictError("This Idempotency-Key was used for another request.")
        return run_id

    def find(self, prefix: str) -> str:
        """The id of the one run that starts with `prefix`."""
        matching = runs.c.id.startswith(prefix.strip().lower(), autoescape=True)
        found = self.database.rows(sa.select(runs.c.id).where(matching))
        if not found or not prefix.strip():
            raise NotFoundError(f"There is no run {prefix!r}. `citewell runs` lists them.")
        if len(found) > 1:
            raise UsageError(f"{len(found)} runs start with {prefix!r}. Give more of the id.")
        return str(found[0].id)

    def summaries(
        self,
        owner: str | None = None,
        having: str = "",
        limit: int | None = None,
        after: str | None = None,
        group: str = "",
    ) -> list[RunSummary]:
        """Newest first: those with the words of `having` that come `after` a given run."""
        where = [_listed_for(owner), search.matching(self.database, having)]
        if group:
            where.append(groups.in_group(self.database, group, _listed_for(owner)))
        if after:
            self.summary(after, owner)  # or else a deleted run would pass for the end of the list
            anchor = runs.alias()
            made = sa.select(anchor.c.created_at).where(anchor.c.id == after).scalar_subquery()
            where.append(
                sa.tuple_(runs.c.created_at, runs.c.id) < sa.tuple_(made, sa.literal(after))
            )
        return self._summaries(*where, limit=limit)

    def grouped(
        self, owner: str | None, having: str, limit: int, after: str = ""
    ) -> tuple[list[GroupSummary], str | None]:
        """A page with one run for each group, and the `after` of the next page if there is one."""
        matching = search.matching(self.database, having)
        found = groups.listed(self.database, _listed_for(owner), matching, limit + 1, after)
        shown = {group.newest: group for group in found[:limit]}
        heads = {run.id: run for run in self._summaries(runs.c.id.in_(shown))}
        page = [
            GroupSummary(**dict(heads[run_id]), group_size=each.size, last_change=each.last_change)
            for run_id, each in shown.items()
            if run_id in heads  # unless it has just been deleted
        ]
        return page, found[limit - 1].place if len(found) > limit else None

    def summary(self, run_id: str, owner: str | None = None) -> RunSummary:
        own = sa.true() if owner is None else runs.c.owner == owner
        for found in self._summaries(runs.c.id == run_id, own):
            return found
        raise NotFoundError(f"There is no run {run_id!r}.")

    def _summaries(
        self, *where: sa.ColumnElement[bool], limit: int | None = None
    ) -> list[RunSummary]:
        query = sa.select(runs.c.id, runs.c.question, runs.c.status, runs.c.created_at)
        watched = sa.exists().where(watches.c.chain == CHAIN).label("watched")
        query = (
            query.add_columns(runs.c.options, runs.c.previous, runs.c.changed, watched)
            .add_columns(runs.c.extends, runs.c.scheduled, groups.GROUP.label("group"))
            .where(*where)
            .order_by(runs.c.created_at.desc(), runs.c.id.desc())
        )
        return [
            RunSummary(
                id=row.id,
                question=row.question,
                status=row.status,
                kind=Options.model_validate(row.options).kind,
                created_at=row.created_at.replace(tzinfo=UTC),
                previous=row.previous,
                watched=row.watched,
                changed=row.changed if row.status in ENDED else None,
                extends=row.extends,
                group=row.group,
                scheduled=row.scheduled,
            )
            for row in self.database.rows(query.limit(limit))
        ]

    def topics(self, run_id: str) -> list[str]:
        """The run's sub-questions, as they were last worded."""
        found = log.of_kind(self.database, run_id, "topic")
        return list({topic["number"]: topic["question"] for topic in found}.values())

    def options(self, run_id: str) -> Options:
        return Options.model_validate(self._row(run_id, runs.c.options).options)

    def report(self, run_id: str) -> Report:
        """The run's report, which is empty while it has none."""
        text = sa.cast(runs.c.report, sa.Text).label("report")  # pydantic is the quicker parser
        row = self._row(run_id, runs.c.question, runs.c.status, text)
        if row.report is None:
            kind = self.options(run_id).kind
            return Report(id=run_id, question=row.question, status=row.status, kind=kind)
        return Report.model_validate_json(row.report)

    def draft(self, run_id: str) -> Body | None:
        draft = self._row(run_id, runs.c.draft).draft
        return Body.model_validate(draft) if isinstance(draft, dict) else None  # format 1: a list

    def documents(self, run_id: str, urls: Iterable[str] | None = None) -> dict[str, Document]:
        """All that the run has kept, or those at `urls`, by URL."""
        query = documents.select().where(documents.c.run_id == run_id)
        if urls is not None:
            query = query.where(documents.c.url_hash.in_([sha256(url) for url in urls]))
        rows = self.database.rows(query.order_by(documents.c.url_hash))
        return {row.details["url"]: Document(text=row.text, **row.details) for row in rows}

    def source_text(self, run_id: str, number: int, report: Report | None = None) -> str:
        """The number is that in `report`, or else in the run's latest."""
        sources = (report or self.report(run_id)).sources
        if not 1 <= number <= len(sources):
            valid = f"its sources are 1 to {len(sources)}" if sources else "it cites none"
            raise NotFoundError(f"Run {run_id} has no source {number}: {valid}.")
        if sources[number - 1].read == "none":
            raise NotFoundError(f"Source {number} of run {run_id} was not read, so it has no text.")
        query = sa.select(documents.c.text).where(
            documents.c.run_id == run_id, documents.c.url_hash == sha256(sources[number - 1].url)
        )
        return self.database.value(query) or ""

    def delete(self, run_id: str) -> None:
        def remove(connection: sa.Connection) -> None:
            baselines.hand_down(connection, run_id)
            if chain := connection.scalar(
                runs.delete().where(runs.c.id == run_id).returning(CHAIN)
            ):
                mend_watch(connection, chain)

        with self.claim(run_id):
            self.database.run(remove)

    @contextmanager
    def claim(self, run_id: str) -> Iterator[int]:
        """Work on a run alone, outside a worker. Gives the fence for writing to it.

        The system frees the claim if the process dies.
        """
        busy = ConflictError(f"Run {run_id} is still working. Wait for it, or stop it.")
        lock = self._lock(run_id)
        try:
            lock.acquire(timeout=PROBE_SECONDS)
        except Timeout:
            raise busy from None
        try:
            free = runs.c.worker.is_(None) | runs.c.worker.not_in(live_workers(self.database))
            taking = runs.update().where(runs.c.id == run_id, free)
            taking = taking.values(fence=runs.c.fence + 1, worker=None).returning(runs.c.fence)
            if (fence := self.database.value(taking)) is None:
                raise busy
            if self.database.shared:
                self._mark(run_id, fence).touch()
            yield fence
            self._mark(run_id, fence).unlink(missing_ok=True)
        finally:
            run_locks.release(lock)

    def killed(self, run_id: str | None = None) -> list[tuple[str, int]]:
        """The id and fence of each run that a process of this machine claimed, and died with."""
        open_ = (runs.c.status == "running") | ((runs.c.status == "queued") & (runs.c.leg == 0))
        query = sa.select(runs.c.id, runs.c.fence)
        query = query.where(open_, runs.c.worker.is_(None), runs.c.fence > 0)
        return [
            (each, fence)
            for each, fence in self.database.rows(
                query.where(runs.c.id == run_id) if run_id else query
            )
            if (not self.database.shared or self._mark(each, fence).exists()) and self._free(each)
        ]

    def orphaned(self) -> set[str]:
        """The served runs whose worker has died, and that no other has taken over yet."""
        dead = runs.c.worker.is_not(None) & runs.c.worker.not_in(live_workers(self.database))
        query = sa.select(runs.c.id).where(runs.c.status == "running", dead)
        return {run_id for (run_id,) in self.database.rows(query)}

    def _lock(self, run_id: str) -> BaseFileLock:
        return FileLock(self.home / "locks" / run_id, thread_local=False)

    def _mark(self, run_id: str, fence: int) -> Path:
        """Shows that the claim was made here: a free lock says nothing of other machines."""
        return self.home / "locks" / f"{run_id}.{fence}"

    def _free(self, run_id: str) -> bool:
        lock = self._lock(run_id)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        run_locks.release(lock)
        return True

    def _row(self, run_id: str, *columns: sa.ColumnElement[Any]) -> Any:
        for row in self.database.rows(sa.select(*columns).where(runs.c.id == run_id)):
            return row
        raise NotFoundError(f"There is no run {run_id!r}.")
