"""Who may read a run besides its owner: other keys, and links. Only a link's hash is stored."""

import secrets
from datetime import UTC, datetime

import sqlalchemy as sa

from citewell.domain.documents import Frozen, sha256
from citewell.domain.errors import NotFoundError, UsageError
from citewell.store.database import Database, insert_if_absent
from citewell.store.keys import MINUTE, OverLimitError, counted_request
from citewell.store.tables import keys, runs, shares

LINK_PREFIX = "cwl_"
MOST_PER_RUN = 100
LINK_REQUESTS = 300  # a minute, for all who use one link


class Share(Frozen):
    id: str
    run: str
    key: str | None  # the reader's id, or None for a link
    name: str | None  # the reader's
    created_at: datetime


class SharedRun(Frozen):
    id: str
    question: str
    by: str | None  # the name of its owner's key
    shared_at: datetime


class Shares:
    def __init__(self, database: Database) -> None:
        self._database = database

    def with_key(self, run_id: str, reader: str) -> Share:
        """To repeat this gives the same share."""
        self._add(run_id, reader=reader)
        return self._read(shares.c.run_id == run_id, shares.c.reader == reader)[0]

    def by_link(self, run_id: str) -> tuple[Share, str]:
        """The share, and its secret, which cannot be had again."""
        secret = LINK_PREFIX + secrets.token_urlsafe(32)
        self._add(run_id, hash=sha256(secret))
        return self._read(shares.c.hash == sha256(secret))[0], secret

    def _add(self, run_id: str, **to: str) -> None:
        row = {"id": secrets.token_hex(6), "run_id": run_id, "created_at": datetime.now(UTC), **to}

        def work(connection: sa.Connection) -> None:
            # The update takes the run's lock, against its deletion and against other sharers.
            locking = runs.update().where(runs.c.id == run_id).values(owner=runs.c.owner)
            if not connection.execute(locking).rowcount:
                raise NotFoundError(f"There is no run {run_id!r}.")
            insert_if_absent(connection, shares, **row)
            count = sa.select(sa.func.count()).where(shares.c.run_id == run_id)
            if (connection.scalar(count) or 0) > MOST_PER_RUN:
                raise UsageError(f"A run may have {MOST_PER_RUN} shares. Revoke some.")

        self._database.run(work)

    def all(self, run_id: str | None = None) -> list[Share]:
        """Oldest first: those of one run, or of every run."""
        return self._read(sa.true() if run_id is None else shares.c.run_id == run_id)

    def _read(self, *where: sa.ColumnElement[bool]) -> list[Share]:
        query = sa.select(shares, keys.c.name).outerjoin(keys).where(*where)
        return [
            Share(id=r.id, run=r.run_id, key=r.reader, name=r.name, created_at=_utc(r.created_at))
            for r in self._database.rows(query.order_by(shares.c.created_at))
        ]

    def revoke(self, run_id: str, share_id: str) -> None:
        named = (shares.c.run_id == run_id) & (shares.c.id == share_id)
        if not self._database.change(shares.delete().where(named)):
            raise NotFoundError(f"Run {run_id} has no share {share_id!r}.")

    def received(self, reader: str, limit: int) -> list[SharedRun]:
        """Newest first."""
        query = (
            sa.select(runs.c.id, runs.c.question, keys.c.name, shares.c.created_at)
            .select_from(shares.join(runs).outerjoin(keys, keys.c.id == runs.c.owner))
            .where(shares.c.reader == reader)
            .order_by(shares.c.created_at.desc())
        )
        return [
            SharedRun(id=r.id, question=r.question, by=r.name, shared_at=_utc(r.created_at))
            for r in self._database.rows(query.limit(limit))
        ]

    def sharer(self, run_id: str, reader: str) -> str | None:
        """The run's owner, if the run is shared with this key."""
        query = sa.select(runs.c.owner).join(shares)
        owner: str | None = self._database.value(
            query.where(runs.c.id == run_id, shares.c.reader == reader)
        )
        return owner

    def open_link(self, secret: str) -> tuple[str, str] | None:
        """The run of a valid link, and its owner. The request is counted against its rate."""
        counting = counted_request(self._database, shares).where(shares.c.hash == sha256(secret))
        counting = counting.returning(shares.c.run_id, shares.c.requests, self._database.clock)
        for run_id, requests, now in self._database.rows(counting):
            if requests > LINK_REQUESTS:
                message = f"A link allows {LINK_REQUESTS} requests a minute."
                raise OverLimitError(message, MINUTE - now % MINUTE)
            for (owner,) in self._database.rows(sa.select(runs.c.owner).where(runs.c.id == run_id)):
                return run_id, owner
        return None


def _utc(time: datetime) -> datetime:
    return time.replace(tzinfo=UTC)
