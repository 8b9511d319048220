"""The routes that share a report, read-only."""

from fastapi import Request, Response
from pydantic import Field
from pydantic_core import to_json

from citewell.domain.errors import ConflictError, UsageError
from citewell.domain.report import ENDED
from citewell.report.formats.local_paths import without_paths
from citewell.report.formats.view import view
from citewell.server.routing import Id, Owner, Reader, Runs, api
from citewell.service import sharing
from citewell.service.requests import Name, RequestBody
from citewell.store.shares import Share, SharedRun, Shares

MOST_LISTED = 500

router = api()


class Sharing(RequestBody):
    key: Name | None = Field(None, description="The name or id of the key that may read it.")
    link: bool = Field(False, description="Make a link, with which anyone may read it.")


@router.post("/research/{thread_id}/shares", status_code=201)
def share(
    thread_id: Id, body: Sharing, request: Request, service: Runs, owner: Owner
) -> sharing.NewShare:
    """Let another key read a report, or whoever has a link. A link is given only this once."""
    if body.link == (body.key is not None):
        raise UsageError("Give either `key`, with a key's name or id, or `link: true`.")
    site = service.capabilities.wiring.settings.public_url or str(request.base_url).rstrip("/")
    return sharing.share(service.store, owner, thread_id, body.key, site)


@router.get("/research/{thread_id}/shares")
def shares(thread_id: Id, service: Runs, owner: Owner) -> list[Share]:
    """Who may read this run, oldest first."""
    service.store.summary(thread_id, owner)
    return Shares(service.store.database).all(thread_id)


@router.delete("/research/{thread_id}/shares/{share_id}", status_code=204)
def revoke_share(thread_id: Id, share_id: Id, service: Runs, owner: Owner) -> None:
    """End a share or a link."""
    service.store.summary(thread_id, owner)
    Shares(service.store.database).revoke(thread_id, share_id)


@router.get("/shared")
def shared_with_me(service: Runs, owner: Owner) -> list[SharedRun]:
    """The 500 runs that were last shared with this key."""
    return Shares(service.store.database).received(owner, MOST_LISTED)


@router.get("/research/{thread_id}/shared", include_in_schema=False)
def view_for_a_reader(thread_id: Id, service: Runs, owner: Reader) -> Response:
    """Internal: it changes with the web app."""
    report = service.report(owner, thread_id)
    if report.status not in ENDED:
        raise ConflictError("Its owner is working on this report again. Come back later.")
    html, data = view(without_paths(report, {})[0])
    shown = report.model_dump(mode="json", include={"id", "question", "status", "kind"})
    return Response(to_json(shown | {"html": html, "data": data}), media_type="application/json")
