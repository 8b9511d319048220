"""Telling a change that is news from one that a watch has announced already.

A refresh finds a change again if the one that found it first was cut short or has been deleted,
or if its source was unreachable in between. So a watch keeps, for each statement, a hash of what
it last announced about it.
"""

import json
from collections.abc import Mapping, Sequence

from citewell.domain.documents import sha256
from citewell.domain.report import Change, Statement
from citewell.report.changes import altered

MOST_KEPT = 10_000


def sift(
    changes: Sequence[Change], announced: Mapping[str, str]
) -> tuple[list[Change], dict[str, str]]:
    """The changes that are news, and what to keep in place of `announced`."""
    real = altered(changes)
    news = [change for change in real if announced.get(_about(change)) != _state(change)]
    kept = dict(announced)
    # Once a statement holds again, the same thing happening to it is news again, and vice versa.
    for change in changes:
        if change.change == "confirmed":
            kept.pop(_key("was", change, change.before), None)
    for change in news:
        kept.pop(_key("was", change, change.after), None)
        kept.pop(_key("new", change, change.before), None)
    kept |= {_about(change): _state(change) for change in real}
    return news, dict([*kept.items()][-MOST_KEPT:])


def _about(change: Change) -> str:
    if change.change == "new" or change.before is None:
        return _key("new", change, change.after)
    return _key("was", change, change.before)


def _key(role: str, change: Change, statement: Statement | None) -> str:
    return _hash(role, change.subject, change.column, statement and statement.text)


def _state(change: Change) -> str:
    """By the source's words, because a model words the same change differently each time."""
    if change.change in ("source_gone", "retracted"):
        return change.change
    return _hash(*sorted({quote.text for quote in change.after.quotes} if change.after else ()))


def _hash(*parts: object) -> str:
    return sha256(json.dumps(parts))[:16]
