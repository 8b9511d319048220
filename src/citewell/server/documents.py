"""The routes for uploads."""

import re
from typing import Annotated

from fastapi import HTTPException, Query, Request
from starlette.requests import ClientDisconnect

from citewell.domain.errors import UnreadableError, UsageError
from citewell.report.escaping import plain
from citewell.server.receiving import Receiver
from citewell.server.routing import Id, Owner, Runs, api
from citewell.service import deleting
from citewell.service.following import Inheritance, inheritance
from citewell.store.uploads import Upload
from citewell.store.uses import UsedUpload, used_uploads

LONGEST_NAME, LONGEST_NAME_BYTES = 200, 240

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
    name: Annotated[str, Query(min_length=1)],
    owner: Owner,
) -> Upload:
    """Store a file, sent as the body. The extension of `name` says what type it is.

    A `.zip` must be an evidence bundle. The same bytes under the same name give the same upload.
    """
    _require_name(name)
    receiver: Receiver = request.app.state.receiver
    try:
        return await receiver.receive(owner, name, request.stream())
    except ClientDisconnect:
        raise HTTPException(400, f"Cannot add {name}. It broke off; send it again.") from None
    except UnreadableError as error:
        raise UsageError(f"Cannot read {name}: {error}.") from None
    except UsageError as error:
        raise UsageError(f"Cannot add {name}. {error}") from None
    except HTTPException as error:
        raise HTTPException(error.status_code, f"Cannot add {name}. {error.detail}") from None


def _require_name(name: str) -> None:
    cannot = f"Cannot add {plain(name, 80, keep_urls=True)}."
    if re.search(r"[/\\]", name):
        raise UsageError(f"{cannot} Give the file's name alone, without a folder.")
    if re.search(r"^\.|[\x00-\x1f]", name):
        raise UsageError(f"{cannot} Its name opens with a dot or has a control sign; rename it.")
    if len(name) > LONGEST_NAME or len(name.encode()) > LONGEST_NAME_BYTES:
        raise UsageError(f"{cannot} Its name is too long; rename it.")


@router.get("/documents")
def uploads(service: Runs, owner: Owner) -> list[UsedUpload]:
    """This key's uploads, newest first, each with the runs and collections that use it."""
    return used_uploads(service.store.database, owner)


@router.delete("/documents/{upload_id}", status_code=204)
def delete_upload(upload_id: Id, service: Runs, owner: Owner) -> None:
    """Delete an upload, also from its collections. Runs that have read it keep its text."""
    deleting.delete_upload(service.store, owner, upload_id)


@router.get("/research/{thread_id}/uploads")
def uploads_of_run(thread_id: Id, service: Runs, owner: Owner) -> list[deleting.UploadOfRun]:
    """The uploads that a run has read, each with the other runs and the collections that use it."""
    service.store.summary(thread_id, owner)
    return deleting.uploads_of(service.store, thread_id)


@router.get("/research/{thread_id}/inheritance", include_in_schema=False)
def for_a_follow_up(thread_id: Id, service: Runs, owner: Owner) -> Inheritance:
    """Internal: it changes with the web app."""
    return inheritance(service.store, service.capabilities, owner, thread_id)
