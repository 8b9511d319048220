"""What every request passes first: its Host, Origin, key and size. It also logs and counts."""

import asyncio
import logging
import re
import time
from dataclasses import dataclass

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewell.domain.errors import StorageError
from citewell.reading.readers import MAX_BYTES
from citewell.server.callers import Caller, Callers
from citewell.server.sign_in.rules import SignInRules
from citewell.service.logs import RUN
from citewell.store.keys import OverLimitError
from citewell.store.runs import Store
from citewell.store.shares import LINK_PREFIX

MAX_BODY_BYTES = 2**20
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_GUARDED = re.compile(r"/(api|mcp|metrics)(/|$)")
_LINK_SECRET = re.compile(rf"{LINK_PREFIX}[\w-]+")
_RUN = re.compile(r"/api/research/([0-9a-f]{12})\b")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GateRules:
    hosts: tuple[str, ...] | None  # None allows any name
    origins: tuple[str, ...]
    public: bool  # it listens beyond loopback
    sign_in: SignInRules | None


class Gate:
    def __init__(self, app: ASGIApp, rules: GateRules, store: Store, timings: Histogram) -> None:
        self._app = app
        self._rules = rules
        self._callers = Callers(store, rules.public, rules.sign_in)
        self._timings = timings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, path = time.perf_counter(), scope["path"]
        RUN.set(match[1] if (match := _RUN.match(path)) else None)
        most = MAX_BYTES if path == "/api/documents" else MAX_BODY_BYTES
        too_large = HTTPException(413, f"The body is over the limit of {most:,} bytes.")
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise too_large
            return message

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                _harden(MutableHeaders(scope=message))
                self._count(scope, message["status"], time.perf_counter() - began)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_place(headers, path)
            if _GUARDED.match(path):
                scope["caller"] = await asyncio.to_thread(self._identify, scope)
            length = headers.get("content-length", "")
            if length.isdecimal() and int(length) > most:
                raise too_large
        except HTTPException as error:
            refusal = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
            return await refusal(scope, receive, observed)
        await self._app(scope, limited, observed)

    def _check_place(self, headers: Headers, path: str) -> None:
        """Keeps a page on another site from using this server through its visitor's browser."""
        host, hosts = headers.get("host", "").lower(), self._rules.hosts
        named = hosts is None or re.sub(r":\d+$", "", host) in hosts
        if not named and path not in ("/health", "/ready"):
            raise HTTPException(403, "Unknown Host. Add the name to CITEWELL_SERVER_NAMES.")
        origin = headers.get("origin", "").lower()
        if origin and origin not in (f"http://{host}", f"https://{host}", *self._rules.origins):
            raise HTTPException(403, "This Origin is not in CITEWELL_ALLOW_ORIGINS.")

    def _identify(self, scope: Scope) -> Caller:
        try:
            return self._callers.identify(HTTPConnection(scope))
        except OverLimitError as error:
            raise HTTPException(429, str(error), {"Retry-After": str(error.retry_after)}) from None
        except StorageError as error:
            raise HTTPException(503, str(error), {"Retry-After": "5"}) from None

    def _count(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        self._timings.labels(route, status).observe(seconds)
        if _GUARDED.match(scope["path"]) or status >= 400:
            caller: Caller | None = scope.get("caller")
            key = caller and ("a link" if caller.link_to else caller.owner)
            fields = {"status": status, "seconds": round(seconds, 3), "key": key}
            # A mail program may escape a link's #, which makes its secret a part of the path.
            path = _LINK_SECRET.sub("(secret)", scope["path"])
            logger.info("%s %s", scope["method"], path, extra={"fields": fields})


def _harden(headers: MutableHeaders) -> None:
    headers.setdefault("Content-Security-Policy", POLICY)
    headers.setdefault("Cache-Control", "no-store")
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Referrer-Policy"] = "no-referrer"
