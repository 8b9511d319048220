import asyncio
import gzip
import os
import socket
import threading

import pytest
from standins.server import Reply
from standins.tavily import site

from citewell.domain.errors import UnreadableError
from citewell.net import fetch
from citewell.net.fetch import Fetcher
from citewell.net.guard import RefusedAddressError, check_address, check_name, is_public
from citewell.net.retry import retry_after
from citewell.net.urls import canonical
from citewell.settings import Settings

pytestmark = pytest.mark.anyio


def fetcher(allow="127.0.0.1", **variables):
    return Fetcher(Settings.of({**os.environ, "CITEWELL_ALLOW_HOSTS": allow, **variables}))


def paths(server):
    return [request.path for request in server.requests if request.path != "/robots.txt"]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_private_addresses_are_not_public(address):
    assert not is_public(address)


def test_public_and_allowed_addresses_pass():
    assert is_public("93.184.216.34") and is_public("2606:4700::1111")
    check_address("Wiki.Corp", 80, "10.0.0.5", ["wiki.corp"])
    check_address("wiki.corp", 8080, "10.0.0.5", ["wiki.corp:8080"])
    with pytest.raises(RefusedAddressError):
        check_address("wiki.corp", 22, "10.0.0.5", ["wiki.corp:8080"])


def test_canonical_urls():
    assert canonical("http://WWW.a.test/x/?b=1&utm_source=n&a=2#top") == canonical(
        "https://a.test/x?a=2&b=1"
    )
    assert canonical("https://a.test/x?id=1") != canonical("https://a.test/x?id=2")


async def test_a_private_host_is_never_contacted(serve):
    server = serve(site({"/": "secret"}))
    for url in (server.url, server.url.replace("127.0.0.1", "localhost")):
        with pytest.raises(RefusedAddressError):
            await fetcher(allow="").fetch(url)
    assert server.requests == []


async def test_each_redirect_is_checked(serve):
    inner = serve(site({"/": "secret"}), host="127.0.0.2")
    outer = serve(
        site(
            {
                "/out": Reply(status=302, headers={"Location": inner.url}),
                "/file": Reply(status=302, headers={"Location": "file:///notes.txt"}),
                "/moved": Reply(status=301, headers={"Location": "/here"}),
                "/here": "arrived",
            }
        )
    )
    page = await fetcher().fetch(f"{outer.url}/moved")
    assert (page.url, page.body) == (f"{outer.url}/here", b"arrived")
    for path in ("/out", "/file"):
        with pytest.raises(RefusedAddressError):
            await fetcher().fetch(outer.url + path)
    assert inner.requests == []


async def test_a_page_that_drips_is_dropped_at_the_deadline(serve):
    over = threading.Event()

    def drip():
        while not over.wait(0.05):
            yield b"x"

    server = serve(site({"/": Reply(drip())}))
    with pytest.raises(UnreadableError, match=r"within 0\.3 s"):
        await fetcher(SEARCH_TIMEOUT_SECONDS="0.3").fetch(server.url)
    over.set()


async def test_the_size_limit_applies_after_decompression(serve):
    bomb = gzip.compress(bytes(fetch.MAX_BYTES + 1), 1)
    server = serve(site({"/": Reply(bomb, headers={"Content-Encoding": "gzip"})}))
    with pytest.raises(UnreadableError, match="limit of 50 MB"):
        await fetcher().fetch(server.url)


async def test_a_declared_size_past_the_limit_is_refused_unread(serve):
    server = serve(site({"/": Reply(iter([b"x"]), headers={"Content-Length": 10**10})}))
    with pytest.raises(UnreadableError, match="limit of 50 MB"):
        await fetcher().fetch(server.url)


async def test_the_checked_address_is_the_one_connected_to(serve, monkeypatch):
    """A name that resolves to an allowed address first, and to another one after that."""
    server = serve(site({"/": "first"}))
    resolve, asked = socket.getaddrinfo, []

    def shifting(host, *args, **kwargs):
        if host in ("shifty.test", b"shifty.test"):
            asked.append(host)
            host = "127.0.0.1" if len(asked) <= 2 else "127.0.0.2"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", shifting)
    url = server.url.replace("127.0.0.1", "shifty.test")
    assert (await fetcher().fetch(url)).body == b"first"
    assert server.requests[-1].headers["Host"] == url.removeprefix("http://")
    with pytest.raises(RefusedAddressError):
        await fetcher().fetch(f"{url}/again")


async def test_robots_txt_is_read_once_and_obeyed_after_redirects(serve):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: citewell\nDisallow: /private"
    moved = Reply(status=302, headers={"Location": "/private/a"})
    server = serve(site({"/robots.txt": rules, "/open": "yes", "/moved": moved}))
    one = fetcher(CITEWELL_CONTACT="me@example.org")
    assert (await one.fetch(f"{server.url}/open")).body == b"yes"
    for path in ("/private/a", "/moved"):
        with pytest.raises(UnreadableError, match=r"robots\.txt asks"):
            await one.fetch(server.url + path)
    assert [request.path for request in server.requests] == ["/robots.txt", "/open", "/moved"]
    agent = server.requests[-1].headers["User-Agent"]
    assert agent.startswith("citewell/") and "me@example.org" in agent


async def test_a_broken_robots_txt_keeps_us_out(serve):
    server = serve(site({"/robots.txt": Reply(status=500), "/": "page"}))
    with pytest.raises(UnreadableError, match="server error"):
        await fetcher().fetch(server.url)
    assert paths(server) == []


async def test_pages_are_cached_until_they_expire(serve, tmp_path):
    unkept = Reply("b", headers={"Cache-Control": "private, no-store"})
    server = serve(site({"/a": "a", "/b": unkept}))
    first = await fetcher().fetch(f"{server.url}/a")
    assert await fetcher().fetch(f"{server.url}/a") == first
    assert paths(server) == ["/a"]
    with pytest.raises(RefusedAddressError):
        await fetcher(allow="").fetch(f"{server.url}/a")

    [file] = (tmp_path / "home" / "pages").iterdir()
    os.utime(file, (0, 0))
    await fetcher().fetch(f"{server.url}/a")
    await fetcher().fetch(f"{server.url}/a", fresh=True)
    file.write_bytes(file.read_bytes()[:-1])
    assert (await fetcher().fetch(f"{server.url}/a")).body == b"a"
    await fetcher().fetch(f"{server.url}/b")
    await fetcher().fetch(f"{server.url}/b")
    assert paths(server) == ["/a"] * 4 + ["/b"] * 2


async def test_a_throttling_host_is_paced_and_a_lasting_refusal_is_an_error(serve, monkeypatch):
    monkeypatch.setattr(fetch, "THROTTLED_INTERVAL", 0.05)
    refused = set()

    def throttling(request):
        if request.path == "/never" or (request.path[1:].isdigit() and request.path not in refused):
            refused.add(request.path)
            return Reply(status=429, headers={"Retry-After": "0"})
        return Reply("page")

    server, one = serve(throttling), fetcher()
    pages = await asyncio.gather(*(one.fetch(f"{server.url}/{n}") for n in range(4)))
    assert [page.body for page in pages] == [b"page"] * 4
    with pytest.raises(UnreadableError, match="429 Too Many Requests"):
        await one.fetch(f"{server.url}/never")
    assert paths(server).count("/never") == fetch.THROTTLED_TRIES


async def test_a_proxy_is_used_but_is_no_way_round_the_guard(serve, monkeypatch):
    proxy, inner = serve(site({"/page": "via proxy"})), serve(site({}), host="127.0.0.2")
    monkeypatch.setenv("http_proxy", proxy.url.replace("://", "://user:pass@"))
    monkeypatch.setenv("no_proxy", "")
    assert (await fetcher(allow="").fetch("http://outside.test/page")).body == b"via proxy"
    assert proxy.requests[-1].target == "http://outside.test/page"
    assert proxy.requests[-1].headers["Proxy-Authorization"]
    proxy.requests.clear()
    with pytest.raises(RefusedAddressError):
        await fetcher(allow="").fetch(inner.url)
    assert proxy.requests == inner.requests == []


@pytest.mark.parametrize("host", ["wiki", "db.internal", "printer.local.", "0x7f.1", "a.localhost"])
def test_private_names_are_not_left_to_the_proxy(host):
    with pytest.raises(RefusedAddressError):
        check_name(host, 80, [])


@pytest.mark.parametrize(
    "url", ["ftp://a.test/x", "file:///x", "http://", "http://a.test:port", "a.test"]
)
async def test_only_web_addresses_are_fetched(url):
    with pytest.raises(UnreadableError, match=r"only http|not valid"):
        await fetcher().fetch(url)


def test_retry_after_is_seconds_or_a_date():
    assert [retry_after(value) for value in ("7", None, "soon", "-1")] == [7, None, None, None]
    assert retry_after("Wed, 21 Oct 2015 07:28:00 GMT") == 0
    assert retry_after("Wed, 21 Oct 2099 07:28:00 GMT") > 10**9
