"""The routes that give a run as a file."""

from typing import Annotated

from fastapi import Query, Response

from citewell.domain.errors import ConflictError
from citewell.report import formats
from citewell.server.routing import Id, Owner, Runs, api

router = api()


@router.get(
    "/research/{thread_id}/export",
    response_class=Response,
    responses={200: {"content": {"*/*": {}}}},
)
def export_run(
    thread_id: Id,
    service: Runs,
    owner: Owner,
    format: Annotated[
        str, Query(pattern=r"^[A-Za-z.]{1,20}$", description="A file extension, such as pdf.")
    ] = "md",
) -> Response:
    """The result as a file."""
    report = service.report(owner, thread_id)
    if report.status in ("queued", "running"):
        raise ConflictError(f"Run {thread_id} is still working.")
    name = f"citewell-{thread_id}.{format.lower().lstrip('.')}"
    data, media_type = formats.render(report, name, service.store.documents)
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, media_type=media_type, headers=disposition)
