"""One provider's connection: its key, deadline and retries, and what its errors mean."""

import asyncio
from collections.abc import Callable, Mapping

import httpx2

from citewell.domain.errors import KeyRejectedError, ServiceError, UnreadableError
from citewell.net.fetch import read_body, user_agent
from citewell.net.retry import UNREACHABLE_PATIENCE, TransientError, with_retries
from citewell.settings import Settings
from citewell.sources.providers import registry
from citewell.sources.providers.base import Hit, Query

MAX_REPLY_BYTES = 20 * 2**20


class Service:
    def __init__(self, name: str, settings: Settings, on_wait: Callable[[str], None]) -> None:
        self.name = name
        self._provider = registry.load(name)
        self._settings = settings
        self._on_wait = on_wait
        self._base_url = settings.variable(registry.url_variable(name)) or self._provider.base_url
        self._client = httpx2.AsyncClient(
            headers={"User-Agent": user_agent(settings)}, timeout=None
        )
        self.key = settings.key(self._provider.key_variable or "")

    async def aclose(self) -> None:
        await self._client.aclose()

    async def search(self, query: Query) -> list[Hit]:
        try:
            return (await self._provider.search(query, self))[: query.limit]
        except ValueError:
            raise ServiceError(f"{self.name} sent a reply that is not a search result.") from None

    async def send(
        self,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        json: object = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        async def attempt() -> bytes:
            method, url = "GET" if json is None else "POST", self._base_url.rstrip("/") + path
            deadline = self._settings.search_timeout
            try:
                async with (
                    asyncio.timeout(deadline),
                    self._client.stream(
                        method, url, params=params, json=json, headers=headers
                    ) as response,
                ):
                    self._raise_for_status(response)
                    return await read_body(response, MAX_REPLY_BYTES)
            except TimeoutError:
                raise ServiceError(f"{self.name} did not answer within {deadline:g} s.") from None
            except UnreadableError as error:
                raise ServiceError(f"{self.name}'s reply was refused: {error}.") from None
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                message = f"Cannot reach {self.name} at {self._base_url}: {type(error).__name__}."
                raise TransientError(message, patience=UNREACHABLE_PATIENCE) from None

        return await with_retries(attempt, self._settings.retry_seconds, self._on_wait)

    def _raise_for_status(self, response: httpx2.Response) -> None:
        status, variable = response.status_code, self._provider.key_variable
        if status in (401, 403):
            raise KeyRejectedError(f"{self.name} rejected its key ({status}). Check {variable}.")
        if status in (402, 432, 433):
            raise KeyRejectedError(
                f"{self.name}'s quota is spent ({status}). Raise the plan's limit for {variable}."
            )
        if status == 429 or status >= 500:
            wait = response.headers.get("retry-after", "")
            raise TransientError(
                f"{self.name} answered {status}.", float(wait) if wait.isdecimal() else None
            )
        if not response.is_success:
            raise ServiceError(f"{self.name} answered {status}.")
