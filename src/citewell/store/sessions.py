"""The browsers in which people have signed in. Only the hash of a session's secret is stored."""

import secrets
from collections.abc import Collection

import sqlalchemy as sa

from citewell.domain.documents import sha256
from citewell.store.database import Database, insert_if_absent
from citewell.store.tables import sessions


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, key_id: str, rule: str, seconds: float) -> str:
        """The new session's secret. `rule` is the operator's entry that let the person in."""
        secret, now = secrets.token_urlsafe(32), self._database.clock

        def work(connection: sa.Connection) -> None:
            connection.execute(sessions.delete().where(sessions.c.until <= now))
            row = {
                "key_id": key_id,
                "rule": rule,
                "until": connection.scalar(sa.select(now + seconds)),
            }
            insert_if_absent(connection, sessions, hash=sha256(secret), **row)

        self._database.run(work)
        return secret

    def key_of(self, secret: str, rules: Collection[str]) -> str | None:
        """Whose it is, unless it has expired or its rule is no longer one of `rules`."""
        query = sa.select(sessions.c.key_id).where(
            sessions.c.hash == sha256(secret),
            sessions.c.until > self._database.clock,
            sessions.c.rule.in_(rules),
        )
        key_id: str | None = self._database.value(query)
        return key_id

    def end(self, hashed: str) -> None:
        self._database.change(sessions.delete().where(sessions.c.hash == hashed))

    def end_all(self, key_id: str) -> int:
        return self._database.change(sessions.delete().where(sessions.c.key_id == key_id))
