"""The successive reports of a run that people have edited."""

import sqlalchemy as sa

from citewell.domain.errors import ConflictError, NotFoundError
from citewell.domain.report import ENDED, Report
from citewell.store import baselines, search
from citewell.store.runs import Store
from citewell.store.tables import revisions, runs


def read(store: Store, run_id: str, number: int | None) -> Report:
    """Without a number, the latest."""
    latest = store.report(run_id)
    if number is None or number == latest.revision:
        return latest
    if not 1 <= number < latest.revision:
        raise NotFoundError(
            f"Run {run_id} has no revision {number}: its latest is {latest.revision}."
        )
    own = (revisions.c.run_id == run_id) & (revisions.c.number == number)
    query = sa.select(sa.cast(revisions.c.report, sa.Text)).where(own)
    return Report.model_validate_json(store.database.value(query))


def add(store: Store, report: Report) -> None:
    """Make it the run's report, unless the revision before it is no longer the latest."""
    own = runs.c.id == report.id
    unchanged = own & (runs.c.revision == report.revision - 1) & runs.c.status.in_(ENDED)

    def swap(connection: sa.Connection) -> bool:
        # The fence stops an attempt to go on with the run that began before this edit.
        taking = runs.update().where(unchanged)
        taking = taking.values(revision=report.revision, fence=runs.c.fence + 1)
        if not connection.execute(taking).rowcount:
            return False
        earlier = sa.select(runs.c.id, runs.c.revision - 1, runs.c.report).where(own)
        connection.execute(revisions.insert().from_select(["run_id", "number", "report"], earlier))
        connection.execute(runs.update().where(own).values(report=report.model_dump(mode="json")))
        search.index(connection, report)
        baselines.release(connection, report.id)
        return True

    store.database.reserve.require()
    # A transaction is repeated if its connection drops, and then meets its own work.
    if not store.database.run(swap) and store.report(report.id).edits != report.edits:
        raise outdated(report.id)


def outdated(run_id: str) -> ConflictError:
    return ConflictError(
        f"Run {run_id} has been changed meanwhile. Load its latest revision, and edit that."
    )
