"""API keys and their limits. Only a key's hash is stored."""

import math
import secrets
from datetime import UTC, datetime

import sqlalchemy as sa

from citewell.domain.documents import Frozen, sha256
from citewell.domain.errors import CitewellError, UsageError
from citewell.domain.report import Usage
from citewell.store.database import Database
from citewell.store.tables import keys, runs, watches

MINUTE, DAY = 60, 86_400
BUSY_RETRY_SECONDS = 10


class Limits(Frozen):
    requests: int = 600  # a minute
    runs: int = 10  # queued or running at once
    cost: float | None = None  # US dollars a day
    tokens: int | None = None  # a day


class Key(Frozen):
    id: str
    name: str
    created_at: datetime
    revoked: bool
    limits: Limits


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
        secret = f"cw_{key_id}_{secrets.token_urlsafe(32)}"
        row = {"id": key_id, "name": name, "hash": sha256(secret), "limits": limits.model_dump()}
        self._database.change(keys.insert().values(created_at=datetime.now(UTC), **row))
        return key_id, secret

    def all(self) -> list[Key]:
        rows = self._database.rows(keys.select().order_by(keys.c.created_at))
        return [Key.model_validate(row, from_attributes=True) for row in rows]

    def revoke(self, key_id: str) -> None:
        """Its watches end with it."""

        def work(connection: sa.Connection) -> int:
            revoking = keys.update().where(keys.c.id == key_id).values(revoked=True)
            if found := connection.execute(revoking).rowcount:
                connection.execute(watches.delete().where(watches.c.owner == key_id))
            return found

        if not self._database.run(work):
            raise UsageError(f"There is no key with the id {key_id!r}. `citewell keys` lists them.")

    def in_use(self) -> bool:
        """Revoked keys count, so that to revoke the last one does not open the server."""
        return self._database.value(sa.select(keys.c.id).limit(1)) is not None

    def identify(self, secret: str) -> str | None:
        """The id of a valid key. The request is counted against its rate."""
        minute = self._period(MINUTE)
        count = sa.case((keys.c.minute == minute, keys.c.requests + 1), else_=1)
        valid = keys.update().where(keys.c.hash == sha256(secret), ~keys.c.revoked)
        counted = valid.values(minute=minute, requests=count).returning(
            keys.c.id, keys.c.requests, keys.c.limits, self._database.clock
        )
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

    def overspent(self, connection: sa.Connection, owner: str) -> OverLimitError | None:
        today = (keys.c.id == owner) & (keys.c.day == self._period(DAY))
        query = sa.select(keys.c.limits, keys.c.cost, keys.c.tokens, self._database.clock)
        for limits, cost, tokens, now in connection.execute(query.where(today)):
            for name, used, unit in (("cost", cost, "US dollars"), ("tokens", tokens, "tokens")):
                if limits[name] is not None and used >= limits[name]:
                    message = f"This key has spent its {limits[name]:,} {unit} for today."
                    return OverLimitError(message, DAY - now % DAY)
        return None

    def charge(self, connection: sa.Connection, owner: str, usage: Usage) -> None:
        day = self._period(DAY)
        more = {"cost": usage.cost_usd or 0.0, "tokens": usage.input_tokens + usage.output_tokens}
        totals = {
            name: sa.case((keys.c.day == day, keys.c[name]), else_=0) + amount
            for name, amount in more.items()
        }
        connection.execute(keys.update().where(keys.c.id == owner).values(day=day, **totals))

    def _period(self, seconds: int) -> sa.ColumnElement[int]:
        share = self._database.clock / seconds
        return sa.cast(sa.func.floor(share) if self._database.shared else share, sa.Integer)
