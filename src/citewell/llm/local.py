"""A GGUF model in this process, served by llama.cpp on a loopback port."""

import os
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path

from citewell.domain.errors import UsageError


@dataclass(frozen=True)
class LocalServer:
    url: str
    key: str  # keeps the machine's other users and web pages out
    server: object  # stops when it is dropped


_servers: dict[tuple[Path, int], LocalServer] = {}
_starting = threading.Lock()


def serve(path: Path, window: int) -> LocalServer:
    """Load the model, once for the life of the process. Blocks while it loads."""
    with _starting:
        if (path, window) not in _servers:
            _servers[path, window] = _start(path, window)
        return _servers[path, window]


def _start(path: Path, window: int) -> LocalServer:
    import xllamacpp

    key = secrets.token_urlsafe()
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.n_ctx = window
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.ui = False
    params.verbosity = -1
    params.cache_ram_mib = 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = min(os.cpu_count() or 1, 8)
    try:
        server = xllamacpp.Server(params)
    except RuntimeError as error:
        raise UsageError(
            f"llama.cpp cannot load {path} ({error}). The file may be incomplete; fetch it again."
        ) from None
    return LocalServer(f"{server.listening_address}/v1", key, server)
