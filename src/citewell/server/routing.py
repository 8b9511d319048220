"""What the routes under /api share."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from citewell.server.callers import READ_ONLY, Caller
from citewell.service.actions import Service
from citewell.store.shares import Shares

TEXT = r"^[^\x00-\x1f]*$"


class Failure(BaseModel):
    detail: str


_FAILURES = {
    400: "The body could not be read",
    401: "The key is missing, wrong or revoked",
    403: "The Host or Origin is not allowed, or a link was used for more than reading",
    404: "There is no such run, source or upload for this key",
    409: "The run is not in a state for this",
    413: "The body is too large",
    422: "The request is wrong, and `detail` says how",
    429: "The key is over a limit; see Retry-After",
    503: "The database does not answer, or the disk is full",
}


def api() -> APIRouter:
    return APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={
            code: {
                "description": text,
                "content": {"application/json": {"schema": Failure.model_json_schema()}},
            }
            for code, text in _FAILURES.items()
        },
    )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def caller(request: Request) -> Caller:
    identified: Caller = request.scope["caller"]
    return identified


async def _owner(request: Request) -> str:
    if caller(request).link_to:
        raise HTTPException(403, READ_ONLY)
    return caller(request).owner


Runs = Annotated[Service, Depends(_service)]
Owner = Annotated[str, Depends(_owner)]
Id = Annotated[str, Path(pattern=TEXT, max_length=200)]


def _reader(thread_id: Id, request: Request, service: Runs) -> str:
    who = caller(request)
    if who.link_to is None:
        sharer = Shares(service.store.database).sharer(thread_id, who.owner)
        return who.owner if sharer is None else sharer
    if who.link_to != thread_id:
        raise HTTPException(403, READ_ONLY)
    return who.owner


# In place of `Owner`, on a route that only reads a report: whoever it is shared with passes for
# its owner there.
Reader = Annotated[str, Depends(_reader)]
