"""The routes about the caller's own key."""

from fastapi import Request, Response
from pydantic import BaseModel, Field

from citewell.server.routing import Owner, Runs, api, caller
from citewell.store.keys import Key
from citewell.store.ownership import hidden_runs
from citewell.store.sessions import Sessions

router = api()


class Account(BaseModel):
    key: Key | None = Field(description="Null on a server without keys.")
    hidden_runs: int = Field(description="Made before the first key, and not yet handed to one.")


@router.get("/me")
def me(service: Runs, owner: Owner) -> Account:
    """This key's name, its limits and what it has spent today."""
    key = service.store.keys.get(owner) if owner else None
    return Account(key=key, hidden_runs=hidden_runs(service.store.database))


@router.post("/sign-out", status_code=204)
def sign_out(
    request: Request, response: Response, service: Runs, owner: Owner, everywhere: bool = False
) -> None:
    """End the session of this browser, or all of this person's. An API key stays valid."""
    sessions = Sessions(service.store.database)
    if everywhere:
        sessions.end_all(owner)
    else:
        sessions.end(caller(request).credential)
    if sign_in := request.app.state.sign_in:
        sign_in.session_cookie.clear(response)
