"""The routes that start, follow and read runs."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Header, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel
from pydantic_core import to_json

from citewell.domain.errors import ConflictError, UsageError
from citewell.domain.options import Options
from citewell.domain.report import Report, Status, Usage
from citewell.domain.unfinished import has_work_left
from citewell.jobs.editing.editor import undone_to
from citewell.report.formats.view import view
from citewell.server.routing import TEXT, Id, Owner, Reader, Runs, api
from citewell.server.stream import EventStream, stream
from citewell.service import requests
from citewell.service.actions import Service
from citewell.service.capabilities import Choices
from citewell.service.caps import require_room
from citewell.service.watching import actions as watching
from citewell.store.runs import GroupSummary, RunSummary

router = api()


class Accepted(BaseModel):
    thread_id: str
    status: Status


class Page(BaseModel):
    runs: Sequence[GroupSummary | RunSummary]
    next: str | None  # give it as `after` for the following page


Once = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=200, description="A repeat gives the same run."),
]
SSE: dict[str, Any] = {"response_class": EventStream}


def _accepted(service: Service, run_id: str) -> Accepted:
    return Accepted(thread_id=run_id, status=service.store.summary(run_id).status)


@router.get("/options")
def options(service: Runs) -> Choices:
    """The sources, models and MCP tools that a run may pick from."""
    return service.capabilities.choices


@router.post("/research/stream", **SSE)
def research_and_stream(
    body: requests.Research, request: Request, service: Runs, owner: Owner, once: Once = None
) -> EventStream:
    """Start research, and follow its events. The run goes on if the connection drops."""
    return stream(request, service.research(owner, body, once), 0)


@router.post("/research", status_code=202)
def research(body: requests.Research, service: Runs, owner: Owner, once: Once = None) -> Accepted:
    """Start research without following it."""
    return _accepted(service, service.research(owner, body, once))


@router.post("/table", status_code=202)
def table(body: requests.Tabling, service: Runs, owner: Owner, once: Once = None) -> Accepted:
    """Start a table: of all that answers a list question, or with a row for each given one."""
    return _accepted(service, service.table(owner, body, once))


@router.post("/research/{thread_id}/extend", status_code=202)
def extend(
    thread_id: Id, body: requests.Extending, service: Runs, owner: Owner, once: Once = None
) -> Accepted:
    """Start a new run that adds columns or rows to a table. It pays only for the new cells."""
    return _accepted(service, service.extend(owner, thread_id, body, once))


@router.post("/check", status_code=202)
def check(body: requests.Checking, service: Runs, owner: Owner, once: Once = None) -> Accepted:
    """Start checking a report, pasted as Markdown or uploaded, against the pages it cites."""
    return _accepted(service, service.check(owner, body, once))


@router.get("/research")
def runs(
    service: Runs,
    owner: Owner,
    q: Annotated[str, Query(max_length=200, pattern=TEXT, description="Words, or an id.")] = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    after: Annotated[str, Query(max_length=200, pattern=TEXT)] = "",
    grouped: Annotated[bool, Query(description="Only one run for each group.")] = False,
    group: Annotated[
        str, Query(max_length=200, pattern=TEXT, description="Only this run's group.")
    ] = "",
) -> Page:
    """This key's runs, newest first. A group is a run with its refreshes and extensions."""
    if grouped and group:
        raise UsageError("Give either `grouped` or `group`, not both.")
    if grouped:
        heads, following = service.grouped(owner, q, limit, after)
        return Page(runs=heads, next=following)
    found = service.runs(owner, q, limit + 1, after, group)
    return Page(runs=found[:limit], next=found[limit - 1].id if len(found) > limit else None)


@router.get("/research/{thread_id}/state")
def state(thread_id: Id, service: Runs, owner: Reader) -> Report:
    """The result so far."""
    return service.report(owner, thread_id)


@router.get("/research/{thread_id}/view", include_in_schema=False)
def state_for_the_app(thread_id: Id, service: Runs, owner: Owner) -> Response:
    """Internal: it changes with the web app."""
    report = service.report(owner, thread_id)
    html, data = view(report)
    shown = report.model_dump(
        mode="json",
        include={"id", "question", "status", "kind", "usage", "pause", "revision", "edits"},
    )
    stored = service.store.options(thread_id)
    more = {
        "undoable": undone_to(report) is not None,
        "unfinished": has_work_left(report),
        "caps": stored.model_dump(include={"max_cost", "max_tokens", "timeout"}, exclude_none=True),
        "spent": [problem.cap.name for problem in report.problems if problem.cap],
        "watch": watching.of_run(service.store, thread_id),
    }
    body = to_json(shown | more | {"html": html, "data": data})
    return Response(body, media_type="application/json")


@router.post("/caps", status_code=204, include_in_schema=False)
async def check_caps(
    body: requests.Spending,
    service: Runs,
    owner: Owner,
    run: Annotated[str, Query(max_length=200, pattern=TEXT)] = "",
) -> None:
    """Internal: the web app asks before it starts a run, or goes on with the given one."""
    base, spent = Options(), Usage()
    if run:
        spent = (await asyncio.to_thread(service.report, owner, run)).usage
        base = Options(models=(await asyncio.to_thread(service.store.options, run)).models)
    await require_room(service.capabilities, service.capabilities.spending(body, base), spent)


@router.get("/research/{thread_id}/events", **SSE)
def events(
    thread_id: Id,
    request: Request,
    service: Runs,
    owner: Owner,
    after: Annotated[int, Header(alias="Last-Event-ID", ge=0, le=10**9)] = 0,
) -> EventStream:
    """The run's events, from the start or after the given one."""
    service.store.summary(thread_id, owner)
    return stream(request, thread_id, after)


@router.post("/research/{thread_id}/resume", **SSE)
def resume(
    thread_id: Id, verdict: requests.Verdict, request: Request, service: Runs, owner: Owner
) -> EventStream:
    """Approve a paused run, or send it back to planning with feedback."""
    after = service.answer(owner, thread_id, verdict.approved, verdict.feedback, verdict.pause)
    return stream(request, thread_id, after)


@router.post("/research/{thread_id}/answer", **SSE)
def answer(
    thread_id: Id, said: requests.Answer, request: Request, service: Runs, owner: Owner
) -> EventStream:
    """Answer the clarifying questions of a paused run."""
    pause = service.report(owner, thread_id).pause
    if pause is None or pause.kind != "clarification":
        raise ConflictError(f"Run {thread_id} has asked no question.")
    named = pause.id if said.pause is None else said.pause
    after = service.answer(owner, thread_id, True, said.answer, named)
    return stream(request, thread_id, after)


@router.post("/research/{thread_id}/cancel")
def cancel(thread_id: Id, service: Runs, owner: Owner) -> Accepted:
    """Stop a run. What it has paid for is kept, for a retry."""
    service.cancel(owner, thread_id)
    return _accepted(service, thread_id)


@router.post("/research/{thread_id}/retry", status_code=202)
def retry(
    thread_id: Id, service: Runs, owner: Owner, body: requests.Spending | None = None
) -> Accepted:
    """Go on with a run that failed, was cancelled or is partial. The body may raise its caps."""
    service.retry(owner, thread_id, body or requests.Spending.model_validate({}))
    return _accepted(service, thread_id)


@router.post("/research/{thread_id}/refresh", status_code=202)
def refresh(
    thread_id: Id,
    service: Runs,
    owner: Owner,
    body: requests.Refreshing | None = None,
    once: Once = None,
) -> Accepted:
    """Start a new run that brings this one up to date."""
    request = body or requests.Refreshing.model_validate({})
    return _accepted(service, service.refresh(owner, thread_id, request, once))


@router.delete("/research/{thread_id}", status_code=204)
def delete(
    thread_id: Id,
    service: Runs,
    owner: Owner,
    uploads: Annotated[
        bool, Query(description="Also its uploads that no other run or collection uses.")
    ] = False,
) -> None:
    """Delete a run with its sources, stopping it if need be."""
    service.delete(owner, thread_id, uploads)


@router.get("/research/{thread_id}/sources/{number}", response_class=PlainTextResponse)
def source_text(thread_id: Id, number: int, service: Runs, owner: Reader) -> str:
    """The stored text of a source. Quotes give their offsets in it, in code points."""
    service.store.summary(thread_id, owner)
    return service.store.source_text(thread_id, number)
