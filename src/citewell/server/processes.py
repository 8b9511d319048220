"""The processes: a server, a worker, and an MCP server on stdio."""

import asyncio
import gc
import logging
import re
import secrets
import signal
import socket
import threading
from contextlib import ExitStack, closing, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from types import FrameType

import uvicorn

from citewell.domain.errors import UsageError
from citewell.server.app import application
from citewell.server.gate import LOOPBACK, GateRules
from citewell.server.sign_in.rules import SignInRules
from citewell.service.actions import Service
from citewell.service.attempts import Attempts
from citewell.service.capabilities import Capabilities
from citewell.service.dispatch import Dispatcher
from citewell.service.feed import Feed
from citewell.service.indexing import indexing
from citewell.service.worker import BEAT_SECONDS, working
from citewell.store.database import DatabaseDownError
from citewell.store.ownership import hidden_runs
from citewell.store.queue import Queue
from citewell.store.runs import Store

logger = logging.getLogger(__name__)


def serve(capabilities: Capabilities, host: str, port: int, work: bool) -> None:
    settings = capabilities.wiring.settings
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store.of(settings)))
        ip = _address(host)
        public, address = not ip.is_loopback, (str(ip), port)
        family = socket.AF_INET6 if ip.version == 6 else socket.AF_INET
        shown = f"[{ip}]" if ip.version == 6 else str(ip)
        sign_in = SignInRules.of(settings)
        if public and not (sign_in or store.keys.in_use()):
            raise UsageError(
                f"Anyone who can reach {host} could use this server. "
                "Make a key first: citewell keys create NAME"
            )
        try:
            listener = stack.enter_context(
                socket.create_server(address, family=family, backlog=2048)
            )
        except OSError as error:
            raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        named = settings.server_names
        site = re.findall(r"//(.+?)(?::\d+)?$", settings.public_url)
        rules = GateRules(
            hosts=None if public and not named else (*LOOPBACK, shown, *named, *site),
            origins=tuple(
                o.rstrip("/") for o in (*settings.allow_origins, settings.public_url) if o
            ),
            public=public,
            sign_in=sign_in,
        )
        dispatch, feed = Dispatcher(settings, Queue(store.database)), Feed(store.database)
        app = application(Service(capabilities, store, dispatch), feed, rules)
        stack.enter_context(indexing(capabilities.wiring, store, ahead=work))
        if work:
            stack.enter_context(working(capabilities, store, dispatch))
        if hidden := hidden_runs(store.database):
            fix = "To give them to a key: citewell keys hand-over ID"
            logger.warning("The app shows no runs from before the first key (%d). %s", hidden, fix)
        logger.info("Serving on http://%s:%d", shown, listener.getsockname()[1])
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
        # Uvicorn raises the signal again when it is done, which must not end the handover.
        _stop_on_signals()
        gc.freeze()  # or each large report would set off a sweep through all that was imported
        _Server(config, feed).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, feed: Feed) -> None:
        super().__init__(config)
        self._feed = feed

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._feed.close()
        await super().shutdown(sockets)


def _address(host: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address("127.0.0.1" if host.lower() == "localhost" else host.strip("[]"))
    except ValueError:
        raise UsageError(f"--host takes an IP address such as 0.0.0.0, not {host!r}.") from None


def work(capabilities: Capabilities) -> None:
    settings, stopping = capabilities.wiring.settings, _stop_on_signals()
    with closing(Store.of(settings)) as store:
        dispatch = Dispatcher(settings, Queue(store.database))
        with (
            indexing(capabilities.wiring, store, ahead=True),
            working(capabilities, store, dispatch),
        ):
            while not stopping.wait(1):  # on Windows, an endless wait does not hear Ctrl-C
                pass


def _stop_on_signals() -> threading.Event:
    stopping = threading.Event()

    def stop(number: int, frame: FrameType | None) -> None:
        stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    return stopping


async def serve_stdio(capabilities: Capabilities) -> None:
    """It works on its own runs, so it needs no queue and can stand beside a server."""
    from citewell.server.mcp_tools import mcp_server

    loop, name = asyncio.get_running_loop(), secrets.token_hex(8)
    with (
        closing(Store.of(capabilities.wiring.settings)) as store,
        indexing(capabilities.wiring, store, ahead=False),
    ):
        queue, attempts = Queue(store.database), Attempts(capabilities, store, name)

        def dispatch(run_id: str) -> None:
            for _, attempt in queue.undispatched(run_id):
                queue.dispatched(run_id, attempt)
                asyncio.run_coroutine_threadsafe(attempts.work(run_id, attempt), loop)

        async def beat() -> None:
            while True:
                await asyncio.sleep(BEAT_SECONDS)
                try:
                    await asyncio.to_thread(queue.beat, name)
                    await attempts.reconcile()
                except DatabaseDownError as error:
                    logger.warning("A heartbeat failed: %s", error)

        queue.beat(name)
        beating = asyncio.create_task(beat())
        try:
            service = Service(capabilities, store, dispatch)
            await mcp_server(service, Feed(store.database)).run_stdio_async()
        finally:
            beating.cancel()
            with suppress(asyncio.CancelledError):
                await beating
            await attempts.hand_over()
            queue.beat(name, alive=False)
