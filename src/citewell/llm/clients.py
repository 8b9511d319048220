"""Building the Pydantic AI model behind a name. Each vendor's SDK is imported only when used."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import httpx2
from pydantic_ai.exceptions import DeprecatedModelWarning
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings

from citewell import environment
from citewell.llm import clouds, local
from citewell.llm.budget import Price
from citewell.llm.names import VENDORS
from citewell.settings import Settings

LOCAL_WINDOW = 8192
# Ollama drops input past its context size without an error, and 4,096 is its smallest default.
OLLAMA_WINDOW = 4096
UNKNOWN_WINDOW = 32_000
SMALL_MODEL_BYTES = 3 * 2**30
ASKED_TO_CACHE = ("anthropic", "bedrock", "openrouter")  # the others cache prompts unasked
# A model on a CPU can think for minutes before its first word.
TIMEOUT = httpx2.Timeout(900, connect=10)


@dataclass(frozen=True)
class Client:
    model: Model
    http: httpx2.AsyncClient
    window: int
    free: bool = False
    small: bool = False  # follows only short instructions over little evidence
    thinks: bool = False  # without being asked to
    price: Price | None = None  # for a model that the installed table of prices lacks
    # An SDK's own retries would be neither counted nor capped.
    settings: ModelSettings = field(default_factory=lambda: ModelSettings(max_retries=0))
    searcher: Model | None = None  # for the vendor's web search, where `model` cannot do it
    renamed: Model | None = None  # `model`, with the other name for its limit on tokens
    notices: tuple[str, ...] = ()  # for the user to hear once


def connect(name: str, settings: Settings) -> Client:
    """Blocks while SDKs are imported and local weights are loaded."""
    provider, _, model_name = name.partition(":")
    if provider == "local":
        return _local(Path(model_name), settings.context_tokens or LOCAL_WINDOW)
    vendor = VENDORS[provider]
    key, url = settings.key(vendor.key_variable), settings.variable(vendor.url_variable)
    environment.check()
    http = httpx2.AsyncClient(timeout=TIMEOUT)
    if provider in _CLOUDS:
        model = _CLOUDS[provider](model_name, settings, http)
    else:
        model = _BUILDERS[provider](model_name, key, url, http)
    if provider == "ollama":
        return Client(model, http, settings.context_tokens or OLLAMA_WINDOW, free=True)
    profile = model.profile
    client = Client(
        model,
        http,
        settings.context_tokens or model.context_window or UNKNOWN_WINDOW,
        thinks=any(map(profile.get, ("thinking_enabled_by_default", "thinking_always_enabled"))),
        notices=_deprecation(name, model),
    )
    if provider == "openai":
        renamed = _openai(model_name, key, url, http, renamed=True)
        return replace(client, searcher=_responses(model), renamed=renamed)
    if provider == "bedrock":  # where retries are a setting of the connection
        client = replace(client, settings=ModelSettings())
    if provider in ASKED_TO_CACHE:
        # Passages are sent once, and to write them to a cache would only cost more.
        caching = ModelSettings(cache={"messages": False})
        client = replace(client, settings=client.settings | caching)
    if provider == "openrouter" and model.context_window is None:
        return _as_listed(name, client, settings)
    return client


def _as_listed(name: str, client: Client, settings: Settings) -> Client:
    try:
        window, price = clouds.openrouter_listing(client.model)
    except (httpx2.HTTPError, ValueError):
        notice = f"OpenRouter gave no window for {name}, so {client.window:,} tokens are assumed."
        return replace(client, notices=(*client.notices, notice))
    return replace(client, window=settings.context_tokens or window, price=price)


def _deprecation(name: str, model: Model) -> tuple[str, ...]:
    """A sentence in place of the library's warning, which would break into the terminal."""
    deprecation = model.profile.get("deprecation")
    if deprecation is None:
        return ()
    warnings.filterwarnings(
        "ignore", f"Model '{re.escape(model.model_id)}'", DeprecatedModelWarning
    )
    when = f" Its retirement date is {day}." if (day := deprecation.retirement_date) else ""
    instead = f" The vendor recommends {other}." if (other := deprecation.replacement) else ""
    return (f"{name} is deprecated.{when}{instead}",)


def _responses(chat: Model) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel

    assert chat.provider is not None
    return OpenAIResponsesModel(chat.model_name, provider=chat.provider)


def _local(path: Path, window: int) -> Client:
    server = local.serve(path, window)
    http = httpx2.AsyncClient(timeout=TIMEOUT, trust_env=False)
    return Client(
        _openai(path.stem, server.key, server.url, http),
        http,
        window,
        free=True,
        small=path.stat().st_size < SMALL_MODEL_BYTES,
        settings=ModelSettings(temperature=0.2, seed=1, max_retries=0),
    )


def _openai(
    name: str, key: str | None, url: str | None, http: httpx2.AsyncClient, renamed: bool = False
) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(base_url=url, api_key=key or "unused", http_client=http)
    # OpenAI wants `max_completion_tokens`. Many other servers ignore it, and read `max_tokens`.
    own = url is None or bool(re.match(VENDORS["openai"].family or "", name))
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=own != renamed, supports_thinking=True
    )
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _anthropic(name: str, key: str | None, url: str | None, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(base_url=url, api_key=key, http_client=http)
    return AnthropicModel(name, provider=provider)


def _gemini(name: str, key: str | None, url: str | None, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    return GoogleModel(name, provider=GoogleProvider(base_url=url, api_key=key, http_client=http))


def _ollama(name: str, key: str | None, url: str | None, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    base_url = (url or "http://localhost:11434").rstrip("/").removesuffix("/v1") + "/v1"
    provider = OllamaProvider(base_url=base_url, api_key=key, http_client=http)
    return OllamaModel(name, provider=provider, profile=ModelProfile(supports_thinking=True))


_BUILDERS: dict[str, Callable[[str, str | None, str | None, httpx2.AsyncClient], Model]] = {
    "openai": _openai,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "ollama": _ollama,
}
_CLOUDS: dict[str, Callable[[str, Settings, httpx2.AsyncClient], Model]] = {
    "azure": clouds.azure,
    "bedrock": clouds.bedrock,
    "vertex": clouds.vertex,
    "openrouter": clouds.openrouter,
}
