"""The settings, from the environment, `.env` and the settings file."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import platformdirs
from dotenv import dotenv_values
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, field_validator

from citewell import environment
from citewell.domain.errors import UsageError, unknown_name

PREFIX = "CITEWELL_"
MODEL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OLLAMA_API_KEY")
MODEL_URLS = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GEMINI_BASE_URL", "OLLAMA_BASE_URL")
CLOUD_MODELS = (
    *("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"),
    *("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "OPENAI_API_VERSION"),
    *("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    *("AWS_SESSION_TOKEN", "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "BEDROCK_BASE_URL"),
    *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS"),
    *("VERTEX_API_KEY", "VERTEX_BASE_URL"),
)
WEBHOOK_URL, WEBHOOK_SECRET = "CITEWELL_WEBHOOK_URL", "CITEWELL_WEBHOOK_SECRET"
OIDC_SECRET = "CITEWELL_OIDC_CLIENT_SECRET"
# How their names end.
SECRETS = ("_KEY", "_TOKEN", "_KEY_ID", "_TOKEN_BEDROCK", WEBHOOK_URL, WEBHOOK_SECRET, OIDC_SECRET)
TRACING = (
    *("LANGSMITH_API_KEY", "LANGSMITH_PROJECT", "LANGSMITH_ENDPOINT", "LANGSMITH_TRACING"),
    *("LANGCHAIN_API_KEY", "LANGCHAIN_PROJECT", "OTEL_EXPORTER_OTLP_ENDPOINT"),
)


def settings_file() -> Path:
    return platformdirs.user_config_path("citewell") / "settings.toml"


class Settings(BaseModel):
    """Each field's alias is its variable. Keys and base URLs are looked up with `variable`."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    research_model: str | None = Field(None, alias="RESEARCH_MODEL")
    writer_model: str | None = Field(None, alias="WRITER_MODEL")
    summary_model: str | None = Field(None, alias="SUMMARY_MODEL")
    judge_model: str | None = Field(None, alias="JUDGE_MODEL")
    context_tokens: int | None = Field(None, alias="CITEWELL_CONTEXT_TOKENS", ge=2000)
    prompts: Path | None = Field(None, alias="CITEWELL_PROMPTS")
    mcp_config: Path | None = Field(None, alias="CITEWELL_MCP_CONFIG")
    results_per_query: int = Field(5, alias="MAX_SEARCH_RESULTS_PER_QUERY", ge=1, le=100)
    search_timeout: float = Field(30, alias="SEARCH_TIMEOUT_SECONDS", gt=0, le=3600)
    retry_seconds: float = Field(60, alias="CITEWELL_RETRY_SECONDS", ge=0, le=86400)
    catchall_limit: int = Field(100, alias="CITEWELL_CATCHALL_LIMIT", ge=10, le=100_000)
    catchall_jobs: int = Field(1, alias="CITEWELL_CATCHALL_JOBS", ge=1, le=100)
    catchall_poll: float = Field(30, alias="CITEWELL_CATCHALL_POLL_SECONDS", gt=0, le=3600)
    catchall_timeout: float = Field(3600, alias="CITEWELL_CATCHALL_TIMEOUT_SECONDS", gt=0, le=86400)
    allow_hosts: tuple[str, ...] = Field((), alias="CITEWELL_ALLOW_HOSTS")
    page_cache_hours: float = Field(24, alias="CITEWELL_PAGE_CACHE_HOURS", ge=0)
    database_url: str | None = Field(None, alias="CITEWELL_DATABASE_URL", repr=False)
    allow_origins: tuple[str, ...] = Field((), alias="CITEWELL_ALLOW_ORIGINS")
    server_names: tuple[str, ...] = Field((), alias="CITEWELL_SERVER_NAMES")
    public_url: str = Field("", alias="CITEWELL_PUBLIC_URL")
    oidc_issuer: str = Field("", alias="CITEWELL_OIDC_ISSUER")
    oidc_client_id: str = Field("", alias="CITEWELL_OIDC_CLIENT_ID")
    oidc_scopes: str = Field("openid email", alias="CITEWELL_OIDC_SCOPES")
    oidc_allow: str = Field("", alias="CITEWELL_OIDC_ALLOW")
    oidc_limits: str = Field("", alias="CITEWELL_OIDC_LIMITS")
    session_hours: float = Field(12, alias="CITEWELL_SESSION_HOURS", gt=0, le=2160)
    offered_models: str = Field("", alias="CITEWELL_OFFERED_MODELS")
    runs_per_worker: int = Field(8, alias="CITEWELL_RUNS_PER_WORKER", ge=1, le=200)
    contact: str | None = Field(None, alias="CITEWELL_CONTACT", pattern=r"^[ -~]{3,200}$")
    embedder: str | None = Field(None, alias="CITEWELL_EMBEDDER")
    reranker: str | None = Field(None, alias="CITEWELL_RERANKER")
    checker: str | None = Field(None, alias="CITEWELL_CHECKER")
    multilingual_embedder: str | None = Field(None, alias="CITEWELL_MULTILINGUAL_EMBEDDER")
    multilingual_reranker: str | None = Field(None, alias="CITEWELL_MULTILINGUAL_RERANKER")
    accelerator: Literal["auto", "none", "cuda", "migraphx", "rocm", "directml", "coreml"] = Field(
        "auto", alias="CITEWELL_ACCELERATOR"
    )
    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("citewell"), alias="CITEWELL_HOME"
    )
    cache: Path = Field(
        default_factory=lambda: platformdirs.user_cache_path("citewell"), alias="CITEWELL_CACHE"
    )

    _variables: dict[str, str] = PrivateAttr(default_factory=dict)

    @field_validator("allow_hosts", "allow_origins", "server_names", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("public_url")
    @classmethod
    def _origin(cls, value: str) -> str:
        if not re.fullmatch(r"(https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?)?", value.lower()):
            raise ValueError("write it like https://research.example.org, without a path")
        return value.lower().rstrip("/")

    @field_validator("home", "cache", "prompts", "mcp_config")
    @classmethod
    def _absolute(cls, value: Path) -> Path:
        return value.expanduser().absolute()

    @classmethod
    def load(cls, provider_variables: Iterable[str] = ()) -> Self:
        """The environment beats `.env`, which beats the settings file. Empty counts as unset."""
        known = [*cls.names(), *provider_variables]
        in_files = _filled(_read_settings_file(known)) | _filled(_read_dotenv())
        variables = in_files | _filled(environment.inherited())
        _refuse_misspellings(variables, known)
        environment.export(in_files)
        return cls.of(variables)

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> Self:
        try:
            settings = cls.model_validate(variables, by_name=False)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{first['loc'][0]}={first['input']}: {first['msg']}.") from None
        settings._variables = dict(variables)
        return settings

    @classmethod
    def names(cls) -> list[str]:
        aliases = [field.alias for field in cls.model_fields.values() if field.alias]
        return [
            *aliases,
            *MODEL_KEYS,
            *MODEL_URLS,
            *CLOUD_MODELS,
            *TRACING,
            WEBHOOK_URL,
            WEBHOOK_SECRET,
            OIDC_SECRET,
        ]

    def variable(self, name: str) -> str | None:
        return self._variables.get(name)

    def key(self, name: str) -> str | None:
        key = self.variable(name)
        if key and not (key.isascii() and key.isprintable() and " " not in key):
            raise UsageError(f"{name} holds a space or an unusual character. Paste the key again.")
        return key

    def redact(self, text: str) -> str:
        """`text` without any key. Services like to repeat a rejected key in their errors."""
        for name, value in self._variables.items():
            # Shorter values are placeholders for local servers, and would match ordinary words.
            if name.endswith(SECRETS) and len(value) >= 8:
                text = text.replace(value, f"({name})")
        return re.sub(r"(?<=://)[^/@\s:]*:[^/@\s]+(?=@)", "(login)", text)


def _filled(layer: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in layer.items() if value and value.strip()}


def _read_dotenv() -> Mapping[str, str | None]:
    try:
        return dotenv_values(".env", encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read .env ({error}). Save it as UTF-8.") from None


def _read_settings_file(known: list[str]) -> dict[str, str]:
    path = settings_file()
    if not path.exists():
        return {}
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path} as TOML: {error}") from None
    variables = {}
    for key, value in table.items():
        name = key.upper().replace("-", "_")
        if name not in known and not environment.covers(name):
            name = PREFIX + name.removeprefix(PREFIX)
            if name not in known:
                names = [*known, *environment.NAMES]
                raise unknown_name(f"setting in {path}:", key.upper(), names)
        variables[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return variables


def _refuse_misspellings(variables: Iterable[str], known: list[str]) -> None:
    """Other programs and plug-ins share the environment, so only a near miss is an error."""
    ours = {name.removeprefix(PREFIX): name for name in known}
    for name in variables:
        if name.startswith(PREFIX) and name not in known:
            near = difflib.get_close_matches(name.removeprefix(PREFIX), ours, n=1, cutoff=0.8)
            if near:
                raise unknown_name("setting", name, [ours[near[0]]])
