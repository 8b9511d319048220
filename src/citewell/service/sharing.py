"""Sharing a report. An `owner` of None is the operator, who may share any run."""

from citewell.domain.errors import ConflictError, UsageError
from citewell.domain.report import ENDED
from citewell.store.runs import Store
from citewell.store.shares import Share, Shares


class NewShare(Share):
    """The last two are for a link, and are given only this once."""

    secret: str | None = None  # to send as a bearer token
    link: str | None = None  # to open in a browser


def share(store: Store, owner: str | None, run_id: str, key: str | None, site: str) -> NewShare:
    """With the key of that name or id, or else by a link to the app at `site`."""
    if (status := store.summary(run_id, owner).status) not in ENDED:
        raise ConflictError(f"Run {run_id} has no report to share: it is {status}.")
    shares = Shares(store.database)
    if key is None:
        made, secret = shares.by_link(run_id)
        # A browser sends what follows the # to no server, so it gets into no log or Referer.
        return NewShare(**dict(made), secret=secret, link=f"{site}/#/shared/{run_id}/{secret}")
    if (reader := store.keys.named(key.strip()).id) == owner:
        raise UsageError(f"Run {run_id} is this key's own. Name another key.")
    return NewShare(**dict(shares.with_key(run_id, reader)))
