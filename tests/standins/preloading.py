"""What every forked command would otherwise load for itself."""

import os
import pkgutil
from functools import cache
from importlib import import_module

import citewell
from citewell import environment
from citewell.checking import units
from citewell.onnx import catalogue, preparation, runtime
from citewell.onnx.models import LocalModels
from citewell.reading import pool, readers
from citewell.settings import Settings
from standins import reuse
from standins.forks import Fork

LIBRARIES = (
    "alembic.command",
    "openai.resources",
    "openai.resources.chat",
    "pydantic_ai.models.anthropic",
    "pydantic_ai.models.openai",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "psycopg",
    "trafilatura",
)
# These run when they are imported, start threads, or have libraries that read variables only once.
LEFT_OUT = ("__main__", ".migrations", ".reading.ocr", ".onnx.hub")

_unloaded = {
    catalogue.EMBEDDER: LocalModels.embedder,
    catalogue.RERANKER: LocalModels.reranker,
    catalogue.CHECKER: LocalModels.checker,
}


def _forked_reader(command, **pipes):
    assert command == pool.COMMAND
    (requests, stdin), (stdout, replies) = os.pipe(), os.pipe()
    with (
        os.fdopen(requests, "rb") as incoming,
        os.fdopen(replies, "wb") as outgoing,
        os.fdopen(os.open(os.devnull, os.O_WRONLY), "wb") as nowhere,
    ):
        reader = Fork(f"{command[-1]}:main", [], (incoming, outgoing, nowhere), os.environ)
    reader.stdin, reader.stdout = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb")
    return reader


@cache
def _load_code():
    own = [module.name for module in pkgutil.walk_packages(citewell.__path__, "citewell.")]
    for name in (*LIBRARIES, *own):
        if not any(part in name for part in LEFT_OUT):
            import_module(name)
    units.converted(1, units.named("km"), units.named("miles"))
    readers.parse(pool._SAMPLE, "sample.html")
    readers.parse("# Café\n\nIt’s open.".encode(), "sample.md")
    pool.Popen = _forked_reader
    reuse.share_results(setattr)
    environment.check()  # which parses the certificates


def load():
    """It downloads nothing, and takes up each model once a test has prepared it."""
    _load_code()
    settings = Settings.of(os.environ)
    for model in [m for m in _unloaded if preparation.location(m, settings.cache).exists()]:
        _unloaded.pop(model)(LocalModels(settings, lambda *step: None))
        runtime._workers().shutdown()  # a copy would have the pool without its threads
        runtime._workers.cache_clear()
