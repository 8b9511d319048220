"""Work that hundreds of tests would repeat: starting a file reader, scoring the same texts, and
parsing the machine's certificates. Nothing is kept beyond the session.
"""

import os
import ssl
import threading
from functools import cache

import numpy as np

from citewell.domain.documents import sha256
from citewell.onnx import models
from citewell.onnx.runtime import Network
from citewell.reading import pool, worker
from citewell.store import reserve
from standins import forks

_idle = []


class Reader:
    """A real reader process, which waits for the next pool unless it was cut off."""

    real = pool._Process

    def __init__(self, command):
        self._kind = (command, os.environ.get("PYTHONPATH"))
        fitting = [each for each in _idle if each[0] == self._kind and each[1].alive]
        self._is_used = bool(fitting)
        if fitting:
            _idle.remove(fitting[0])
        self._process = fitting[0][1] if fitting else self.real(command)
        self._is_at_rest = self._is_stopped = False

    @property
    def alive(self):
        return self._process.alive

    async def exchange(self, request=b""):
        self._is_at_rest = False
        reply = worker.READY if self._is_used else await self._process.exchange(request)
        self._is_used, self._is_at_rest = False, reply != worker.OCR_PAGE
        return reply

    async def stop(self):
        if not (self._is_at_rest and self._kind[0] == pool.COMMAND):
            await self._process.stop()
        elif not self._is_stopped:
            self._is_stopped = True
            _idle.append((self._kind, self._process))


_run_one, _new_context = Network._run_one, ssl.create_default_context
RESERVED_BYTES = reserve.RESERVED_BYTES
_machines_context = cache(_new_context)
_MACHINES_BUNDLE = {"cafile": os.environ.get("SSL_CERT_FILE")}


def _context(*given, **named):
    shared = not given and named == _MACHINES_BUNDLE and named["cafile"]
    return (_machines_context if shared else _new_context)(*given, **named)


def _output(network, text):
    """The real model's, from whichever process of the session first needed it."""
    model = network.session._model
    if not model.prepared or network.session._accelerator:
        return _run_one(network, text)
    path = forks.session_folder() / sha256(ascii((model, network._max_characters, text)))
    if path.exists():
        return np.load(path)
    output = _run_one(network, text)
    part = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}.npy")
    np.save(part, output)
    part.replace(path)
    return output


def keep_models():
    """Tests load more models than the product keeps, and would load the usual ones again."""
    models._shared = cache(models._shared.__wrapped__)


def share_results(patch):
    patch(Network, "_run_one", _output)
    patch(ssl, "create_default_context", _context)


def install(monkeypatch):
    monkeypatch.setattr(pool, "_Process", Reader)
    monkeypatch.setattr(reserve, "RESERVED_BYTES", 4096)  # or new homes would take gigabytes
    share_results(monkeypatch.setattr)
