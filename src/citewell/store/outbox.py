"""Messages for the webhook, kept until it has taken them.

While a `blocking` message is not due, no other is sent: a worker is sending that one, or the
webhook has asked for a pause. One that was `refused_by` a webhook waits for another webhook.
"""

import secrets
from typing import NamedTuple

import sqlalchemy as sa

from citewell.store.database import Database
from citewell.store.tables import messages

# After this long, a message is taken from a worker that has not said how its sending went.
SENDING_SECONDS = 60


class Message(NamedTuple):
    id: str
    body: str
    tries: int  # including this one


def message_id() -> str:
    return f"msg_{secrets.token_hex(12)}"


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, connection: sa.Connection, body: str) -> None:
        now = self._database.clock
        row = {"id": message_id(), "body": body, "created_at": now, "due_at": now}
        connection.execute(messages.insert().values(row))

    def take(self, webhook: str) -> Message | None:
        """The oldest that is due. `webhook` is the fingerprint of the one that it will go to."""
        now, other = self._database.clock, messages.alias()
        blocked = sa.exists().where(other.c.blocking, other.c.due_at > now)
        due = sa.select(messages.c.id, messages.c.body, messages.c.tries).where(
            messages.c.due_at <= now, messages.c.refused_by.is_distinct_from(webhook), ~blocked
        )
        for id_, body, tries in self._database.rows(due.order_by(messages.c.created_at).limit(1)):
            taking = messages.update().where(messages.c.id == id_, messages.c.tries == tries)
            taking = taking.values(tries=tries + 1, blocking=True, due_at=now + SENDING_SECONDS)
            if self._database.change(taking):
                return Message(id_, body, tries + 1)
        return None

    def sent(self, message: Message) -> None:
        self._database.change(messages.delete().where(messages.c.id == message.id))

    def postpone(self, message: Message, problem: str, seconds: float, blocking: bool) -> None:
        self._put_back(message, problem, seconds, blocking=blocking, refused_by=None)

    def refused(self, message: Message, problem: str, webhook: str) -> None:
        self._put_back(message, problem, 0, blocking=False, refused_by=webhook)

    def expire(self, seconds: float) -> list[str]:
        """Drop the messages that are older than this, and give their ids."""
        old = messages.c.created_at < self._database.clock - seconds
        if self._database.value(sa.select(messages.c.id).where(old).limit(1)) is None:
            return []
        dropping = messages.delete().where(old).returning(messages.c.id)
        return [id_ for (id_,) in self._database.rows(dropping)]

    def trouble(self) -> str | None:
        """In words, how many messages could not be delivered so far, and the latest reason."""
        failed = sa.select(messages.c.problem).where(messages.c.problem.is_not(None))
        problems = self._database.rows(failed.order_by(messages.c.created_at))
        if not problems:
            return None
        count = "1 message has" if len(problems) == 1 else f"{len(problems)} messages have"
        return f"{count} not been delivered. {problems[-1].problem}"

    def _put_back(self, message: Message, problem: str, seconds: float, **values: object) -> None:
        own = messages.update().where(
            messages.c.id == message.id, messages.c.tries == message.tries
        )
        due_at = self._database.clock + seconds
        self._database.change(own.values(problem=problem, due_at=due_at, **values))
