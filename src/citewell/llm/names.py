"""What a model's name means, and which model plays which role."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from citewell.domain.errors import UsageError, unknown_name
from citewell.settings import Settings

NONE = "none"


@dataclass(frozen=True)
class Vendor:
    key_variable: str
    url_variable: str
    default: str | None = None  # the model used when only the key is set
    family: str | None = None  # matches the names that need no prefix


VENDORS = {
    "openai": Vendor("OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-6-luna", r"(chat)?gpt-\d|o\d"),
    "anthropic": Vendor("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "claude-haiku-5-5", "claude-"),
    "gemini": Vendor("GEMINI_API_KEY", "GEMINI_BASE_URL", "gemini-3.8-flash", "gemini-"),
    "ollama": Vendor("OLLAMA_API_KEY", "OLLAMA_BASE_URL"),
}
_ALIASES = {"google": "gemini", "google-gla": "gemini"}
_EXAMPLES = [
    NONE,
    "local:PATH.gguf",
    "ollama:llama3.2",
    "openai:gpt-4o-mini",
    *(f"{name}:{vendor.default}" for name, vendor in VENDORS.items() if vendor.default),
]


def full_name(written: str) -> str:
    """`none`, or `provider:model`, from any accepted spelling."""
    written = written.strip()
    if written.lower() == NONE:
        return NONE
    if match := re.fullmatch(r"([\w-]+)[:/](.+)", written):
        provider, model = _ALIASES.get(match[1].lower(), match[1].lower()), match[2].strip()
        if provider == "local":
            return f"local:{Path(model).expanduser().absolute()}"
        if provider not in VENDORS:
            raise unknown_name("model provider", match[1], [*VENDORS, "local"])
        return f"{provider}:{model}"
    for provider, vendor in VENDORS.items():
        if vendor.family and re.match(vendor.family, written, re.IGNORECASE):
            return f"{provider}:{written.lower()}"
    if written.lower().endswith(".gguf"):
        raise unknown_name("model", written, [f"local:{written}"])
    raise unknown_name("model", written, _EXAMPLES)


def check_usable(name: str, settings: Settings) -> None:
    """Raise, with the fix, unless the model has what it needs to be called."""
    provider, _, model = name.partition(":")
    if provider == "local":
        _check_gguf(Path(model))
    elif provider in VENDORS and provider != "ollama":
        vendor = VENDORS[provider]
        compatible_server = provider == "openai" and settings.variable(vendor.url_variable)
        if not settings.key(vendor.key_variable) and not compatible_server:
            raise UsageError(f"{name} needs a key. Set {vendor.key_variable}.")


def _check_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise UsageError(f"Cannot open the model file {path}: {error.strerror}.") from None
    if magic != b"GGUF":
        raise UsageError(f"{path} is not a GGUF model file.")
    if find_spec("xllamacpp") is None:
        raise UsageError('Local models need the extra `local`: pip install ".[local]"')


def roles(override: str | None, settings: Settings) -> dict[str, str]:
    """The model for each role. `override` sets them all."""
    research = settings.research_model or _default(settings)
    chosen = {
        "research": research,
        "writer": settings.writer_model or research,
        "summary": settings.summary_model or research,
        "judge": settings.judge_model or research,
    }
    return {
        role: full_name(name if override is None else override) for role, name in chosen.items()
    }


def _default(settings: Settings) -> str:
    for provider, vendor in VENDORS.items():
        if vendor.default and settings.variable(vendor.key_variable):
            return f"{provider}:{vendor.default}"
    return NONE
