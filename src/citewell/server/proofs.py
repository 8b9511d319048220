"""The route that shows where a quotation stands in its PDF."""

import asyncio
from typing import Annotated

from fastapi import Query, Request, Response

from citewell.server.routing import Id, Reader, Runs, api
from citewell.service import originals

router = api()
Offset = Annotated[int, Query(ge=0, description="Of a quote or an operand, in the stored text.")]


@router.get(
    "/research/{thread_id}/sources/{number}/pages/{page}",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
async def source_page(
    thread_id: Id,
    number: int,
    page: int,
    request: Request,
    service: Runs,
    owner: Reader,
    start: Offset = 0,
    end: Offset = 0,
) -> Response:
    """A page of a PDF, with these words highlighted. `X-Highlight` says how far down they are."""
    document = await asyncio.to_thread(originals.stored, service, owner, thread_id, number)
    wanted = originals.highlight(document, page, start, end)
    picture = await originals.picture(service, document, wanted, request.app.state.pool)
    headers = {"X-Highlight": "{:.4f},{:.4f}".format(*picture.marked)} if picture.marked else {}
    return Response(picture.png, media_type="image/png", headers=headers)
