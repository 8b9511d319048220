"""A group is a run with all that was made from it, by refreshing or by adding to its table.

It has the first run's id, even once that run is deleted. It is wider than a chain, because a
table with more columns is watched apart from the table that it came from.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from citewell.domain.errors import NotFoundError, UsageError
from citewell.store.database import Database
from citewell.store.tables import runs

GROUP = sa.func.coalesce(runs.c.group_id, runs.c.id)
_MOST_AT_ONCE = 4000  # each group is a parameter of the query
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class Group(NamedTuple):
    newest: str  # of its runs that match
    size: int
    last_change: str | None  # its newest refresh that found a real change
    place: str  # in the list. It names no run, so paging outlives any deletion


def join(connection: sa.Connection, run_id: str, earlier: str, owner: str) -> None:
    """Put a new run in the group of the one that it builds on, if they are of the same key."""
    # The lock holds off that run's deletion, which must see this one to hand it a copy.
    found = sa.select(GROUP, runs.c.owner).where(runs.c.id == earlier)
    row = connection.execute(found.with_for_update(read=True, key_share=True)).first()
    if row is None:
        raise NotFoundError(f"There is no run {earlier!r}.")
    if row.owner == owner:
        connection.execute(runs.update().where(runs.c.id == run_id).values(group_id=row[0]))


def in_group(
    database: Database, run_id: str, visible: sa.ColumnElement[bool]
) -> sa.ColumnElement[bool]:
    """`run_id` is that of any run in the group, or the group's own."""
    group = database.value(sa.select(GROUP).where(runs.c.id == run_id, visible)) or run_id
    return (runs.c.group_id == group) | (runs.c.id == group)


def listed(
    database: Database,
    visible: sa.ColumnElement[bool],
    matching: sa.ColumnElement[bool],
    limit: int,
    after: str,
) -> list[Group]:
    """The groups with a matching run, by their latest news. They follow the place `after`.

    News is a run that a person started, or a change that a watch found. Only columns of the index
    `ix_runs_listing` are read, since SQLite reaches the others by walking through the report.
    """
    made = runs.c.created_at
    news = sa.func.max(sa.case((~runs.c.scheduled | (runs.c.changed > 0), made)))
    at = sa.func.coalesce(news, sa.func.min(made))
    query = sa.select(GROUP, at).where(visible).group_by(GROUP).order_by(at.desc(), GROUP.desc())
    if after:
        moment, group = _parsed(after)
        query = query.having((at < moment) | ((at == moment) & (group > GROUP)))
    waiting, step = database.rows(query), limit
    found: list[Group] = []
    # In growing steps, so that common words fill the page before most reports are looked at.
    while waiting and len(found) < limit:
        batch, waiting = waiting[:step], waiting[step:]
        found += _matching(database, visible, matching, dict(batch))
        step = min(4 * step, _MOST_AT_ONCE)
    return found[:limit]


def _matching(
    database: Database,
    visible: sa.ColumnElement[bool],
    matching: sa.ColumnElement[bool],
    moments: dict[str, datetime],
) -> list[Group]:
    members = sa.select(GROUP, runs.c.id, runs.c.changed, matching)
    members = members.where(visible, GROUP.in_(moments)).order_by(runs.c.created_at, runs.c.id)
    sizes: Counter[str] = Counter()
    newest: dict[str, str] = {}
    changes: dict[str, str] = {}
    for group, run_id, changed, matches in database.rows(members):
        sizes[group] += 1
        if matches:
            newest[group] = run_id
        if changed:
            changes[group] = run_id
    return [
        Group(newest[group], sizes[group], changes.get(group), _place(moment, group))
        for group, moment in moments.items()
        if group in newest
    ]


def _place(moment: datetime, group: str) -> str:
    return f"{(moment.replace(tzinfo=UTC) - _EPOCH) // _TICK}-{group}"


def _parsed(place: str) -> tuple[datetime, str]:
    ticks, dash, group = place.partition("-")
    if not (dash and ticks.isdecimal() and len(ticks) <= 17):
        raise UsageError("`after` must be the `next` of the page before, with `grouped` as well.")
    return _EPOCH + int(ticks) * _TICK, group
