"""Waiting out a service that is busy or briefly down."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from citewell.domain.errors import ServiceError

T = TypeVar("T")

FIRST_WAIT = 0.5
LONGEST_WAIT = 20.0
# A service that cannot be reached at all is more often a wrong address than a passing fault.
UNREACHABLE_PATIENCE = 3.0


class TransientError(ServiceError):
    """A failure that may pass. `patience` shortens the time for which it is worth retrying."""

    def __init__(
        self, message: str, retry_after: float | None = None, patience: float | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.patience = patience


async def with_retries(
    call: Callable[[], Awaitable[T]], seconds: float, on_wait: Callable[[str], None]
) -> T:
    """Repeat `call` after each TransientError, for up to `seconds` from the first one."""
    clock = asyncio.get_running_loop().time
    began, backoff = clock(), FIRST_WAIT
    deadline = None
    while True:
        try:
            return await call()
        except TransientError as error:
            wait = max(error.retry_after or 0, backoff * random.uniform(0.8, 1.2))
            # A model may write for longer than `seconds` before its stream fails.
            deadline = deadline or clock() + seconds
            last = deadline if error.patience is None else min(deadline, began + error.patience)
            if clock() + wait > last:
                raise
            on_wait(f"{error} Trying again in {wait:.0f} s.")
        await asyncio.sleep(wait)
        backoff = min(2 * backoff, LONGEST_WAIT)


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for. It holds either those or a date."""
    if header and re.fullmatch(r"\d{1,9}(\.\d+)?", header.strip()):
        return float(header)
    date = parsedate_tz(header or "")
    return max(mktime_tz(date) - time.time(), 0) if date and date[0] < 10_000 else None
