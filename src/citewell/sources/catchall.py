"""Records from NewsCatcher CatchAll: a question as bounded jobs, and their results as records."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from citewell.domain.documents import Frozen
from citewell.domain.errors import KeyRejectedError, ServiceError
from citewell.domain.options import Filters, Options
from citewell.domain.report import Column, Problem, Usage
from citewell.net.urls import is_web
from citewell.settings import Settings
from citewell.sources import dates
from citewell.sources.catchall_api import ApiRecord
from citewell.sources.catchall_jobs import Harvest, JobFailedError, Jobs, Request
from citewell.store.record import Record

DAYS_PER_JOB = 30
MIN_LIMIT = 10

_CONFIDENCE = "enrichment_confidence"  # CatchAll adds it to every record
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


class CitedLink(Frozen):
    url: str
    title: str = ""
    published: str | None = None


class Found(Frozen):
    """One record. Its values, by column name, are CatchAll's word until a page bears them out."""

    title: str
    values: dict[str, object] = {}
    links: list[CitedLink] = []


class CatchAll:
    def __init__(self, options: Options, settings: Settings, record: Record) -> None:
        self._filters = options.filters
        self._alone = not (
            options.has_files or options.urls or options.search or options.model_search
        )
        self._limit = settings.catchall_limit
        self._record = record
        self._jobs = Jobs(settings, record)

    async def aclose(self) -> None:
        await self._jobs.aclose()

    async def records(
        self, question: str, context: str, conditions: Sequence[str], columns: Sequence[Column]
    ) -> list[Found]:
        """The latest dates first. What goes wrong is noted, but a lone source's bad key raises."""
        fields = _fields(columns)
        asked = _asking(question, context, conditions, fields)
        requests = [asked | window for window in await self._windows()]
        found: list[Found] = []
        for request in requests:
            self._record.say("search", f"Searching CatchAll, {_days(request)}: {question}")
            try:
                harvest = await self._jobs.harvest(request)
            except JobFailedError as error:
                self._note("search_failed", f"{error} {_days(request)} is left out.")
            except (ServiceError, KeyRejectedError) as error:
                if isinstance(error, KeyRejectedError) and self._alone and not found:
                    raise
                # A job may still be running, and earlier dates would meet the same refusal.
                rest = request | {"start_date": requests[-1]["start_date"]}
                self._note("search_failed", f"{error} {_days(rest)} is left out.")
                break
            else:
                self._note_gaps(request, harvest)
                found += [_found(entry, fields) for entry in harvest.entries]
        return found

    async def _windows(self) -> list[Request]:
        """Journalled, or a run that resumed on another day would ask for other jobs."""

        async def call() -> tuple[Any, Usage]:
            return windows(self._filters, self._limit, datetime.now(UTC)), Usage()

        request = ["catchall dates", self._filters.model_dump(mode="json")]
        planned: list[Request] = await self._record.once(request, call)
        first, since = planned[-1]["start_date"][:10], self._filters.since
        if since is None:
            message = f"CatchAll was not asked for pages before {first}. To go back, give --since."
            self._note("search_limited", message)
        elif since.isoformat() < first:
            self._note(
                "search_limited",
                f"CatchAll was not asked for pages before {first}: each {DAYS_PER_JOB} days take "
                f"{MIN_LIMIT} of the records allowed. Raise CITEWELL_CATCHALL_LIMIT.",
            )
        return planned

    def _note_gaps(self, request: Request, harvest: Harvest) -> None:
        if not harvest.whole:
            self._note(
                "search_failed",
                f"CatchAll sent {len(harvest.entries)} of the {harvest.expected} records of job "
                f"{harvest.job}. The job was not deleted.",
            )
        if harvest.expected >= request["limit"]:
            self._note(
                "search_limited",
                f"CatchAll stopped at {request['limit']} records for {_days(request)}, and there "
                "may be more. Raise CITEWELL_CATCHALL_LIMIT.",
            )

    def _note(self, kind: str, message: str) -> None:
        self._record.note(Problem(kind=kind, message=message))


def windows(filters: Filters, limit: int, now: datetime) -> list[Request]:
    """Each job's dates and share of `limit`, the latest first, as far back as the limit pays."""
    last = min(filters.until or date.max, now.date())
    days = max((last - filters.since).days + 1, 1) if filters.since else DAYS_PER_JOB
    offsets = range(0, days, DAYS_PER_JOB)[: limit // MIN_LIMIT]
    share, spare = divmod(limit, len(offsets))

    def moment(days_back: int, at: time) -> str:
        day = last - timedelta(days_back)
        return min(datetime.combine(day, at, UTC), now).strftime("%Y-%m-%dT%H:%M:%SZ")

    return [
        {
            "start_date": moment(min(offset + DAYS_PER_JOB, days) - 1, time.min),
            "end_date": moment(offset, time.max),
            "limit": share + (number < spare),
        }
        for number, offset in enumerate(offsets)
    ]


def _days(request: Request) -> str:
    return f"{request['start_date'][:10]} to {request['end_date'][:10]}"


def _fields(columns: Sequence[Column]) -> dict[str, Column]:
    """The columns by the snake_case names that CatchAll prefers."""
    fields: dict[str, Column] = {}
    for number, column in enumerate(columns, 1):
        name = "_".join(re.findall(r"[a-z0-9]+", column.name.lower()))
        name = name if name[:1].isalpha() else f"column_{number}"
        while name in fields or name == _CONFIDENCE:
            name += f"_{number}"
        fields[name] = column
    return fields


def _asking(
    question: str, context: str, conditions: Sequence[str], fields: dict[str, Column]
) -> Request:
    """CatchAll makes up its own validators and enrichments when it is sent none."""
    validators = [
        {"name": f"condition_{number}", "description": condition, "type": "boolean"}
        for number, condition in enumerate(conditions, 1)
    ]
    enrichments = [
        {"name": name, "description": f"{column.name} (yes or no)", "type": "option"}
        if column.type == "boolean"
        else {"name": name, "description": column.name, "type": column.type}
        for name, column in fields.items()
    ]
    lists = {"validators": validators, "enrichments": enrichments}
    return {"query": question, "context": context} | {k: v for k, v in lists.items() if v}


def _found(entry: ApiRecord, fields: dict[str, Column]) -> Found:
    values: dict[str, object] = {}
    for name, value in (entry.enrichment or {}).items():
        column = fields.get(name)
        if isinstance(value, dict) and isinstance(value.get("metadata"), dict):
            value = value["metadata"].get("name") or value.get("source_text")  # a company
        if column and column.type == "boolean":
            value = _ANSWERS.get(str(value).strip().lower())
        if value not in (None, "") and (column or not fields) and name != _CONFIDENCE:
            values[column.name if column else name] = value
    links = {
        url: CitedLink(url=url, title=cited.title or "", published=dates.iso(cited.published_date))
        for cited in entry.citations or []
        if is_web(url := (cited.link or "").strip())
    }
    return Found(title=entry.record_title or "", values=values, links=list(links.values()))
