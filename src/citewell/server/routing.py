"""What the routes under /api share."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from citewell.service.actions import Service

TEXT = r"^[^\x00-\x1f]*$"


class Failure(BaseModel):
    detail: str


_FAILURES = {
    400: "The body could not be read",
    401: "The key is missing, wrong or revoked",
    403: "The Host or Origin is not allowed",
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


async def _owner(request: Request) -> str:
    return str(request.scope["owner"])


Runs = Annotated[Service, Depends(_service)]
Owner = Annotated[str, Depends(_owner)]
Id = Annotated[str, Path(pattern=TEXT, max_length=200)]
