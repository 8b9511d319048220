"""Finding providers by name. Listing them imports none."""

import logging
import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from citewell.domain.errors import UsageError, unknown_name
from citewell.net.urls import host_of, is_web
from citewell.settings import Settings
from citewell.sources.providers.base import Provider

GROUP = "citewell.providers"
# It is named like a provider, but gives records instead of hits and is never a default.
CATCHALL = "catchall"
CATCHALL_KEY = "CATCHALL_API_KEY"

# The class, and its key's variable, which the settings need to know before anything is loaded.
_BUILT_IN = {
    "tavily": ("tavily:Tavily", "TAVILY_API_KEY"),
    "brave": ("brave:Brave", "BRAVE_API_KEY"),
    "searxng": ("searxng:Searxng", None),
    "ddgs": ("ddgs:Ddgs", None),
    "wikipedia": ("wikipedia:Wikipedia", None),
    "arxiv": ("arxiv:Arxiv", None),
    "semantic-scholar": ("semantic_scholar:SemanticScholar", "SEMANTIC_SCHOLAR_API_KEY"),
    "pubmed": ("pubmed:Pubmed", "NCBI_API_KEY"),
    "openalex": ("openalex:OpenAlex", "OPENALEX_API_KEY"),
}
_OTHER_SPELLINGS = {
    "BRAVE_API_KEY": "BRAVE_SEARCH_API_KEY",
    "SEMANTIC_SCHOLAR_API_KEY": "S2_API_KEY",
    "NCBI_API_KEY": "PUBMED_API_KEY",
}

logger = logging.getLogger(__name__)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@cache
def _entries() -> dict[str, EntryPoint]:
    entries = {
        _plain(name): EntryPoint(name, f"{__package__}.{target}", GROUP)
        for name, (target, _) in _BUILT_IN.items()
    }
    for entry in entry_points(group=GROUP):
        if entries.setdefault(_plain(entry.name), entry) is not entry:
            logger.warning("The plug-in %s is ignored: %r is taken.", entry.value, entry.name)
    return entries


def _entry(name: str) -> EntryPoint:
    if _plain(name) not in _entries():
        raise unknown_name("search provider", name, [*names(), CATCHALL])
    return _entries()[_plain(name)]


def is_catchall(name: str) -> bool:
    return _plain(name) == CATCHALL


def names() -> list[str]:
    return [entry.name for entry in _entries().values()]


def load(name: str) -> Provider:
    entry = _entry(name)
    try:
        provider = entry.load()()
        if not isinstance(provider, Provider) or provider.kind not in ("web", "papers"):
            raise TypeError("it is not a citewell.Provider of the kind 'web' or 'papers'")
    except Exception as error:
        raise UsageError(
            f"The search provider {entry.name} ({entry.value}) cannot be loaded: "
            f"{type(error).__name__}: {error}. Update or uninstall its package."
        ) from error
    return provider


def _stem(name: str) -> str:
    return re.sub(r"\W", "_", name.upper())


def url_variables(name: str) -> list[str]:
    """The usual spelling first."""
    return list(dict.fromkeys(f"CITEWELL_{s}_URL" for s in (_stem(name), _plain(name).upper())))


def variables() -> list[str]:
    """Every variable that configures a provider. A plug-in's key is taken to be NAME_API_KEY."""
    keys = [_BUILT_IN[n][1] if n in _BUILT_IN else f"{_stem(n)}_API_KEY" for n in names()]
    urls = [variable for name in (*names(), CATCHALL) for variable in url_variables(name)]
    return [*filter(None, keys), CATCHALL_KEY, *_OTHER_SPELLINGS.values(), *urls]


def key_variable(provider: Provider, settings: Settings) -> str:
    """The variable that holds the provider's key, or else the one that should."""
    usual = provider.key_variable or ""
    other = _OTHER_SPELLINGS.get(usual, usual)
    return other if settings.variable(other) and not settings.variable(usual) else usual


def base_url(name: str, provider: Provider, settings: Settings) -> str:
    return own_url(name, settings) or provider.base_url


def own_url(name: str, settings: Settings) -> str | None:
    """The base URL that the user set in place of the service's, checked."""
    for variable in url_variables(name):
        if url := settings.variable(variable):
            if not (is_web(url) and host_of(url)) or re.search(r"[?#\s]", url):
                raise UsageError(f"{variable} must be a base URL, such as https://example.org.")
            return url.rstrip("/")
    return None


def missing(name: str, settings: Settings) -> str | None:
    """What the user must do before the provider works, if anything."""
    provider = load(name)
    variable = key_variable(provider, settings)
    if variable and not settings.key(variable) and not provider.key_optional:
        return f"Set {variable}."
    return provider.missing(base_url(name, provider, settings))


def choose(wanted: list[str], settings: Settings) -> list[str]:
    """The wanted providers, checked. With none wanted, those with keys, or else the keyless."""
    chosen = [_entry(part).name for name in wanted for part in name.split(",")]
    for name in chosen:
        if fix := missing(name, settings):
            raise UsageError(f"{name} is not set up. {fix}")
    return list(dict.fromkeys(chosen)) or _defaults(settings)


def _defaults(settings: Settings) -> list[str]:
    ready: dict[str, Provider] = {}
    for name in names():
        try:
            provider = load(name)
        except UsageError as error:
            logger.warning("%s", error)
            continue
        if not missing(name, settings):
            ready[name] = provider
    # A server for ddgs takes the place of its library, and is no more a choice than that is.
    keyless = [name for name in ready if not missing(name, Settings.of({})) or name == "ddgs"]
    # An optional key only raises a limit. Alone, it should not narrow the search to one catalogue.
    if len(keyless) == len(ready):
        return keyless
    return [
        name
        for name, provider in ready.items()
        if name not in keyless or settings.variable(key_variable(provider, settings))
    ]
