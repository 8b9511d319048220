"""The life of a CatchAll job. Each step is journalled, so that none is paid for twice."""

import asyncio
import secrets
import time
from contextlib import nullcontext
from functools import partial
from itertools import count
from typing import Any

from citewell.domain.documents import Frozen
from citewell.domain.errors import CitewellError, ServiceError
from citewell.domain.report import Usage
from citewell.net.retry import TransientError, with_retries
from citewell.settings import Settings
from citewell.sources.catchall_api import (
    ENDED,
    Api,
    ApiRecord,
    ForbiddenError,
    UncertainError,
    brief,
)
from citewell.store.record import Record

Request = dict[str, Any]

# A job may take a moment to show in the list.
LOOKS = 3
LONGEST_SECONDS_BETWEEN_LOOKS = 5.0
SEARCHED_CHARACTERS = 100
PULLS = 2


class JobFailedError(ServiceError):
    """The job is over, so the key is free for the next one."""


class Harvest(Frozen):
    job: str
    entries: list[ApiRecord]
    expected: int  # by CatchAll's own count

    @property
    def whole(self) -> bool:
        return len(self.entries) >= self.expected


class _Intent(Frozen):
    """What tells our job from the others in the list, if its id is lost."""

    tag: str
    earlier: list[str]


class Jobs:
    def __init__(self, settings: Settings, record: Record) -> None:
        self._settings = settings
        self._record = record
        self._say = partial(record.say, "search")
        self._api = Api(settings, self._say)
        # A lease belongs to a run, so it would let in all of that run's jobs at once.
        self._turn = asyncio.Lock()

    async def aclose(self) -> None:
        await self._api.aclose()

    async def harvest(self, request: Request) -> Harvest:
        """The records of the one job that the run ever has for `request`."""

        async def call() -> tuple[Any, Usage]:
            leases, most = self._record.leases, self._settings.catchall_jobs
            lease = leases.lease(f"catchall {self._api.key}", most) if leases else nullcontext()
            self._say("Waiting for a turn at CatchAll")
            async with self._turn, lease:
                job = await self._finished(request)
            return (await self._pull(job)).model_dump(mode="json"), Usage()

        harvest = Harvest.model_validate(await self._record.once(["catchall pull", request], call))
        if harvest.whole:
            await self._delete(harvest.job)
        return harvest

    async def _finished(self, request: Request) -> str:
        seconds, job = self._settings.catchall_timeout, None
        try:
            async with asyncio.timeout(seconds):
                job = await self._record.once(["catchall job", request], lambda: self._job(request))
                status = await self._poll(job)
        except TimeoutError:
            what = f"CatchAll's job {job} did not finish" if job else "CatchAll took no job"
            raise ServiceError(
                f"{what} within {seconds:g} s. Raise CITEWELL_CATCHALL_TIMEOUT_SECONDS."
            ) from None
        if status == "failed":
            try:
                reason = (await self._api.pull(job, size=1)).error
            except ServiceError as error:
                reason = str(error)
            raise JobFailedError(f"CatchAll's job {job} failed: {brief(reason)}.")
        return str(job)

    async def _job(self, request: Request) -> tuple[str, Usage]:
        tag, search = f"citewell-{secrets.token_hex(6)}", request["query"][:SEARCHED_CHARACTERS]

        async def intend() -> tuple[Any, Usage]:
            earlier = [job.job_id for job in await self._api.jobs(search)]
            return _Intent(tag=tag, earlier=earlier).model_dump(), Usage()

        intent = _Intent(**await self._record.once(["catchall intent", request], intend))
        # Another tag than ours was journalled by an attempt that may have got through.
        job = await self._find(search, intent) if intent.tag != tag else None
        if job is None:
            self._record.admit_search()
            context = f"{request['context']}\n\n(Request reference, not a topic: {intent.tag})"
            try:
                job = await self._submit(request | {"context": context.strip()})
            except UncertainError as error:
                self._say(f"{error} Looking for the job in CatchAll's list.")
                if not (job := await self._find(search, intent)):
                    raise ServiceError(
                        f"{error} The job is not in its list, and was not sent again."
                    ) from None
        return job, Usage(searches=1)

    async def _find(self, search: str, intent: _Intent) -> str | None:
        """The job that was submitted with this intent. None only if there is no such job."""
        unclear = None
        for look in range(LOOKS):
            if look:
                await asyncio.sleep(
                    min(self._settings.catchall_poll, LONGEST_SECONDS_BETWEEN_LOOKS)
                )
            unclear = None
            for job in await self._api.jobs(search):
                if job.job_id not in intent.earlier:
                    context = (await self._api.pull(job.job_id, size=1)).context
                    if context and intent.tag in context:
                        return job.job_id
                    unclear = unclear if context else job.job_id
        if unclear:
            raise ServiceError(
                f"CatchAll's job {unclear} may be this run's, so no other was submitted."
            )
        return None

    async def _submit(self, request: Request) -> str:
        """Repeated only after an answer which shows that no job was made."""

        async def attempt() -> str | UncertainError:
            try:
                return await self._api.submit(request)
            except UncertainError as error:
                return error  # raising it would have it retried

        unexplained = False
        while True:
            try:
                job = await with_retries(attempt, self._settings.retry_seconds, self._say)
            except ForbiddenError as refusal:
                # A bad key cannot list its jobs either, and that error is the one to report.
                running = any(other.status not in ENDED for other in await self._api.jobs())
                busy = running or "concurren" in refusal.detail.lower()
                # The job that was in the way may just have ended, so it takes two in a row.
                if unexplained and not busy:
                    raise ServiceError(f"CatchAll refused the job: {refusal.detail}.") from None
                unexplained = not busy
                self._say("CatchAll is busy with another job for this key. Waiting.")
                await asyncio.sleep(self._settings.catchall_poll)
                continue
            if isinstance(job, UncertainError):
                raise job
            return job

    async def _poll(self, job: str) -> str:
        began = time.monotonic()
        while True:
            try:
                status = await self._api.status(job)
            except TransientError as error:
                # The job is billed whether or not we wait for it.
                self._say(f"{error} Still waiting for job {job}.")
            else:
                minutes = (time.monotonic() - began) / 60
                self._say(f"CatchAll job {job}: {brief(status)} ({minutes:.0f} min)")
                if status in ENDED:
                    return status
            await asyncio.sleep(self._settings.catchall_poll)

    async def _pull(self, job: str) -> Harvest:
        entries: dict[str, ApiRecord] = {}
        expected = 0
        for _ in range(PULLS):
            seen: set[str] = set()
            for page in count(1):
                results = await self._api.pull(job, page)
                expected = max(expected, results.valid_records or 0)
                new = {e.record_id: e for e in results.all_records or [] if e.record_id not in seen}
                seen |= new.keys()
                entries |= new
                last = results.total_pages
                if not new or (page >= last if last else len(seen) >= expected):
                    break
            if len(entries) >= expected:
                break
        self._say(f"CatchAll job {job}: {len(entries)} records")
        return Harvest(job=job, entries=list(entries.values()), expected=expected)

    async def _delete(self, job: str) -> None:
        async def call() -> tuple[Any, Usage]:
            await self._api.delete(job)
            return True, Usage()

        try:
            await self._record.once(["catchall delete", job], call)
        except CitewellError as error:
            self._say(f"Job {job} was not deleted, but its records are stored. {error}")
