import os
import sys
from contextlib import ExitStack
from pathlib import Path

import platformdirs
import pytest
from standins.server import Server

from citewell.settings import Settings

# Prepared models are shared by all tests, and with the user, because preparing them is slow.
MODEL_CACHE = Path(os.environ.get("CITEWELL_CACHE") or platformdirs.user_cache_path("citewell"))
GUARD = Path(__file__).parent / "guard"

sys.path.insert(0, str(GUARD))
import loopback_only  # noqa: E402

loopback_only.install()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's keys, settings or runs. Child processes get the network guard."""
    for name in list(os.environ):
        ours = name in Settings.names() or name.startswith(("CITEWELL_", "LANGSMITH", "LANGCHAIN"))
        if ours or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CITEWELL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CITEWELL_CACHE", str(MODEL_CACHE))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("PYTHONPATH", str(GUARD))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def serve():
    """Start a loopback server with a handler, or a stand-in, that is stopped after the test."""
    with ExitStack() as stack:
        yield lambda handler, **options: stack.enter_context(Server(handler, **options))
