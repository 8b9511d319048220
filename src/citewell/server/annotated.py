"""The route that gives a checked report back with comments."""

import asyncio
from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import Request, Response

from citewell.domain.documents import UPLOAD
from citewell.domain.errors import ConflictError, NotFoundError, UnreadableError, UsageError
from citewell.domain.report import ENDED
from citewell.jobs.audit.annotating import copies
from citewell.jobs.audit.annotating.comments import Comment, comments_on
from citewell.server.routing import Id, Reader, Runs, api
from citewell.service.actions import Service
from citewell.store import revisions

router = api()


@router.get(
    "/research/{thread_id}/annotated",
    response_class=Response,
    responses={200: {"content": {"*/*": {}}}},
)
async def annotated_report(
    thread_id: Id, request: Request, service: Runs, owner: Reader
) -> Response:
    """The Word, PDF or Markdown file that this run checked, with a comment on each doubt."""
    name, data, comments = await asyncio.to_thread(_checked, service, owner, thread_id)
    try:
        copy = await copies.annotated(name, data, comments, request.app.state.pool)
    except UnreadableError as error:
        raise UsageError(str(error)) from None
    file = PurePosixPath(name)
    disposition = (
        f'attachment; filename="annotated{file.suffix}"; '
        f"filename*=UTF-8''{quote(f'{file.stem} (annotated){file.suffix}')}"
    )
    # Given as a header, the type gets no charset, which is the original's and may be any.
    headers = {"Content-Type": copies.format_of(name).media_type}
    return Response(copy.data, headers=headers | {"Content-Disposition": disposition})


def _checked(service: Service, owner: str, run_id: str) -> tuple[str, bytes, list[Comment]]:
    check, audited = service.report(owner, run_id), service.store.options(run_id).audit or ""
    if not audited.startswith(UPLOAD):
        raise ConflictError(f"Run {run_id} is no check of an uploaded or pasted report.")
    if check.status not in ENDED:
        raise ConflictError(f"Run {run_id} has no verdicts: it is {check.status}.")
    try:
        name, data = service.uploads.file(audited.removeprefix(UPLOAD))
    except NotFoundError:
        raise NotFoundError(
            f"The file that run {run_id} checked has been deleted. Upload it and check it again."
        ) from None
    return name, data, comments_on(revisions.read(service.store, run_id, 1), check)
