"""The watches: which chains of runs are refreshed, when, and how the last refresh went."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from citewell.domain.documents import Frozen
from citewell.domain.errors import ConflictError, NotFoundError
from citewell.domain.report import ENDED
from citewell.store.chains import CHAIN, in_chain
from citewell.store.database import Database, insert_if_absent
from citewell.store.outbox import Outbox
from citewell.store.queue import Queue
from citewell.store.tables import keys, runs, watches

Outcome = Literal[
    "changed", "unchanged", "unreachable", "partial", "failed", "over_limit", "cancelled"
]
# How the ids of the workers that see to watches begin. An MCP server on stdio is not one of them.
SCHEDULER = "s-"
NO_WORKER = (
    "No worker is running, so nothing is refreshed. Keep `citewell worker` or `citewell serve` "
    "running."
)
_AT_WORK = ("queued", "running")


class StoredWatch(Frozen):
    """A row of `tables.watches`, with what the runs of its chain add to it."""

    id: str
    chain: str
    owner: str
    run: str
    every: int
    max_cost: float | None
    max_tokens: int
    next_at: float
    turn: int
    pending: str | None
    baseline: str
    seen_until: datetime
    last_at: float | None
    last_outcome: Outcome | None
    last_problem: str | None
    failures: int
    streaks: dict[str, int]
    announced: dict[str, str]
    question: str
    latest: str | None  # the newest refresh that has ended
    now: float  # on the database's clock, when this was read


class Watches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(
        self, run_id: str, baseline: str, every: int, max_cost: float | None, max_tokens: int
    ) -> None:
        """Watch the run's chain. If it is watched already, only the interval and caps change."""
        terms = {"every": every, "max_cost": max_cost, "max_tokens": max_tokens}

        def work(connection: sa.Connection) -> None:
            found = sa.select(CHAIN, runs.c.owner).where(runs.c.id == run_id)
            if (run := connection.execute(found).first()) is None:
                raise NotFoundError(f"There is no run {run_id!r}.")
            chain, owner = run
            if connection.scalar(sa.select(keys.c.revoked).where(keys.c.id == owner)):
                raise ConflictError(
                    f"Run {run_id} belongs to a revoked key. Refresh it, and watch the new run."
                )
            newest = sa.select(sa.func.max(runs.c.created_at)).where(
                in_chain(chain), runs.c.status.not_in(_AT_WORK)
            )
            row = {"id": secrets.token_hex(8), "chain": chain, "owner": owner, "run": run_id}
            row |= {"baseline": baseline, "seen_until": connection.scalar(newest), **terms}
            row["next_at"] = connection.scalar(sa.select(self._database.clock + every))
            if not insert_if_absent(connection, watches, streaks={}, announced={}, **row):
                changing = watches.update().where(watches.c.chain == chain)
                next_at = watches.c.next_at - watches.c.every + every
                connection.execute(changing.values(next_at=next_at, **terms))

        self._database.run(work)

    def remove(self, watch: StoredWatch) -> None:
        self._database.change(watches.delete().where(watches.c.id == watch.id))

    def of_run(self, run_id: str) -> StoredWatch | None:
        chain = sa.select(CHAIN).where(runs.c.id == run_id).scalar_subquery()
        return next(iter(self._read(watches.c.chain == chain)), None)

    def all(self, owner: str | None = None) -> list[StoredWatch]:
        """The one that is due first comes first."""
        return self._read(sa.true() if owner is None else watches.c.owner == owner)

    def have_worker(self) -> bool:
        return any(worker.startswith(SCHEDULER) for worker in Queue(self._database).alive())

    def due(self) -> list[StoredWatch]:
        return self._read(watches.c.pending.is_(None) & (watches.c.next_at <= self._database.clock))

    def with_results(self) -> list[tuple[StoredWatch, str]]:
        """Each watch that has a refresh to deal with, and that refresh.

        It is the watch's own, which has ended or was deleted, or one that a person has made
        from the same baseline.
        """
        at_work = sa.exists().where(runs.c.id == watches.c.pending, runs.c.status.in_(_AT_WORK))
        by_hand = sa.select(runs.c.id).where(
            runs.c.previous == watches.c.baseline,
            runs.c.chain == watches.c.chain,
            runs.c.status == "done",
            runs.c.created_at > watches.c.seen_until,
        )
        first = by_hand.order_by(runs.c.created_at).limit(1).scalar_subquery()
        result = sa.func.coalesce(watches.c.pending, first)
        query = self._query().add_columns(result.label("result"))
        rows = self._database.rows(query.where(~at_work, result.is_not(None)))
        return [(StoredWatch.model_validate(row, from_attributes=True), row.result) for row in rows]

    def results_in_chain_of(self, run_id: str) -> list[str]:
        """The runs that have a result, newest first."""
        chain = self._database.value(sa.select(CHAIN).where(runs.c.id == run_id))
        ended = sa.select(runs.c.id).where(in_chain(chain or run_id), runs.c.status.in_(ENDED))
        return [id_ for (id_,) in self._database.rows(ended.order_by(runs.c.created_at.desc()))]

    def step(self, watch: StoredWatch, messages: Sequence[str] = (), **changes: object) -> bool:
        """Store changes together with their messages. False if another worker was first."""

        def work(connection: sa.Connection) -> bool:
            own = watches.update().where(watches.c.id == watch.id, watches.c.turn == watch.turn)
            if not connection.execute(own.values(turn=watch.turn + 1, **changes)).rowcount:
                return False
            if begun := changes.get("pending"):
                connection.execute(runs.update().where(runs.c.id == begun).values(scheduled=True))
            for body in messages:
                Outbox(self._database).add(connection, body)
            return True

        return self._database.run(work)

    def _read(self, where: sa.ColumnElement[bool]) -> list[StoredWatch]:
        rows = self._database.rows(self._query().where(where))
        return [StoredWatch.model_validate(row, from_attributes=True) for row in rows]

    def _query(self) -> sa.Select[*tuple[object, ...]]:
        watched = runs.alias()
        refreshes = sa.select(runs.c.id).where(
            runs.c.chain == watches.c.chain, runs.c.status.not_in(_AT_WORK)
        )
        latest = refreshes.order_by(runs.c.created_at.desc()).limit(1).scalar_subquery()
        more = (watched.c.question, latest.label("latest"), self._database.clock.label("now"))
        query = sa.select(watches, *more).join(watched, watched.c.id == watches.c.run)
        return query.order_by(watches.c.next_at)
