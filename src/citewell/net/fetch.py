"""The one path by which pages are downloaded."""

import asyncio
import socket
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

import httpx2

from citewell.domain.errors import UnreadableError
from citewell.net.guard import RefusedAddressError, check_address

USER_AGENT = f"citewell/{version('citewell')} (open-source research agent)"
MAX_BYTES = 50 * 2**20
MAX_REDIRECTS = 10


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    content_type: str | None
    body: bytes


class Fetcher:
    def __init__(self, allow_hosts: Collection[str], deadline: float) -> None:
        self._allow_hosts = allow_hosts
        self._deadline = deadline

    @cached_property
    def _transport(self) -> httpx2.AsyncHTTPTransport:
        # Requests go to an address, not a name, so a kept connection could serve the wrong host.
        return httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0))

    async def fetch(self, url: str) -> Page:
        """Raises UnreadableError with the cause."""
        try:
            async with asyncio.timeout(self._deadline):
                return await self._follow(httpx2.URL(url))
        except TimeoutError:
            raise UnreadableError(f"it did not arrive within {self._deadline:g} s") from None
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise UnreadableError(f"the address is not valid ({error})") from None
        except (httpx2.HTTPError, OSError) as error:
            raise UnreadableError(f"the connection failed ({error!r})") from None

    async def _follow(self, url: httpx2.URL) -> Page:
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._send(url)
            try:
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                if not response.is_success:
                    raise UnreadableError(f"the server answered {response.status_code}")
                body = await read_body(response, MAX_BYTES)
            finally:
                await response.aclose()
            final = url.copy_with(fragment=None, userinfo=b"")
            return Page(str(final), response.headers.get("content-type"), body)
        raise UnreadableError(f"it redirects more than {MAX_REDIRECTS} times")

    async def _send(self, url: httpx2.URL) -> httpx2.Response:
        """Connect to the very address that was checked, so a second look-up cannot change it."""
        if url.scheme not in ("http", "https") or not url.host:
            raise RefusedAddressError("only http and https addresses are fetched")
        host = url.raw_host.decode()
        port = url.port or (443 if url.scheme == "https" else 80)
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        for address in addresses:
            check_address(host, port, address, self._allow_hosts)
        headers = {
            "Host": url.netloc.decode(),
            "User-Agent": USER_AGENT,
            "Accept": "text/html, application/pdf, text/*;q=0.9, */*;q=0.5",
            "Accept-Encoding": "gzip, deflate",
        }
        while True:
            request = httpx2.Request(
                "GET",
                url.copy_with(host=addresses.pop(0)),
                headers=headers,
                extensions={"sni_hostname": host},
            )
            try:
                return await self._transport.handle_async_request(request)
            except httpx2.ConnectError:
                if not addresses:
                    raise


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
