"""Who works on a served run. Each change of hands raises its fence, which shuts out the last.

An attempt is one stretch of work: from the start, an answer or a takeover, to a pause or the end.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from citewell.domain.errors import ConflictError
from citewell.domain.events import Finished, Progress
from citewell.domain.options import Options
from citewell.domain.report import Report
from citewell.store import log, search
from citewell.store.database import Database, insert_if_absent
from citewell.store.tables import runs, workers

DEAD_SECONDS = 15
_NEXT_ATTEMPT = {
    "status": "queued",
    "worker": None,
    "fence": runs.c.fence + 1,
    "leg": runs.c.leg + 1,
}


class Claimed(NamedTuple):
    fence: int
    crashes: int  # workers that died on it since it last got anywhere
    answer: Mapping[str, Any] | None


def live_workers(database: Database) -> sa.Select[str]:
    return sa.select(workers.c.id).where(workers.c.seen > database.clock - DEAD_SECONDS)


def stale_answer(run_id: str) -> ConflictError:
    return ConflictError(
        f"Run {run_id} is not waiting for that answer: the question was answered elsewhere."
    )


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, run_id: str, attempt: int, worker: str) -> Claimed | None:
        """None if someone else has taken this attempt, or the run has moved on."""
        waiting = (runs.c.id == run_id, runs.c.leg == attempt, runs.c.status == "queued")
        taking = runs.update().where(*waiting)
        taking = taking.values(status="running", worker=worker, fence=runs.c.fence + 1)
        rows = self._database.rows(taking.returning(runs.c.fence, runs.c.strikes, runs.c.answer))
        return Claimed(*rows[0]) if rows else None

    def continue_(
        self,
        run_id: str,
        when: Collection[str],
        answer: Mapping[str, Any] | None,
        admit: Callable[[sa.Connection], None],
        *,
        pause: str | None = None,
        options: Options | None = None,
    ) -> int | None:
        """Queue a run whose status is one of `when`. Gives the number of its last event so far.

        With a `pause`, the run must be waiting at that one. `options` replace the run's own.
        """

        def work(connection: sa.Connection) -> int | None:
            queuing = runs.update().where(runs.c.id == run_id, runs.c.status.in_(when))
            queuing = queuing.where(runs.c.revision == 1)
            values: dict[str, Any] = _NEXT_ATTEMPT | {
                "answer": answer,
                "report": None,
                "strikes": 0,
            }
            if pause is not None:
                current = runs.c.report["pause"]["id"].as_string()
                queuing = queuing.where(sa.func.coalesce(current, "") == pause)
            if options:
                values["options"] = options.model_dump(mode="json")
            if not connection.execute(queuing.values(values)).rowcount:
                return None
            admit(connection)
            node = "human_review" if answer else "queue"
            return log.append(connection, run_id, Progress(node=node, message="Going on")) - 1

        return self._database.run(work)

    def stop(self, report: Report, fence: int | None = None) -> bool:
        """End a run with this report, whoever is working on it. False if it has ended.

        With a `fence`, a run that has changed hands since is left alone.
        """

        def work(connection: sa.Connection) -> bool:
            open_ = runs.c.status.in_(("queued", "running", "paused"))
            ending = runs.update().where(runs.c.id == report.id, open_)
            ending = ending if fence is None else ending.where(runs.c.fence == fence)
            ending = ending.values(
                status=report.status,
                report=report.model_dump(mode="json"),
                fence=runs.c.fence + 1,
                worker=None,
            )
            if not connection.execute(ending).rowcount:
                return False
            log.append(connection, report.id, Finished(report=report))
            search.index(connection, report)
            return True

        return self._database.run(work)

    def undispatched(self, run_id: str | None = None) -> list[tuple[str, int]]:
        waiting = (runs.c.status == "queued") & (runs.c.leg > runs.c.dispatched)
        if run_id:
            waiting &= runs.c.id == run_id
        query = sa.select(runs.c.id, runs.c.leg).where(waiting).order_by(runs.c.created_at)
        return [(run_id, attempt) for run_id, attempt in self._database.rows(query)]

    def dispatched(self, run_id: str, attempt: int) -> None:
        self._database.change(runs.update().where(runs.c.id == run_id).values(dispatched=attempt))

    def beat(self, worker: str, alive: bool = True) -> None:
        def work(connection: sa.Connection) -> None:
            insert_if_absent(connection, workers, id=worker, seen=0)
            seen = self._database.clock if alive else 0
            connection.execute(workers.update().where(workers.c.id == worker).values(seen=seen))

        self._database.run(work)

    def alive(self) -> list[str]:
        return [worker for (worker,) in self._database.rows(live_workers(self._database))]

    def others(self, than: Collection[str]) -> list[str]:
        query = sa.select(workers.c.id).where(workers.c.id.not_in(than))
        return [worker for (worker,) in self._database.rows(query)]

    def forget(self, dead: Collection[str]) -> None:
        self._database.change(workers.delete().where(workers.c.id.in_(dead)))

    def held(self, worker: str) -> dict[str, int]:
        """The fence of each run that this worker has."""
        own = (runs.c.status == "running") & (runs.c.worker == worker)
        return dict(self._database.rows(sa.select(runs.c.id, runs.c.fence).where(own)))

    def release(self, run_id: str, fence: int, crashed: bool = False) -> None:
        own = (runs.c.id == run_id, runs.c.fence == fence, runs.c.status == "running")
        values = _NEXT_ATTEMPT | {"strikes": runs.c.strikes + int(crashed)}
        self._database.change(runs.update().where(*own).values(values))

    def take_over(self, dead: Collection[str]) -> list[str]:
        """Queue the runs of these workers again."""
        orphans = runs.update().where(runs.c.status == "running", runs.c.worker.in_(dead))
        queuing = orphans.values(_NEXT_ATTEMPT | {"strikes": runs.c.strikes + 1}).returning(
            runs.c.id
        )
        return [run_id for (run_id,) in self._database.rows(queuing)]

    def counts(self) -> dict[str, int]:
        """How many runs have each status."""
        query = sa.select(runs.c.status, sa.func.count()).group_by(runs.c.status)
        return dict(self._database.rows(query))
