"""The routes for uploads."""

import asyncio
import re
from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Request

from citewell.domain.errors import UnreadableError, UsageError
from citewell.server.routing import TEXT, Id, Owner, Runs, api
from citewell.store.uploads import Upload

router = api()


@router.post(
    "/documents",
    status_code=201,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {
                "application/octet-stream": {"schema": {"type": "string", "format": "binary"}}
            },
        }
    },
)
async def upload(
    request: Request,
    name: Annotated[str, Query(min_length=1, max_length=200, pattern=TEXT)],
    service: Runs,
    owner: Owner,
) -> Upload:
    """Store a file, sent as the body. The extension of `name` says what type it is."""
    if re.search(r"[/\\:]|^\.", name) or len(name.encode()) > 240:
        raise UsageError("Give the file's name alone, without a folder.")
    data = await request.body()
    try:
        document = await request.app.state.pool.read_bytes(data, f"file:///{quote(name)}")
    except UnreadableError as error:
        raise UsageError(f"Cannot read {name}: {error}.") from None
    return await asyncio.to_thread(service.uploads.add, owner, name, data, document)


@router.get("/documents")
def uploads(service: Runs, owner: Owner) -> list[Upload]:
    """This key's uploads, newest first."""
    return service.uploads.all(owner)


@router.delete("/documents/{upload_id}", status_code=204)
def delete_upload(upload_id: Id, service: Runs, owner: Owner) -> None:
    """Delete an upload. Runs that have read it keep its text."""
    service.uploads.delete(owner, upload_id)
