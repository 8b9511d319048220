"""The run that a refresh or a table's extension starts from.

If it is deleted while they have work left, they are handed a copy, which goes when they are done.
"""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from citewell.domain.documents import Document, sha256
from citewell.domain.errors import NotFoundError
from citewell.domain.report import Report
from citewell.store.database import Database
from citewell.store.tables import baseline_documents, baselines, documents, journal, runs

# The request under which a run's journal holds its table.
TABLE = ["tabulated"]
_TABLE = sa.select(journal.c.result).where(
    journal.c.run_id == runs.c.id, journal.c.request_hash == sha256(json.dumps(TABLE))
)


class Baseline(NamedTuple):
    report: Report
    documents: dict[str, Document]  # by URL
    began: datetime
    table: Any  # as it was journalled, if the run made one


def read(database: Database, run_id: str, earlier: str) -> Baseline:
    """The run `earlier`, for the run that builds on it."""
    live = sa.select(runs.c.created_at, _TABLE.scalar_subquery(), sa.cast(runs.c.report, sa.Text))
    copy = sa.select(baselines.c.began, baselines.c.tabulated, sa.cast(baselines.c.report, sa.Text))
    for query, texts, holder in (
        (live.where(runs.c.id == earlier), documents, earlier),
        (copy.where(baselines.c.run_id == run_id), baseline_documents, run_id),
    ):
        # The texts come first: if the run is still there afterwards, they were whole.
        rows = database.rows(texts.select().where(texts.c.run_id == holder))
        for began, table, report in database.rows(query):
            if report is None:
                raise NotFoundError(f"Run {earlier} has no report now. Try again once it has one.")
            kept = {row.details["url"]: Document(text=row.text, **row.details) for row in rows}
            began = began.replace(tzinfo=UTC)
            return Baseline(Report.model_validate_json(report), kept, began, table)
    raise NotFoundError(f"Run {earlier}, which this one builds on, is gone. Ask the question anew.")


def hand_down(connection: sa.Connection, run_id: str) -> None:
    """Call it in the transaction that deletes the run, before the deletion."""
    own = runs.c.id == run_id
    # The locks make a refresh that begins or ends just now wait, or else be seen as it is.
    connection.execute(runs.update().where(own).values(fence=runs.c.fence))
    connection.execute(sa.select(runs.c.id).where(own).with_for_update())
    later = sa.select(runs.c.id).where((runs.c.previous == run_id) | (runs.c.extends == run_id))
    unfinished = later.where(runs.c.status.not_in(("done", "no_evidence")), runs.c.revision == 1)
    for heir in connection.scalars(unfinished.with_for_update()).all():
        run = sa.select(
            sa.literal(heir), runs.c.created_at, runs.c.report, _TABLE.scalar_subquery()
        )
        connection.execute(baselines.insert().from_select(list(baselines.c), run.where(own)))
        texts = sa.select(sa.literal(heir), *documents.c["url_hash", "details", "text"])
        texts = texts.where(documents.c.run_id == run_id)
        connection.execute(
            baseline_documents.insert().from_select(list(baseline_documents.c), texts)
        )


def release(connection: sa.Connection, run_id: str) -> None:
    """The run cannot go on any more, so it needs no copy."""
    for table in (baselines, baseline_documents):
        connection.execute(table.delete().where(table.c.run_id == run_id))
