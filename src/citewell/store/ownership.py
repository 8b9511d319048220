"""Handing all that one owner has to another. The owner "" is whoever works without a key."""

import sqlalchemy as sa

from citewell.domain.errors import UsageError
from citewell.store.database import Database
from citewell.store.keys import Keys
from citewell.store.tables import keys, metadata, runs, shares

# Found in the schema, so that a new kind of possession cannot be left behind.
_OWNED = [table for table in metadata.tables.values() if "owner" in table.c]


def holdings(database: Database, owner: str) -> dict[str, int]:
    """The number of its rows, for each table that has some."""
    counts = {
        table.name: database.value(sa.select(sa.func.count()).where(table.c.owner == owner))
        for table in _OWNED
    }
    return {name: count for name, count in counts.items() if count}


def hidden_runs(database: Database) -> int:
    """How many runs the first key has taken out of the app's sight, and no key has been given."""
    first = sa.select(sa.func.min(keys.c.created_at)).scalar_subquery()
    earlier = (runs.c.owner == "") & (runs.c.created_at < first)
    return int(database.value(sa.select(sa.func.count()).where(earlier)))


def hand_over(database: Database, giver: str, taker: str) -> dict[str, int]:
    """All or nothing. Gives what was moved, like `holdings`."""
    if giver:
        Keys(database).get(giver)
    if Keys(database).get(taker).revoked:
        raise UsageError(f"Key {taker} is revoked. `citewell keys replace {taker}` renews it.")
    if giver == taker:
        raise UsageError(f"Key {taker} has these already. Name another key to take them from.")

    def work(connection: sa.Connection) -> dict[str, int]:
        given = shares.c.run_id.in_(sa.select(runs.c.id).where(runs.c.owner == giver))
        connection.execute(shares.delete().where(given, shares.c.reader == taker))
        moved = {}
        for table in _OWNED:
            moving = table.update().where(table.c.owner == giver).values(owner=taker)
            moved[table.name] = connection.execute(moving).rowcount
        return {name: count for name, count in moved.items() if count}

    return database.run(work)
