"""Working through a table's paid steps, a few at a time."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def in_turns(items: Iterable[T], step: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """If a step fails, no other begins. Those under way have been paid for, and still end."""
    waiting = deque(items)

    async def work() -> None:
        while waiting:
            try:
                await step(waiting.popleft())
            except BaseException:
                waiting.clear()
                raise

    for ending in await asyncio.gather(*(work() for _ in range(at_once)), return_exceptions=True):
        if ending:
            raise ending
