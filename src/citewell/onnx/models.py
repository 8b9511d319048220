"""The local models, loaded when first needed. One that cannot be had becomes a problem."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from citewell.domain.errors import CitewellError
from citewell.domain.events import OnProgress
from citewell.domain.memory import lacks_memory
from citewell.domain.report import Problem
from citewell.onnx import catalogue, preparation
from citewell.onnx.catalogue import HubModel, HubUnreachableError, ModelError
from citewell.onnx.runtime import Embedder, Entailment, MultilingualEmbedder, Reranker
from citewell.onnx.session import Model
from citewell.onnx.sketching import ScreeningEmbedder, SketchingEmbedder
from citewell.settings import PREFIX, Settings

Loader = Callable[[Model], Any]

_loading: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


class _Role(NamedTuple):
    name: str  # also that of its setting
    default: HubModel
    loader: Loader
    without: str
    follows: str | None = None  # unless it is named, it is off when this setting is "none"
    default_loader: Loader | None = None  # one that relies on how the default's file is laid out


_EMBEDDER = _Role(
    "embedder",
    catalogue.EMBEDDER,
    Embedder,
    "passages were found by their words alone (BM25)",
    default_loader=SketchingEmbedder,
)
_RERANKER = _Role("reranker", catalogue.RERANKER, Reranker, "BM25's matches were not reranked")
_MULTILINGUAL_EMBEDDER = _Role(
    "multilingual_embedder",
    catalogue.MULTILINGUAL_EMBEDDER,
    MultilingualEmbedder,
    "the language of the question or of the sources could not be ranked by meaning, and only"
    " passages that share its words were found",
    follows="embedder",
    default_loader=ScreeningEmbedder,
)
_MULTILINGUAL_RERANKER = _Role(
    "multilingual_reranker",
    catalogue.MULTILINGUAL_RERANKER,
    Reranker,
    "matches in a language other than English were not reranked",
    follows="reranker",
)
_CHECKER = _Role(
    "checker", catalogue.CHECKER, Entailment, "only figures and verbatim wording were checked"
)


class LocalModels:
    """Each model is None when it is turned off, or when `problems` says why it is missing."""

    def __init__(self, settings: Settings, on_progress: OnProgress) -> None:
        self._problems: list[Problem] = []
        self._settings = settings
        self.on_progress = on_progress
        self._locks: defaultdict[_Role, threading.Lock] = defaultdict(threading.Lock)
        self._loaded: dict[_Role, Any] = {}
        self._outage: HubUnreachableError | None = None

    @property
    def problems(self) -> list[Problem]:
        loaded = filter(None, list(self._loaded.values()))
        setbacks = dict.fromkeys(model.network.session.setback for model in loaded)
        fix = f"Check its build and driver, or set {PREFIX}ACCELERATOR=none"
        return self._problems + [
            Problem(
                kind="accelerator_unavailable",
                message=f"The accelerator {setback}, so a local model ran on the CPU. {fix}.",
            )
            for setback in filter(None, setbacks)
        ]

    def embedder(self, multilingual: bool = False) -> Embedder | None:
        embedder: Embedder | None = self._get(_MULTILINGUAL_EMBEDDER if multilingual else _EMBEDDER)
        return embedder

    def reranker(self, multilingual: bool = False) -> Reranker | None:
        reranker: Reranker | None = self._get(_MULTILINGUAL_RERANKER if multilingual else _RERANKER)
        return reranker

    def checker(self) -> Entailment | None:
        checker: Entailment | None = self._get(_CHECKER)
        return checker

    @property
    def multilingual_in_use(self) -> bool:
        return bool(self._loaded.get(_MULTILINGUAL_EMBEDDER))

    def _get(self, role: _Role) -> Any:
        if role not in self._loaded:
            with self._locks[role]:
                if role not in self._loaded:
                    self._loaded[role] = self._load(role)
        return self._loaded[role]

    def _load(self, role: _Role) -> Any:
        off = role.follows and str(getattr(self._settings, role.follows) or "").lower() == "none"
        name = getattr(self._settings, role.name) or ("none" if off else role.default.repo)
        if name.lower() == "none":
            return None
        folder = Path(name).expanduser()
        try:
            if folder.is_dir():
                return self._open(role, folder.resolve())
            if folder.is_absolute() or name.startswith("."):
                raise ModelError("there is no such folder", "Check the path")
            return self._from_hub(role, self._named(role, name))
        except Exception as error:  # noqa: BLE001 (these libraries raise bare Exception)
            advice = _advice(role, error)
        what = role.name.replace("_", " ")
        message = f"The {what} {name} is not available, so {role.without}: {advice}."
        self._problems.append(Problem(kind="model_unavailable", message=message))
        return None

    def _named(self, role: _Role, name: str) -> HubModel:
        if name == role.default.repo:
            return role.default
        plain = HubModel(name, labelled=role.default.labelled)
        prepared = preparation.location(plain, self._settings.cache).exists()
        variant = catalogue.COMMERCIAL_CHECKER
        return variant if name == variant.repo and not prepared else plain

    def _from_hub(self, role: _Role, model: HubModel) -> Any:
        folder = preparation.location(model, self._settings.cache)
        if folder.exists():
            try:
                return self._open(role, folder, key=folder.name)
            except ModelError as error:
                damaged = preparation.is_damaged(folder)
                if damaged is None:
                    raise ModelError(str(error), f"If it is damaged, delete {folder}") from None
                if not damaged:
                    raise ModelError(str(error), "Its files are intact, and were kept") from None
                shutil.rmtree(folder)
                message = f"The cached {role.name} in {folder} was damaged, and was discarded."
                self._problems.append(Problem(kind="cache_rebuilt", message=message))
        if self._outage:
            raise self._outage
        try:
            preparation.prepare(model, self._settings.cache, self.on_progress)
        except HubUnreachableError as error:
            self._outage = error
            raise
        return self._open(role, folder, key=folder.name)

    def _open(self, role: _Role, folder: Path, key: str | None = None) -> Any:
        is_default = folder == preparation.location(role.default, self._settings.cache)
        loader = (is_default and role.default_loader) or role.loader
        return _open(loader, folder, key, self._settings.accelerator)


def _advice(role: _Role, error: Exception) -> str:
    variable = f"{PREFIX}{role.name.upper()}"
    if lacks_memory(error):
        return f"there is not enough memory for it. Free or allow more, or set {variable}=none"
    if isinstance(error, ModelError):
        return f"{error}, or set {variable} to a folder with an ONNX model"
    if isinstance(error, CitewellError):
        return str(error).removesuffix(".")
    return f"{_first_line(error)}. Try again"


def _open(loader: Loader, folder: Path, key: str | None, accelerator: str) -> Any:
    graph, prepared = preparation.graph_in(folder), key is not None
    try:
        status = graph.stat()
        # Stored vectors carry the key, so it has to change when the user replaces the file.
        key = key or f"{folder.name}:{status.st_size}:{status.st_mtime_ns}"
        with _loading[graph]:  # or runs that start together would each load a copy
            return _shared(loader, Model(key, graph, folder, accelerator, prepared))
    except Exception as error:  # onnxruntime and tokenizers raise bare Exception
        if lacks_memory(error):
            raise MemoryError from error
        raise ModelError(f"it does not load ({_first_line(error)})", "Check the model") from None


@lru_cache(maxsize=8)
def _shared(loader: Loader, model: Model) -> Any:
    return loader(model)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200] or type(error).__name__
