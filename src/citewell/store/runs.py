"""The list of runs, each with its options and its report."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from citewell.domain.documents import Frozen, sha256
from citewell.domain.drafts import Part
from citewell.domain.errors import UsageError
from citewell.domain.options import Options
from citewell.domain.report import Report, Status
from citewell.store.checkpoints import delete_checkpoints
from citewell.store.database import open_database
from citewell.store.tables import documents, events, runs


class RunSummary(Frozen):
    id: str
    question: str
    status: Status
    created_at: datetime


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.engine = open_database(home)

    def close(self) -> None:
        self.engine.dispose()

    def create(self, question: str, options: Options, pages_of: str | None = None) -> str:
        """A new run. It starts with the web pages that the run `pages_of` has read."""
        run_id = secrets.token_hex(6)
        with self.engine.begin() as connection:
            connection.execute(
                runs.insert().values(
                    id=run_id,
                    question=question,
                    status="queued",
                    created_at=datetime.now(UTC),
                    options=options.model_dump(mode="json"),
                )
            )
            if pages_of:
                rest = [column for column in documents.c if column.name != "run_id"]
                pages = sa.select(sa.literal(run_id), *rest).where(
                    documents.c.run_id == pages_of,
                    documents.c.details["url"].as_string().startswith("http"),
                )
                connection.execute(documents.insert().from_select(list(documents.c), pages))
        return run_id

    def find(self, prefix: str) -> str:
        """The id of the one run that starts with `prefix`."""
        matching = runs.c.id.startswith(prefix.strip().lower(), autoescape=True)
        with self.engine.connect() as connection:
            found: list[str] = list(connection.scalars(sa.select(runs.c.id).where(matching)))
        if not found or not prefix.strip():
            raise UsageError(f"There is no run {prefix!r}. `citewell runs` lists them.")
        if len(found) > 1:
            raise UsageError(f"{len(found)} runs start with {prefix!r}. Give more of the id.")
        return found[0]

    def summaries(self, *where: sa.ColumnElement[bool]) -> list[RunSummary]:
        """Newest first."""
        query = sa.select(runs.c.id, runs.c.question, runs.c.status, runs.c.created_at)
        with self.engine.connect() as connection:
            rows = connection.execute(query.where(*where).order_by(runs.c.created_at.desc())).all()
        return [
            RunSummary(id=id_, question=question, status=status, created_at=at.replace(tzinfo=UTC))
            for id_, question, status, at in rows
        ]

    def summary(self, run_id: str) -> RunSummary:
        return self.summaries(runs.c.id == run_id)[0]

    def topics(self, run_id: str) -> list[str]:
        """The run's sub-questions, as they were last worded."""
        wanted = (events.c.run_id == run_id) & (events.c.kind == "topic")
        with self.engine.connect() as connection:
            found = connection.scalars(
                sa.select(events.c.data).where(wanted).order_by(events.c.number)
            )
            return list({topic["number"]: topic["question"] for topic in found}.values())

    def options(self, run_id: str) -> Options:
        with self.engine.connect() as connection:
            stored = connection.scalar(sa.select(runs.c.options).where(runs.c.id == run_id))
        return Options.model_validate(stored)

    def report(self, run_id: str) -> Report:
        """The run's report, which is empty while it has none."""
        with self.engine.connect() as connection:
            row = connection.execute(runs.select().where(runs.c.id == run_id)).one()
        if row.report is None:
            return Report(id=run_id, question=row.question, status=row.status)
        return Report.model_validate(row.report)

    def start(self, run_id: str, options: Options) -> None:
        self._update(run_id, status="running", report=None, options=options.model_dump(mode="json"))

    def finish(self, report: Report, draft: Sequence[Part] = ()) -> None:
        self._update(
            report.id,
            status=report.status,
            report=report.model_dump(mode="json"),
            draft=[part.model_dump(mode="json") for part in draft],
        )

    def draft(self, run_id: str) -> list[Part]:
        with self.engine.connect() as connection:
            stored = connection.scalar(sa.select(runs.c.draft).where(runs.c.id == run_id))
        return [Part.model_validate(part) for part in stored or []]

    def delete(self, run_id: str) -> None:
        with self.claim(run_id), self.engine.begin() as connection:
            connection.execute(runs.delete().where(runs.c.id == run_id))
            delete_checkpoints(self.home, run_id)

    @contextmanager
    def claim(self, run_id: str) -> Iterator[None]:
        """Work on a run alone. The system frees the claim if the process dies."""
        lock = FileLock(self.home / "locks" / run_id, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UsageError(f"Run {run_id} is still working. Wait for it, or stop it.") from None
        try:
            yield
        finally:
            lock.release()

    def source_text(self, run_id: str, number: int) -> str:
        sources = self.report(run_id).sources
        if not 1 <= number <= len(sources):
            valid = f"its sources are 1 to {len(sources)}" if sources else "it cites none"
            raise UsageError(f"Run {run_id} has no source {number}: {valid}.")
        if sources[number - 1].read == "none":
            raise UsageError(f"Source {number} of run {run_id} was not read, so it has no text.")
        query = sa.select(documents.c.text).where(
            documents.c.run_id == run_id, documents.c.url_hash == sha256(sources[number - 1].url)
        )
        with self.engine.connect() as connection:
            return connection.scalar(query) or ""

    def _update(self, run_id: str, **values: object) -> None:
        with self.engine.begin() as connection:
            connection.execute(runs.update().where(runs.c.id == run_id).values(**values))
