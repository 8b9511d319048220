"""One guarded request, made directly or through the user's proxy."""

import asyncio
import socket
from collections.abc import Collection
from functools import cache
from ssl import SSLContext
from urllib.request import getproxies, proxy_bypass

import httpx2

from citewell.domain.errors import UnreadableError
from citewell.net.guard import RefusedAddressError, check_address, check_name


@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


def _transport(proxy: str | None = None) -> httpx2.AsyncHTTPTransport:
    # Requests go to an address, not a name, so a kept connection could serve the wrong host.
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.AsyncHTTPTransport(verify=_tls(), limits=limits, proxy=proxy)


async def get(
    url: httpx2.URL, headers: dict[str, str], allowed: Collection[str]
) -> httpx2.Response:
    """The response, unread. No redirect is followed, and no cookie or credential is sent."""
    if url.scheme not in ("http", "https") or not url.host:
        raise RefusedAddressError("only http and https addresses are fetched")
    host = url.raw_host.decode()
    port = url.port or (443 if url.scheme == "https" else 80)
    proxy = _proxy_for(url)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        if proxy is None:
            raise UnreadableError(f"the name {host} could not be looked up") from None
        # Many closed networks resolve outside names only at the proxy.
        check_name(host, port, allowed)
        found = []
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in addresses:
        check_address(host, port, address, allowed)

    if proxy:
        return await _transport(proxy).handle_async_request(
            httpx2.Request("GET", url, headers=headers)
        )
    # Connect to the very address that was checked, so that a second look-up cannot change it.
    while True:
        request = httpx2.Request(
            "GET",
            url.copy_with(host=addresses.pop(0)),
            headers={"Host": url.netloc.decode(), **headers},
            extensions={"sni_hostname": host},
        )
        try:
            return await _transport().handle_async_request(request)
        except httpx2.ConnectError:
            if not addresses:
                raise


def _proxy_for(url: httpx2.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise UnreadableError("the proxy is not an HTTP proxy; set HTTPS_PROXY to one that is")
    return proxy
