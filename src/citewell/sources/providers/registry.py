"""Finding providers by name."""

from citewell.domain.errors import UsageError, unknown_name
from citewell.settings import Settings
from citewell.sources.providers.base import Provider
from citewell.sources.providers.tavily import Tavily

_PROVIDERS: dict[str, type[Provider]] = {"tavily": Tavily}


def names() -> list[str]:
    return list(_PROVIDERS)


def load(name: str) -> Provider:
    if name.lower() not in _PROVIDERS:
        raise unknown_name("search provider", name, names())
    return _PROVIDERS[name.lower()]()


def url_variable(name: str) -> str:
    return f"CITEWELL_{name.upper()}_URL"


def variables() -> list[str]:
    """Every variable that configures a provider."""
    keys = [provider.key_variable for provider in _PROVIDERS.values() if provider.key_variable]
    return [*keys, *map(url_variable, names())]


def missing(provider: Provider, settings: Settings) -> str | None:
    """What the user must do before the provider works, if anything."""
    if provider.key_variable and not settings.key(provider.key_variable):
        return f"Set {provider.key_variable}."
    return None


def choose(wanted: list[str], settings: Settings) -> list[str]:
    """The wanted providers, checked. With none wanted, those that have keys."""
    providers = [load(name) for name in wanted]
    for provider in providers:
        if fix := missing(provider, settings):
            raise UsageError(f"{provider.name} is not set up. {fix}")
    chosen = [provider.name for provider in providers] or [
        name for name in names() if not missing(load(name), settings)
    ]
    if not chosen:
        raise UsageError("There is nowhere to look. Give --docs or --url, or set TAVILY_API_KEY.")
    return list(dict.fromkeys(chosen))
