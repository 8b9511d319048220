import gzip
import threading

import pytest
from standins.server import Reply
from standins.tavily import site

from citewell.domain.errors import UnreadableError
from citewell.net import fetch
from citewell.net.fetch import Fetcher
from citewell.net.guard import RefusedAddressError, check_address, is_public
from citewell.net.urls import canonical

pytestmark = pytest.mark.anyio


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
            await Fetcher([], 5).fetch(url)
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
    fetcher = Fetcher(["127.0.0.1"], 5)
    page = await fetcher.fetch(f"{outer.url}/moved")
    assert (page.url, page.body) == (f"{outer.url}/here", b"arrived")
    for path in ("/out", "/file"):
        with pytest.raises(RefusedAddressError):
            await fetcher.fetch(outer.url + path)
    assert inner.requests == []


async def test_a_page_that_drips_is_dropped_at_the_deadline(serve):
    over = threading.Event()

    def drip():
        while not over.wait(0.05):
            yield b"x"

    server = serve(lambda request: Reply(drip()))
    with pytest.raises(UnreadableError, match=r"within 0\.3 s"):
        await Fetcher(["127.0.0.1"], 0.3).fetch(server.url)
    over.set()


async def test_the_size_limit_applies_after_decompression(serve):
    bomb = gzip.compress(bytes(fetch.MAX_BYTES + 1), 1)
    server = serve(site({"/": Reply(bomb, headers={"Content-Encoding": "gzip"})}))
    with pytest.raises(UnreadableError, match="limit of 50 MB"):
        await Fetcher(["127.0.0.1"], 30).fetch(server.url)
