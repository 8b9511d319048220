"""NewsCatcher CatchAll's job routes, in the shapes of the vendor's SDK (4.0)."""

import math
import threading
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from standins.server import json_reply

STEPS = ["submitted", "analyzing", "fetching", "clustering", "enriching", "completed", "failed"]
TYPES = ("text", "number", "date", "option", "url", "company")


def entry(title, *links, published="2025-03-04T09:30:00Z", **values):
    """A record that cites `links`, with `values` as its enrichment."""
    return {
        "record_title": title,
        "enrichment": {"enrichment_confidence": "high", **values},
        "citations": [{"title": title, "link": url, "published_date": published} for url in links],
    }


def error(status, detail):
    return json_reply({"detail": detail}, status)


@dataclass
class Job:
    id: str
    request: dict
    records: list
    created_at: str
    status: str = "submitted"
    deleted: bool = False


class CatchAll:
    """`records` is a list of entries, or a function from a submitted body to one.

    A job moves one step each time that its status is asked for. `intercept(request, answer)`
    may send something other than `answer()`, with or without calling that.
    """

    key = "catchall-test-0123456789"

    def __init__(self, records=()):
        self.records = records if callable(records) else lambda body: records
        self.jobs = []
        self.at_once = 1
        self.largest_page = 1000
        self.held = False  # no job ends while this is set
        self.fails = lambda job: False
        self.withheld = 0  # records that are counted and never sent
        self.bad_key_status = 403
        self.intercept = lambda request, answer: answer()
        self._lock = threading.Lock()

    def start(self, serve, monkeypatch):
        """Serve it, and point the settings at it."""
        self.server = serve(self)
        monkeypatch.setenv("CATCHALL_API_KEY", self.key)
        monkeypatch.setenv("CITEWELL_CATCHALL_URL", self.server.url)
        monkeypatch.setenv("CITEWELL_CATCHALL_POLL_SECONDS", "0.01")
        return self

    def add(self, body):
        records = list(self.records(body))[: body.get("limit")]
        numbered = [{"record_id": uuid.uuid4().hex} | record for record in records]
        self.jobs.append(Job(str(uuid.uuid4()), body, numbered, datetime.now(UTC).isoformat()))
        return self.jobs[-1]

    def __call__(self, request):
        def answer():
            with self._lock:
                return self._answer(request)

        return self.intercept(request, answer)

    def _answer(self, request):
        if "x-api-key" not in request.headers:
            return error(401, "API key is missing")
        if (key := request.headers["x-api-key"]) != self.key:
            return error(self.bad_key_status, f"Invalid API key: {key}")
        match request.method, *request.path.split("/")[1:]:
            case "POST", "catchAll", "submit":
                return self._submit(request.json)
            case "GET", "catchAll", "jobs", "user":
                return self._list(request.query)
            case "GET", "catchAll", "status", name:
                route = self._status
            case "GET", "catchAll", "pull", name:
                route = self._pull
            case "DELETE", "catchAll", "jobs", name:
                route = self._delete
            case _:
                return error(404, "Not Found")
        job = next((job for job in self.jobs if job.id == name), None)
        return route(job, request.query) if job else error(404, "Job not found")

    def _submit(self, body):
        fields = [*body.get("validators", []), *body.get("enrichments", [])]
        valid = {
            "query": body.get("query"),
            "limit": body.get("limit", 10) >= 10,
            "validators": all(
                v.get("type") in (None, "boolean") for v in body.get("validators", [])
            ),
            "enrichments": all(field.get("type") in TYPES for field in body.get("enrichments", [])),
            "name": all(field.get("name") and field.get("description") for field in fields),
        }
        if wrong := [name for name, fine in valid.items() if not fine]:
            detail = {"msg": "Invalid value", "type": "value_error"}
            return error(422, [{"loc": ["body", name], **detail} for name in wrong])
        if "start_date" in body and "end_date" in body:
            start, end = (datetime.fromisoformat(body[name]) for name in ("start_date", "end_date"))
            if not timedelta(0) < end - start <= timedelta(30):
                return error(400, "The date range must be within 30 days")
        if sum(job.status not in STEPS[-2:] for job in self.jobs) >= self.at_once:
            return error(403, "Jobs concurrency limit reached")
        return json_reply({"job_id": self.add(body).id})

    def _status(self, job, query):
        if job.status in STEPS[:4]:
            job.status = STEPS[STEPS.index(job.status) + 1]
        elif job.status == "enriching" and not self.held:
            job.status = "failed" if self.fails(job) else "completed"
        steps = [
            {"status": step, "order": order, "completed": order <= STEPS.index(job.status)}
            for order, step in enumerate(STEPS, 1)
        ]
        return json_reply({"job_id": job.id, "status": job.status, "steps": steps})

    def _pull(self, job, query):
        records = job.records if job.status == "completed" else []
        shown, paging = self._page(records[self.withheld :], query)
        echoed = ("query", "context", "validators", "enrichments", "limit")
        return json_reply(
            {name: job.request.get(name) for name in echoed}
            | {
                "job_id": job.id,
                "status": job.status,
                "error": "Clustering ran out of time" if job.status == "failed" else None,
                "date_range": {name: job.request.get(name) for name in ("start_date", "end_date")},
                "candidate_records": len(records),
                "valid_records": len(records),
                "all_records": shown,
            }
            | paging
        )

    def _list(self, query):
        jobs = [
            {"job_id": job.id, "query": text, "created_at": job.created_at, "status": job.status}
            for job in reversed(self.jobs)
            if query.get("search", "").lower() in (text := job.request["query"]).lower()
            if not job.deleted
        ]
        shown, paging = self._page(jobs, query)
        return json_reply({"total": len(jobs), "jobs": shown} | paging)

    def _delete(self, job, query):
        job.deleted = True
        return json_reply({"success": True, "message": "Job deleted", "job_id": job.id})

    def _page(self, items, query):
        page, size = int(query.get("page", 1)), int(query.get("page_size", 100))
        size = min(size, self.largest_page)
        paging = {"page": page, "page_size": size, "total_pages": math.ceil(len(items) / size)}
        return items[(page - 1) * size : page * size], paging
