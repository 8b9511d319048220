"""The one path by which pages are downloaded."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import httpx2
from protego import Protego

from citewell.domain.documents import now
from citewell.domain.errors import UnreadableError
from citewell.net import connection, pacing
from citewell.net.cache import Page, PageCache
from citewell.net.guard import RefusedAddressError
from citewell.net.retry import retry_after
from citewell.settings import Settings

ROBOT_NAME = "citewell"
MAX_BYTES = 50 * 2**20
MAX_ROBOTS_BYTES = 2**20
MAX_REDIRECTS = 10
MAX_AT_ONCE = 64
MAX_AT_ONCE_PER_HOST = 6
HOST_INTERVAL = 0.05
# After a host says "too many requests": the pace from then on, and the tries that a page gets.
THROTTLED_INTERVAL = 0.5
THROTTLED_TRIES = 3
# A request that has taken this long stops holding up the others to its host.
STALLED_SECONDS = 1.0


class RobotsError(UnreadableError):
    """The site asks robots not to read the page."""


def user_agent(settings: Settings) -> str:
    contact = f"; {settings.contact}" if settings.contact else ""
    return f"{ROBOT_NAME}/{version('citewell')} (open-source research agent{contact})"


class Fetcher:
    """For one event loop. Pacing and the cache are shared with other fetchers."""

    def __init__(self, settings: Settings) -> None:
        self._allowed = settings.allow_hosts
        self._deadline = settings.search_timeout
        self._headers = {
            "User-Agent": user_agent(settings),
            "Accept": "text/html, application/pdf, text/*;q=0.9, */*;q=0.5",
            "Accept-Encoding": "gzip, deflate",
        }
        # A page that needed an allowed host must not be served once it is no longer allowed.
        scope = ",".join(sorted(self._allowed))
        self._cache = PageCache(settings.home / "pages", 3600 * settings.page_cache_hours, scope)
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)
        self._host_slots: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(MAX_AT_ONCE_PER_HOST)
        )
        self._intervals: dict[str, float] = {}
        self._rules: dict[str, Protego | None] = {}
        self._reading_rules: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def fetch(self, url: str, *, fresh: bool = False) -> Page:
        """The page, from the cache unless it must be `fresh`. Raises UnreadableError."""
        if not fresh and (cached := await asyncio.to_thread(self._cache.get, url)):
            return cached
        try:
            address = httpx2.URL(url)
            async with self._slot(_origin(address)), asyncio.timeout(self._deadline):
                page, storable = await self._page(address)
        except TimeoutError:
            raise UnreadableError(f"it did not arrive within {self._deadline:g} s") from None
        except (httpx2.InvalidURL, UnicodeError, OverflowError) as error:
            raise UnreadableError(f"the address is not valid ({error})") from None
        except (httpx2.HTTPError, OSError) as error:
            cause = str(error) or type(error).__name__
            raise UnreadableError(f"the connection failed ({cause})") from None
        if storable:
            await asyncio.to_thread(self._cache.put, url, page)
        return page

    async def forget(self, url: str) -> None:
        """Drop a cached reply that turned out not to be the page."""
        await asyncio.to_thread(self._cache.forget, url)

    @asynccontextmanager
    async def _slot(self, origin: str) -> AsyncIterator[None]:
        host_slots = self._host_slots[origin]
        await host_slots.acquire()
        released = False

        def release() -> None:
            nonlocal released
            if not released:
                released = True
                host_slots.release()

        timer = asyncio.get_running_loop().call_later(STALLED_SECONDS, release)
        try:
            async with self._slots:
                yield
        finally:
            timer.cancel()
            release()

    async def _page(self, url: httpx2.URL) -> tuple[Page, bool]:
        async with self._open(url, obey_robots=True) as (final, response):
            if not response.is_success:
                answer = (
                    f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
                )
                raise UnreadableError(f"the server answered {answer.strip()}")
            body = await read_body(response, MAX_BYTES)
        page = Page(str(final), response.headers.get("content-type"), body, now())
        return page, "no-store" not in response.headers.get("cache-control", "").lower()

    @asynccontextmanager
    async def _open(
        self, url: httpx2.URL, obey_robots: bool
    ) -> AsyncIterator[tuple[httpx2.URL, httpx2.Response]]:
        """The last response in a chain of redirects, every link of which is guarded."""
        for _ in range(MAX_REDIRECTS + 1):
            url = url.copy_with(fragment=None, userinfo=b"")
            if obey_robots:
                await self._check_robots(url)
            response = await self._paced(url)
            try:
                if not response.has_redirect_location:
                    yield url, response
                    return
                url = url.join(response.headers["location"])
            finally:
                await response.aclose()
        raise UnreadableError(f"it redirects more than {MAX_REDIRECTS} times")

    async def _paced(self, url: httpx2.URL) -> httpx2.Response:
        origin, tries = _origin(url), 0
        while True:
            await pacing.wait_turn(origin, self._intervals.get(origin, HOST_INTERVAL))
            response = await connection.get(url, self._headers, self._allowed)
            tries += 1
            wait = retry_after(response.headers.get("retry-after"))
            throttled = response.status_code == 429 or (
                response.status_code == 503 and wait is not None
            )
            if not throttled:
                return response
            self._intervals[origin] = max(self._intervals.get(origin, 0), THROTTLED_INTERVAL)
            if tries == THROTTLED_TRIES or (wait or 0) > self._deadline / 2:
                return response
            await response.aclose()
            pacing.hold(origin, wait or THROTTLED_INTERVAL)

    async def _check_robots(self, url: httpx2.URL) -> None:
        origin = _origin(url)
        async with self._reading_rules[origin]:
            if origin not in self._rules:
                self._rules[origin] = await self._read_rules(url)
        rules = self._rules[origin]
        if rules is None:
            raise RobotsError("the site's robots.txt gave a server error, which means keep out")
        if not rules.can_fetch(str(url), ROBOT_NAME):
            raise RobotsError("the site's robots.txt asks robots not to read it")

    async def _read_rules(self, url: httpx2.URL) -> Protego | None:
        """As RFC 9309 has it: no file allows everything, and a server error allows nothing."""
        body = b""
        try:
            async with self._open(url.join("/robots.txt"), obey_robots=False) as (_, response):
                if response.is_server_error:
                    return None
                if response.is_success:
                    body = await read_body(response, MAX_ROBOTS_BYTES)
        except RefusedAddressError:
            raise
        except UnreadableError:
            # Endless redirects or an oversized reply are no robots.txt. If the host itself is
            # at fault, the request for the page reports that next.
            body = b""
        rules = Protego.parse(body.decode("utf-8-sig", errors="replace"))
        if delay := rules.crawl_delay(ROBOT_NAME):
            self._intervals[_origin(url)] = min(delay, self._deadline)
        return rules


def _origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


async def read_body(response: httpx2.Response, limit: int) -> bytes:
    """The decompressed body, refused as soon as it is known to be over `limit` bytes."""
    too_large = UnreadableError(f"it is over the limit of {limit // 2**20} MB")
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)
