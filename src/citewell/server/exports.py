"""The routes that give a run as a file."""

from typing import Annotated

from fastapi import Query, Response

from citewell.domain.errors import ConflictError
from citewell.report import formats
from citewell.report.formats.layout import Layout, StyleName
from citewell.server.routing import Id, Reader, Runs, api

router = api()


@router.get(
    "/research/{thread_id}/export",
    response_class=Response,
    responses={200: {"content": {"*/*": {}}}},
)
def export_run(
    thread_id: Id,
    service: Runs,
    owner: Reader,
    format: Annotated[
        str, Query(pattern=r"^[A-Za-z.]{1,20}$", description="A file extension, such as pdf.")
    ] = "md",
    style: Annotated[StyleName, Query(description="How PDF and Word cite sources.")] = "numbered",
    appendix: Annotated[
        bool, Query(description="End PDF and Word with the quotations and calculations.")
    ] = False,
    charts: Annotated[bool, Query(description="Draw charts under tables of figures.")] = True,
) -> Response:
    """The result as a file."""
    report = service.report(owner, thread_id)
    if report.status in ("queued", "running"):
        raise ConflictError(f"Run {thread_id} is still working.")
    name = f"citewell-{thread_id}.{format.lower().lstrip('.')}"
    layout = Layout(style, appendix, charts)
    data, media_type = formats.render(report, name, service.store.documents, layout)
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, media_type=media_type, headers=disposition)
