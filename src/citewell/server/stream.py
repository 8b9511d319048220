"""A run's events as server-sent events. Each stored event is one of them, with its number as id."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse

from citewell.server.routing import caller
from citewell.service.feed import AccessEndedError, Feed

KEEP_ALIVE_SECONDS = 10


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def stream(request: Request, run_id: str, after: int) -> EventStream:
    feed: Feed = request.app.state.feed

    async def frames() -> AsyncIterator[str]:
        yield ": open\n\n"
        following = feed.follow(run_id, after, KEEP_ALIVE_SECONDS, caller(request).credential)
        last = after
        try:
            async with aclosing(following) as batches:
                async for batch in batches:
                    ends = [at for at, e in enumerate(batch, 1) if e.data["kind"] == "finished"]
                    sent = batch[: min(ends, default=None)]
                    frames = (_frame(run_id, number, *public(event)) for number, event in sent)
                    yield "".join(frames) or ": keep-alive\n\n"
                    if ends:
                        return
                    last += len(sent)
        except AccessEndedError as error:
            # It repeats the last id, from which a client with a new key can go on.
            yield _frame(run_id, last, "error", {"message": str(error)})

    headers = {"X-Accel-Buffering": "no", "Location": f"/api/research/{run_id}/state"}
    return EventStream(frames(), headers=headers)


def _frame(run_id: str, number: int, name: str, data: dict[str, Any]) -> str:
    return f"id: {number}\nevent: {name}\ndata: {json.dumps({'thread_id': run_id, **data})}\n\n"


def public(event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name and data under which clients get a stored event."""
    own = {name: value for name, value in event.items() if name != "kind"}
    match event["kind"]:
        case "draft":
            return "draft", own
        case "finished":
            return _ending(event["report"])
        case "started":
            return _update("start", "Started")
        case "topic":
            line = f"{event['question']} ({event['state']})"
            return _update("planner" if event["state"] == "waiting" else "search", line, topic=own)
        case "problem":
            return _update("problem", event["problem"]["message"], **own)
        case "retrying":
            return _update("retry", "Going back to what was left out", withdrawn=own["problems"])
        case "usage":
            return _update("usage", f"{_usage(event['usage'])['total_tokens']:,} tokens", **own)
        case "written":
            checked = {"report": event["markdown"], "citations": event["sources"]}
            return _update("writer", "The report is checked", **checked)
    counts = {"done": event["done"], "total": event["total"]} if event["total"] else {}
    return _update(event["node"], event["message"], **counts)


def _update(node: str, line: str, **more: object) -> tuple[str, dict[str, Any]]:
    return "node_update", {"node": node, "log": [line], **more}


def _ending(report: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    status = {"status": report["status"]}
    if report["status"] == "paused":
        so_far = {name: report[name] for name in ("findings", "contradictions", "gaps")}
        return "interrupt", {"payload": report["pause"] | so_far}
    if report["status"] in ("failed", "cancelled"):
        return "error", {"message": report["problems"][-1]["message"], **status}
    return "done", {"token_usage": _usage(report["usage"]), **status}


def _usage(usage: dict[str, Any]) -> dict[str, Any]:
    return usage | {"total_tokens": usage["input_tokens"] + usage["output_tokens"]}
