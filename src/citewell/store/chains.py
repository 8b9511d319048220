"""A chain is a run, its refreshes and theirs, all of one key. It has the first run's id."""

import sqlalchemy as sa

from citewell.domain.report import ENDED
from citewell.store.tables import runs, watches

CHAIN = sa.func.coalesce(runs.c.chain, runs.c.id)


def in_chain(chain: str | sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """Unlike a comparison with `CHAIN`, this can use the indexes."""
    return (runs.c.chain == chain) | (runs.c.id == chain)


def chain_of(connection: sa.Connection, run_id: str | None, owner: str) -> str | None:
    chain: str | None = connection.scalar(
        sa.select(CHAIN).where(runs.c.id == run_id, runs.c.owner == owner)
    )
    return chain


def mend_watch(connection: sa.Connection, chain: str) -> None:
    """After a run's deletion, its chain's watch names one that is left, or ends with the last."""
    own = watches.c.chain == chain
    # The row's lock makes two deletions take turns, so that the second sees the first.
    locking = watches.update().where(own).values(run=watches.c.run).returning(watches.c.run)
    if (watched := connection.scalar(locking)) is None:
        return
    left = sa.select(runs.c.id).where(in_chain(chain))
    if connection.scalar(left.where(runs.c.id == watched)):
        return
    # One that is still at work will do, if none has a result yet.
    usable = left.where(runs.c.status.in_((*ENDED, "queued", "running")))
    oldest = usable.order_by(runs.c.status.not_in(ENDED), runs.c.created_at).limit(1)
    if heir := connection.scalar(oldest):
        connection.execute(watches.update().where(own).values(run=heir))
    else:
        connection.execute(watches.delete().where(own))
