"""What is set up, and the fix for what is not."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Literal, NamedTuple
from urllib.request import getproxies

from citewell import environment
from citewell.domain.errors import CitewellError, ServiceError
from citewell.llm import names
from citewell.net.webhook import Webhook, payload
from citewell.onnx import catalogue, preparation
from citewell.researcher import live
from citewell.researcher.wiring import load_settings
from citewell.settings import WEBHOOK_SECRET, WEBHOOK_URL, Settings, settings_file
from citewell.sources import catchall_api
from citewell.sources.providers import registry
from citewell.store.outbox import Outbox, message_id
from citewell.store.runs import Store
from citewell.store.watches import NO_WORKER, Watches

State = Literal["ok", "off", "broken"]
Probe = Callable[[], tuple[State, str]]
NETWORK_FIX = "If this persists, check its address, HTTPS_PROXY and SSL_CERT_FILE."


class Check(NamedTuple):
    name: str
    state: State
    detail: str


def diagnose(model: str | None, call_services: bool = False) -> list[Check]:
    try:
        settings = load_settings()
    except CitewellError as error:
        return [Check("settings", "broken", str(error))]
    checks = []
    for name, probe in _probes(settings, model):
        try:
            checks.append(Check(name, *probe()))
        except CitewellError as error:
            checks.append(Check(name, "broken", str(error)))
    if call_services and ("network", "broken") not in [check[:2] for check in checks]:
        calls = live.calls(settings, model)
        if ("webhook", "ok") in [check[:2] for check in checks]:
            calls["webhook"] = partial(_send_test_message, settings)
        checks += asyncio.run(_called(calls))
    return [check._replace(detail=settings.redact(check.detail)) for check in checks]


async def _called(calls: dict[str, live.Call]) -> list[Check]:
    return await asyncio.gather(*(_call(f"live: {name}", call) for name, call in calls.items()))


async def _call(name: str, call: live.Call) -> Check:
    began = time.monotonic()
    try:
        seen = await call()
    except ServiceError as error:
        return Check(name, "broken", f"{error} {NETWORK_FIX}")
    except CitewellError as error:
        return Check(name, "broken", str(error))
    except Exception as error:  # noqa: BLE001 - one service's fault must not hide the others
        return Check(name, "broken", f"{type(error).__name__}: {error}")
    return Check(name, "ok", f"{seen} ({time.monotonic() - began:.1f} s)")


def _probes(settings: Settings, model: str | None) -> Iterator[tuple[str, Probe]]:
    yield "settings", lambda: ("ok", f"from the environment, .env and {settings_file()}")
    yield "network", _network
    yield "runs", partial(_store, settings)
    yield "watches", partial(_watches, settings)
    yield "webhook", partial(_webhook, settings)
    yield "language model", partial(_language_models, settings, model)
    for name in registry.names():
        yield f"search: {name}", partial(_provider, settings, name)
    yield f"search: {registry.CATCHALL}", partial(_catchall, settings)
    yield "embedder", partial(_local_model, settings, settings.embedder, catalogue.EMBEDDER)
    yield "reranker", partial(_local_model, settings, settings.reranker, catalogue.RERANKER)
    yield "checker", partial(_local_model, settings, settings.checker, catalogue.CHECKER)


def _network() -> tuple[State, str]:
    environment.check()
    proxies = {url for kind, url in getproxies().items() if kind in ("http", "https", "all")}
    hosts = sorted({url.rpartition("@")[2] for url in proxies})
    return "ok", f"through the proxy {', '.join(hosts)}" if hosts else "no proxy"


def _store(settings: Settings) -> tuple[State, str]:
    place = "Postgres" if settings.database_url else settings.home
    with closing(Store.of(settings)) as store:
        return "ok", f"{len(store.summaries())} stored in {place}"


def _watches(settings: Settings) -> tuple[State, str]:
    with closing(Store.of(settings)) as store:
        watches = Watches(store.database)
        count, have_worker = len(watches.all()), watches.have_worker()
        if trouble := Outbox(store.database).trouble():
            return "broken", trouble
    if not count:
        return "off", "none. To start one: citewell watch RUN --every 7d"
    return ("ok", f"{count}, and a worker is running") if have_worker else ("broken", NO_WORKER)


def _webhook(settings: Settings) -> tuple[State, str]:
    if (webhook := Webhook.of(settings)) is None:
        return "off", f"set {WEBHOOK_URL} to be told when a watched run changes."
    return "ok", "signed" if webhook.key else f"unsigned. Set {WEBHOOK_SECRET} to sign messages."


async def _send_test_message(settings: Settings) -> str:
    webhook = Webhook.of(settings)
    assert webhook
    await webhook.send(message_id(), payload("test", "citewell can reach this webhook.", {}))
    return "took a test message"


def _language_models(settings: Settings, override: str | None) -> tuple[State, str]:
    roles = names.roles(override, settings)
    if set(roles.values()) == {names.NONE}:
        return "off", (
            "reports are digests of quotations. For written ones set OPENAI_API_KEY, "
            "ANTHROPIC_API_KEY or GEMINI_API_KEY, or RESEARCH_MODEL=ollama:NAME or local:PATH.gguf."
        )
    for name in roles.values():
        names.check_usable(name, settings)
    return "ok", ", ".join(f"{role}: {name}" for role, name in roles.items())


def _provider(settings: Settings, name: str) -> tuple[State, str]:
    fix = registry.missing(name, settings)
    return ("off", fix) if fix else ("ok", "ready")


def _catchall(settings: Settings) -> tuple[State, str]:
    fix = catchall_api.missing(settings)
    return ("off", fix) if fix else ("ok", "ready, and used only with --search catchall")


def _local_model(
    settings: Settings, named: str | None, default: catalogue.HubModel
) -> tuple[State, str]:
    if named and named.lower() == names.NONE:
        return "off", "turned off in the settings"
    if named:
        return "ok", named
    if preparation.location(default, settings.cache).exists():
        return "ok", default.repo
    return "off", f"{default.repo} downloads from huggingface.co on first use."
