import gc
import math
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import platformdirs
import pytest
from standins import forks, machine, providers, reuse, world
from standins.commands import GUARD, Command
from standins.deployment import Process
from standins.installed import require
from standins.models import Model
from standins.postgres import Postgres, programs
from standins.server import Reply, Server
from standins.tavily import Tavily, site

from citewell import environment
from citewell.domain.body import Run
from citewell.domain.documents import Document
from citewell.domain.threads import limit_pools
from citewell.onnx.models import LocalModels
from citewell.ranking.index import PassageIndex
from citewell.ranking.ranker import Ranker
from citewell.report.citations import DOUBTS
from citewell.settings import Settings
from citewell.sources.providers import registry

# Prepared models are shared by all tests, and with the user, because preparing them is slow.
MODEL_CACHE = Path(os.environ.get("CITEWELL_CACHE") or platformdirs.user_cache_path("citewell"))
# Vendors' SDKs read variables of their own, such as extra headers and tokens.
SERVICES = ("CITEWELL_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "LANGSMITH_", "LANGCHAIN_", "OTEL_")
# Each worker begins with one group of long waits or costly fixtures, and short tests fill the end.
FIRST = (
    ("tests/server/webapp/",),
    ("tests/server/test_workers.py", "tests/server/watching/", "tests/onnx/"),
    ("tests/server/",),
    ("tests/cli/", "tests/jobs/research/", "tests/test_environment.py"),
)

sys.path.insert(0, str(GUARD))
import loopback_only  # noqa: E402

loopback_only.install()
# A shell's background job ignores Ctrl-C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(100_000)  # as the command does
limit_pools()  # for the processes that this one starts
reuse.keep_models()


@cache
def is_the_users(name):
    return name in Settings.names() or name.startswith(SERVICES) or name.endswith("_API_KEY")


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        for name in machine.ALLOCATOR:  # the product's own processes keep the usual one
            os.environ.pop(name, None)
    else:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        stack.enter_context(machine.files_in_memory())
        env = {name: value for name, value in os.environ.items() if not is_the_users(name)}
        env.pop("PYTHONUNBUFFERED", None)
        stack.enter_context(forks.session(env | {"CITEWELL_CACHE": str(MODEL_CACHE)}))
        if getattr(config.option, "numprocesses", None):
            os.environ.update(machine.ALLOCATOR)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if workers := getattr(config, "workerinput", {}).get("workercount"):
        total, groups = len(items), []
        for starts in FIRST:
            groups.append([item for item in items if item.nodeid.startswith(starts)])
            items[:] = [item for item in items if not item.nodeid.startswith(starts)]
        for number, group in enumerate(groups):  # xdist deals out equal runs of the list
            start = math.ceil(total * (number % workers) / workers)
            items[start:start] = group
    gc.freeze()  # what was imported never dies


@pytest.fixture(scope="session")
def no_service():
    with Server(lambda request: Reply("No stand-in was started for this provider.", 404)) as server:
        yield server


def isolate(monkeypatch, folder, no_service):
    """Hide the user's keys, settings and runs. Child processes get the network guard."""
    for name in list(filter(is_the_users, os.environ)):
        monkeypatch.delenv(name)
    # The ddgs library connects outside the socket module, where the guard cannot stop it.
    monkeypatch.setitem(sys.modules, "ddgs", None)
    for name in ("DDGS", "WIKIPEDIA", "ARXIV", "SEMANTIC_SCHOLAR", "PUBMED", "OPENALEX"):
        monkeypatch.setenv(f"CITEWELL_{name}_URL", no_service.url)
    monkeypatch.setenv("CITEWELL_HOME", str(folder / "home"))
    monkeypatch.setenv("CITEWELL_CACHE", str(MODEL_CACHE))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("PYTHONPATH", str(GUARD))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # it would hide a missing flush
    monkeypatch.chdir(folder)


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch, no_service):
    isolate(monkeypatch, tmp_path, no_service)
    if not request.node.get_closest_marker("afresh"):
        reuse.install(monkeypatch)
    yield
    environment.export({})


@pytest.fixture(scope="module")
def launch(tmp_path_factory, no_service):
    """Start a command that keeps running, isolated, for all the tests of a module."""
    with ExitStack() as stack:

        def start(*arguments, **variables):
            with pytest.MonkeyPatch.context() as patch:
                isolate(patch, tmp_path_factory.mktemp("process"), no_service)
                env = os.environ | {name: str(value) for name, value in variables.items()}
                return stack.enter_context(Process(*arguments, env=env))

        yield start


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def serve():
    """Start a loopback server with a handler, or a stand-in, that is stopped after the test."""
    with ExitStack() as stack:
        yield lambda handler, **options: stack.enter_context(Server(handler, **options))


@pytest.fixture
def docs(tmp_path):
    return world.write_folder(tmp_path / "docs")


@pytest.fixture
def model(serve, monkeypatch):
    """Start a scripted model, and point every vendor's client at it."""

    def start(script):
        standin = Model(script)
        url = serve(standin).url
        for vendor in ("OPENAI", "ANTHROPIC", "GEMINI", "OLLAMA"):
            monkeypatch.setenv(f"{vendor}_API_KEY", standin.key)
            monkeypatch.setenv(f"{vendor}_BASE_URL", f"{url}/v1" if vendor == "OPENAI" else url)
        return standin

    return start


@pytest.fixture
def pages(serve, monkeypatch):
    """The invented subject as a site that pages may be fetched from."""
    monkeypatch.setenv("CITEWELL_ALLOW_HOSTS", "127.0.0.1")
    return serve(site({f"/{name}": world.html(name) for name in world.PAGES}))


@pytest.fixture
def tavily(serve, monkeypatch):
    def start(results):
        standin = Tavily(results)
        monkeypatch.setenv("TAVILY_API_KEY", standin.key)
        monkeypatch.setenv("CITEWELL_TAVILY_URL", serve(standin).url)
        return standin

    return start


@pytest.fixture
def provider(serve, monkeypatch):
    """Start a provider's stand-in with some works in it, and lift the provider's pace."""

    def start(name, works=(), keyed=True):
        standin = providers.Catalogue(name, works)
        standin.server = serve(standin)
        real = type(registry.load(name))
        monkeypatch.setattr(real, "interval", 0)
        monkeypatch.setattr(real, "interval_with_key", None)
        monkeypatch.setenv(registry.url_variables(name)[0], standin.server.url)
        if real.key_variable and keyed:
            monkeypatch.setenv(real.key_variable, providers.KEY)
        return standin

    return start


@pytest.fixture
def cli(request):
    """Run the real command in a process of its own."""

    def run(*arguments):
        if request.node.get_closest_marker("afresh"):
            command = [sys.executable, "-m", "citewell", *map(str, arguments)]
            result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
        else:
            with Command(*arguments) as result:
                result.wait()
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def postgres():
    require(programs(), "Postgres", "only SQLite is tested")
    with Postgres(fsync=False) as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def new_database(request):
    """Makes a database, and gives its CITEWELL_DATABASE_URL."""
    return request.getfixturevalue("postgres").database if request.param == "postgres" else str


@pytest.fixture
def reword(monkeypatch):
    """Make the code write other labels, marks and headings, as a later release might."""

    def change():
        def run(text, *rest, **more):
            for old, new in (("of fact", "made"), ("Checks", "Tests"), ("Sources", "Reading")):
                text = text.replace(old, new)
            return Run(text, *rest, **more)

        for module in ("report.account", "report.building", "jobs.audit.result"):
            monkeypatch.setattr(f"citewell.{module}.Run", run)
        for verdict in DOUBTS:
            monkeypatch.setitem(DOUBTS, verdict, f"rather {verdict}")

    return change


@pytest.fixture
def ranker_with():
    def build(on_progress=lambda *progress: None, **settings):
        return Ranker(LocalModels(Settings.load().model_copy(update=settings), on_progress))

    return build


@pytest.fixture
def ranker(ranker_with):
    ranker = ranker_with()
    ranker.warm_up()
    assert ranker.problems == []
    return ranker


@pytest.fixture
def index_of():
    """An index in memory of `{title: text}`, in which each title is also the URL."""

    def build(texts):
        index = PassageIndex(None)
        for title, text in texts.items():
            index.add(Document(url=title, title=title, text=text))
        return index

    return build
