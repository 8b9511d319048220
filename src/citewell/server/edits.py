"""The routes that correct a report and sign it off."""

from typing import Annotated

from fastapi import Path

from citewell.domain.report import Report
from citewell.report.format1 import opened
from citewell.server.routing import Id, Owner, Runs, api
from citewell.service import editing, requests
from citewell.store import revisions

router = api()


@router.post("/research/{thread_id}/edits")
def edit(thread_id: Id, body: requests.Editing, service: Runs, owner: Owner) -> Report:
    """Reword, remove or accept a statement or a cell. Gives the run's next revision."""
    return editing.edit(service, owner, thread_id, body)


@router.post("/research/{thread_id}/undo")
def undo(
    thread_id: Id, service: Runs, owner: Owner, body: requests.Revising | None = None
) -> Report:
    """Take back the last edit that has not been undone. That makes a revision too."""
    return editing.undo(service, owner, thread_id, body.revision if body else None)


@router.get("/research/{thread_id}/revisions/{number}")
def revision(
    thread_id: Id, number: Annotated[int, Path(ge=1, le=10**9)], service: Runs, owner: Owner
) -> Report:
    """The result as it was at one revision."""
    service.store.summary(thread_id, owner)
    return opened(revisions.read(service.store, thread_id, number))
