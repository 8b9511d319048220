"""What the operator has set up, and the options of a run that picks from it."""

from collections.abc import Mapping, Sequence
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from citewell.domain.documents import Frozen
from citewell.domain.errors import UnreadableError, UsageError, unknown_name
from citewell.domain.options import Filters, Options
from citewell.llm import names
from citewell.net import guard
from citewell.net.urls import host_of, is_web
from citewell.researcher.arguments import SOURCE_FIELDS
from citewell.researcher.wiring import MODEL_SEARCH, Wiring
from citewell.service.requests import Searching, Spending
from citewell.sources.filters import parse_filters
from citewell.sources.tools import read_servers

FILES, PAGES, CATCHALL = "files", "pages", "catchall"


class Choices(Frozen):
    """The first model is the default."""

    sources: list[str]
    models: list[str]
    tools: list[str]


class Capabilities:
    def __init__(
        self,
        wiring: Wiring,
        docs: Sequence[str] = (),
        urls: Sequence[str] = (),
        search: Sequence[str] = (),
        model: str | None = None,
    ) -> None:
        self.wiring = wiring
        settings = wiring.settings
        given = wiring.sources(docs, urls, search, Filters())
        self.default = wiring.checked(given.model_copy(update={"models": wiring.models(model)}))
        self._undecided = ["sources"] * (not (docs or urls or search)) + ["models"] * (not model)
        others = [name for name in settings.offered_models.split(",") if name.strip()]
        self._models: dict[str, Mapping[str, str]] = {}
        for roles in (self.default.models, *map(wiring.models, [*others, names.NONE])):
            self._models.setdefault(_shown(roles["research"]), roles)
        self.choices = Choices(
            sources=_sources_of(self.default),
            models=[*self._models],
            tools=[*read_servers(settings.mcp_config)],
        )

    def spending(self, request: Spending, base: Options) -> Options:
        """`base` with the request's model and caps. Without a model, `base` gets the operator's."""
        update: dict[str, Any] = request.model_dump(
            include={"max_cost", "max_tokens", "timeout"}, exclude_none=True
        )
        if request.model is not None:
            update["models"] = self._models[_known("model", request.model, self.choices.models)]
        elif not base.models:
            update["models"] = self.default.models
            update["undecided"] = base.undecided + [n for n in self._undecided if n == "models"]
        return base.model_copy(update=update)

    def model_of(self, options: Options) -> str | None:
        """The offered model that a run with these options uses."""
        return next((name for name, roles in self._models.items() if roles == options.models), None)

    def offered_in(self, options: Options) -> list[str]:
        """The offered sources that a run with these options uses."""
        own = self.default
        shared = {n: [*{*getattr(options, n)} & {*getattr(own, n)}] for n in ("docs", "urls")}
        used = _sources_of(options.model_copy(update=shared))
        return [name for name in self.choices.sources if name in used]

    def beyond_offer(self, options: Options) -> Options:
        """Its other sources: it may have been made at the command line, or by another server."""
        own = self.default
        return Options(
            docs=[path for path in options.docs if path not in own.docs],
            search=[name for name in options.search if name not in own.search],
            model_search=options.model_search and not own.model_search,
            catchall=options.catchall and not own.catchall,
        )

    def searching(
        self, request: Searching, base: Options, carries: bool = False, others: bool = False
    ) -> Options:
        """`base` with the request's sources. A follow-up that names none keeps those it has.

        It `carries` documents over, or not, and with `others` keeps its sources beyond the offer.
        The collections are the caller's to look up.
        """
        own = self.default
        update: dict[str, Any] = {}
        given = request.uploads or request.collections or request.urls
        if request.sources is not None or given:
            picked = [
                _known("source", name, self.choices.sources) for name in request.sources or []
            ]
            more = self.beyond_offer(base) if others else Options()
            if not (picked or given or carries or _sources_of(more)):
                raise UsageError(
                    "There is nothing to read. Give sources, uploads, collections or urls."
                )
            update = {
                "collections": {},
                "docs": own.docs * (FILES in picked) + more.docs,
                "urls": own.urls * (PAGES in picked) + [*map(self._public, request.urls)],
                "search": [name for name in own.search if name in picked] + more.search,
                "model_search": MODEL_SEARCH in picked or more.model_search,
                "catchall": CATCHALL in picked or more.catchall,
                "results_per_query": own.results_per_query,
            }
        elif not base.follows:
            update = {name: getattr(own, name) for name in SOURCE_FIELDS}
            update["undecided"] = [name for name in self._undecided if name == "sources"]
        filters = parse_filters(request.since, request.until, request.sites, request.exclude_sites)
        if filters != Filters():
            update["filters"] = filters
        if request.results_per_query:
            update["results_per_query"] = request.results_per_query
        return self.spending(request, base.model_copy(update=update))

    def tools(self, wanted: Sequence[str]) -> list[str]:
        return [_known("tool", name, self.choices.tools) for name in wanted]

    def decided(self, options: Options) -> Options:
        """In a worker: what neither the client nor the server's operator chose, it chooses."""
        fields = ["models"] if "models" in options.undecided else []
        if "sources" in options.undecided:
            fields += [n for n in SOURCE_FIELDS if n not in ("filters", "results_per_query")]
        update = {name: getattr(self.default, name) for name in fields}
        return options.model_copy(update=update | {"undecided": []})

    def _public(self, url: str) -> str:
        """Refuse now what is plainly private. The fetcher checks the address it connects to."""
        url, allowed = url.strip(), self.wiring.settings.allow_hosts
        try:
            host, address = host_of(url), urlsplit(url)
            if not (is_web(url) and host and url.isprintable()):
                raise ValueError(url)
            port = address.port or (443 if address.scheme == "https" else 80)
            if ":" in host or host.replace(".", "").isdecimal():
                guard.check_address(host, port, str(ip_address(host.strip("[]"))), allowed)
            else:
                guard.check_name(host, port, allowed)
        except ValueError:
            raise UsageError(f"{url!r} is not an http or https URL.") from None
        except UnreadableError:
            raise UsageError(f"{url} is a private address, which this server refuses.") from None
        return url


def _sources_of(options: Options) -> list[str]:
    """As a request names them."""
    flags = {FILES: options.docs, PAGES: options.urls, MODEL_SEARCH: options.model_search}
    named = [name for name, on in (flags | {CATCHALL: options.catchall}).items() if on]
    return [*named, *options.search]


def _shown(model: str) -> str:
    kind, _, name = model.partition(":")
    return f"local:{Path(name).stem}" if kind == "local" else model


def _known(what: str, name: str, offered: Sequence[str]) -> str:
    if name not in offered:
        raise unknown_name(what, name, offered)
    return name
