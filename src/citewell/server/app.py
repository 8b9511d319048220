"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from importlib.util import find_spec

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from starlette.middleware.cors import CORSMiddleware

from citewell.domain.errors import (
    CitewellError,
    ConflictError,
    NotFoundError,
    StorageError,
    UsageError,
)
from citewell.reading.pool import ReaderPool
from citewell.server import (
    account,
    annotated,
    collections,
    documents,
    edits,
    exports,
    health,
    pages,
    proofs,
    routes,
    shares,
    watches,
)
from citewell.server.gate import Gate, GateRules
from citewell.server.receiving import Receiver
from citewell.server.sign_in import routes as sign_in
from citewell.service.actions import Service
from citewell.service.feed import Feed
from citewell.store.keys import OverLimitError

_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    OverLimitError: 429,
    StorageError: 503,
    UsageError: 422,
    CitewellError: 500,
}


def application(service: Service, feed: Feed, rules: GateRules) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            app.state.pool = await stack.enter_async_context(ReaderPool())
            app.state.receiver = Receiver(service.store, app.state.pool)
            if find_spec("mcp"):
                await _add_mcp(app, service, feed, stack)
            yield

    app = FastAPI(
        title="citewell",
        version=version("citewell"),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own page loads its scripts from a CDN
        redoc_url=None,
    )
    metrics = CollectorRegistry()
    metrics.register(health.Gauges(service.queue, feed))
    ProcessCollector(registry=metrics)
    timings = Histogram(
        "citewell_request_seconds", "To the first byte.", ["route", "status"], registry=metrics
    )
    app.state.service, app.state.feed, app.state.metrics = service, feed, metrics
    for module in (routes, watches, edits, proofs, exports, annotated, documents, health, pages):
        app.include_router(module.router)
    for module in (shares, account):
        app.include_router(module.router)
    app.state.sign_in = rules.sign_in
    if rules.sign_in:
        app.include_router(sign_in.router(rules.sign_in, service))
    app.include_router(collections.router)
    app.mount("/static/report", pages.report_static)
    app.mount("/static", pages.static)
    app.add_exception_handler(CitewellError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_body)
    app.add_middleware(Gate, rules=rules, store=service.store, timings=timings)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=rules.origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["Authorization", "Idempotency-Key", "Last-Event-ID"],
        expose_headers=["Retry-After", "Location", "Content-Disposition"],
    )
    return app


async def _add_mcp(app: FastAPI, service: Service, feed: Feed, stack: AsyncExitStack) -> None:
    from mcp.server.transport_security import TransportSecuritySettings

    from citewell.server.mcp_tools import mcp_server

    server = mcp_server(service, feed)
    # The gate has checked Host and Origin. Without sessions, any server can take any request.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app.router.routes += server.streamable_http_app(
        stateless_http=True, transport_security=unchecked
    ).routes
    await stack.enter_async_context(server.session_manager.run())


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
    wait = {"Retry-After": str(error.retry_after)} if isinstance(error, OverLimitError) else None
    return _failure(
        request.app.state.service.capabilities.wiring.settings.redact(str(error)), status, wait
    )


async def _refuse_body(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
    return _failure("; ".join(faults), 422, None)


def _failure(message: str, status: int, headers: dict[str, str] | None) -> JSONResponse:
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)
