"""API keys and their limits. Only a key's hash is stored.

A person who signs in has a key too, whose secret nobody knows. It holds their history and limits.
"""

import math
import secrets
from datetime import UTC, datetime

import sqlalchemy as sa
from pydantic import Field

from citewell.domain.documents import Frozen, sha256
from citewell.domain.errors import CitewellError, NotFoundError, UsageError
from citewell.domain.report import Usage
from citewell.store.database import Database, insert_if_absent
from citewell.store.tables import keys, runs, sessions, shares, watches

MINUTE, DAY = 60, 86_400
BUSY_RETRY_SECONDS = 10
_UNITS = {"cost": "US dollars", "tokens": "tokens", "searches": "searches"}


class Limits(Frozen):
    requests: int = Field(600, ge=1)  # a minute
    runs: int = Field(10, ge=0)  # queued or running at once
    cost: float | None = Field(None, ge=0, allow_inf_nan=False)  # US dollars a day
    tokens: int | None = Field(None, ge=0)  # a day
    searches: int | None = Field(None, ge=0)  # a day
    # Providers do not say what a search costs, so each counts as this many US dollars.
    search_cost: float = Field(0.005, ge=0, allow_inf_nan=False)


class Spent(Frozen):
    cost: float
    tokens: int
    searches: int


class Key(Frozen):
    id: str
    name: str
    created_at: datetime
    revoked: bool
    limits: Limits
    person: bool  # who signs in through OpenID Connect
    today: Spent


class OverLimitError(CitewellError):
    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.retry_after = max(math.ceil(seconds), 1)


class Keys:
    """Minutes and days are those of the database's clock, in UTC."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, limits: Limits) -> tuple[str, str]:
        """Its id, and the key itself, which cannot be had again."""
        key_id = secrets.token_hex(4)
        secret = _secret(key_id)
        self._database.change(keys.insert().values(**_row(key_id, secret, name, limits)))
        return key_id, secret

    def of_person(self, issuer: str, subject: str, name: str, limits: Limits) -> Key:
        """It is made, with these limits, at the first call. Its name follows the provider's."""
        key_id, person = secrets.token_hex(4), sha256(f"{issuer} {subject}")
        row = _row(key_id, _secret(key_id), name, limits)

        def work(connection: sa.Connection) -> None:
            if not insert_if_absent(connection, keys, person=person, **row):
                connection.execute(keys.update().where(keys.c.person == person).values(name=name))

        self._database.run(work)
        return self._read(keys.c.person == person)[0]

    def all(self) -> list[Key]:
        return self._read(sa.true())

    def get(self, key_id: str) -> Key:
        for key in self._read(keys.c.id == key_id):
            return key
        raise _missing(key_id)

    def named(self, name: str) -> Key:
        """The one valid key that has this id or name."""
        valid, same_name = ~keys.c.revoked, sa.func.lower(keys.c.name) == sa.func.lower(name)
        found = self._read(valid & (keys.c.id == name)) or self._read(valid & same_name)
        if not found:
            raise UsageError(
                f"No key has the name or id {name!r}. A person has one after their first sign-in."
            )
        if len(found) > 1:
            raise UsageError(f"{len(found)} keys have the name {name!r}. Give the id of one.")
        return found[0]

    def _read(self, where: sa.ColumnElement[bool]) -> list[Key]:
        today = (self._today(name).label(f"today_{name}") for name in _UNITS)
        query = sa.select(keys, *today).where(where).order_by(keys.c.created_at)
        return [
            Key(
                id=row.id,
                name=row.name,
                created_at=row.created_at.replace(tzinfo=UTC),
                revoked=row.revoked,
                limits=row.limits,
                person=row.person is not None,
                today=Spent(**{name: getattr(row, f"today_{name}") for name in _UNITS}),
            )
            for row in self._database.rows(query)
        ]

    def limit(self, key_id: str, limits: Limits) -> None:
        changing = keys.update().where(keys.c.id == key_id).values(limits=limits.model_dump())
        if not self._database.change(changing):
            raise _missing(key_id)

    def replace(self, key_id: str) -> str:
        """A new secret for a key, even a revoked one. Its id stays, with all that it owns."""
        secret = _secret(key_id)
        self._end_sessions(key_id, {"hash": sha256(secret), "revoked": False})
        return secret

    def revoke(self, key_id: str) -> None:
        """Its watches and links end with it, because nobody could stop them any more."""
        own = shares.c.run_id.in_(sa.select(runs.c.id).where(runs.c.owner == key_id))
        self._end_sessions(
            key_id,
            {"revoked": True},
            watches.delete().where(watches.c.owner == key_id),
            shares.delete().where(own, shares.c.hash.is_not(None)),
        )

    def _end_sessions(self, key_id: str, changes: dict[str, object], *more: sa.Delete) -> None:
        """In one transaction with the key's `changes`, and with `more`."""

        def work(connection: sa.Connection) -> None:
            changing = keys.update().where(keys.c.id == key_id).values(changes)
            if not connection.execute(changing).rowcount:
                raise _missing(key_id)
            for deleting in (sessions.delete().where(sessions.c.key_id == key_id), *more):
                connection.execute(deleting)

        self._database.run(work)

    def in_use(self) -> bool:
        """Revoked keys count, so that to revoke the last one does not open the server."""
        return self._database.value(sa.select(keys.c.id).limit(1)) is not None

    def identify(self, secret: str) -> str | None:
        """The id of a valid key. The request is counted against its rate."""
        return self._count(keys.c.hash == sha256(secret))

    def count_request(self, key_id: str) -> str | None:
        """Like `identify`, for a caller who is known by a session."""
        return self._count(keys.c.id == key_id)

    def _count(self, which: sa.ColumnElement[bool]) -> str | None:
        valid = counted_request(self._database, keys).where(which, ~keys.c.revoked)
        counted = valid.returning(keys.c.id, keys.c.requests, keys.c.limits, self._database.clock)
        for key_id, requests, limits, now in self._database.rows(counted):
            if requests > limits["requests"]:
                message = f"This key may make {limits['requests']} requests a minute."
                raise OverLimitError(message, MINUTE - now % MINUTE)
            return str(key_id)
        return None

    def admit(self, connection: sa.Connection, owner: str) -> None:
        """Raise if the run that this transaction has queued is one too many for its key."""
        # The update takes the row's lock, so that two requests cannot both get the last place.
        locking = keys.update().where(keys.c.id == owner).values(revoked=keys.c.revoked)
        if (limits := connection.scalar(locking.returning(keys.c.limits))) is None:
            return
        active = (runs.c.owner == owner) & runs.c.status.in_(("queued", "running"))
        if (connection.scalar(sa.select(sa.func.count()).where(active)) or 0) > limits["runs"]:
            message = f"This key may have {limits['runs']} runs under way at once."
            raise OverLimitError(message, BUSY_RETRY_SECONDS)
        if error := self.overspent(connection, owner):
            raise error

    def overspent(
        self, connection: sa.Connection, owner: str, searching: bool = True
    ) -> OverLimitError | None:
        """Work that is not `searching` may go on when only the searches are used up."""
        names = [name for name in _UNITS if searching or name != "searches"]
        query = sa.select(keys.c.limits, self._database.clock, *map(self._today, names))
        for limits, now, *spent in connection.execute(query.where(keys.c.id == owner)):
            for name, used in zip(names, spent, strict=True):
                if limits.get(name) is not None and used >= limits[name]:
                    message = f"This key has spent its {limits[name]:,} {_UNITS[name]} for today."
                    return OverLimitError(message, DAY - now % DAY)
        return None

    def charge(self, connection: sa.Connection, owner: str, usage: Usage) -> None:
        own = keys.c.id == owner
        if (limits := connection.scalar(sa.select(keys.c.limits).where(own))) is None:
            return
        more = {
            "cost": (usage.cost_usd or 0.0) + usage.searches * Limits(**limits).search_cost,
            "tokens": usage.input_tokens + usage.output_tokens,
            "searches": usage.searches,
        }
        totals = {name: self._today(name) + amount for name, amount in more.items()}
        day = _period(self._database, DAY)
        connection.execute(keys.update().where(own).values(day=day, **totals))

    def _today(self, name: str) -> sa.ColumnElement[float]:
        return sa.case((keys.c.day == _period(self._database, DAY), keys.c[name]), else_=0)


def counted_request(database: Database, table: sa.Table) -> sa.Update:
    """Adds one to the `requests` of this `minute`."""
    minute = _period(database, MINUTE)
    count = sa.case((table.c.minute == minute, table.c.requests + 1), else_=1)
    return table.update().values(minute=minute, requests=count)


def _period(database: Database, seconds: int) -> sa.ColumnElement[int]:
    share = database.clock / seconds
    return sa.cast(sa.func.floor(share) if database.shared else share, sa.Integer)


def _secret(key_id: str) -> str:
    return f"cw_{key_id}_{secrets.token_urlsafe(32)}"


def _row(key_id: str, secret: str, name: str, limits: Limits) -> dict[str, object]:
    row = {"id": key_id, "name": name, "hash": sha256(secret), "limits": limits.model_dump()}
    return {"created_at": datetime.now(UTC), **row}


def _missing(key_id: str) -> NotFoundError:
    return NotFoundError(f"There is no key with the id {key_id!r}. `citewell keys` lists them.")
