"""Processes that are forked from one which has its imports and models, and serves a whole session.

That one is `standins.origin`. It loads nothing until a process is first asked for.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from signal import SIGKILL

VARIABLE = "TEST_SESSION_FOLDER"


def session_folder():
    """What the processes of this session share, or None outside the tests."""
    return Path(folder) if (folder := os.environ.get(VARIABLE)) else None


@contextmanager
def session(env):
    with tempfile.TemporaryDirectory(prefix="citewell-", ignore_cleanup_errors=True) as folder:
        os.environ[VARIABLE] = folder
        with socket.socket(socket.AF_UNIX) as listener, Path(folder, "log").open("w") as log:
            listener.bind(f"{folder}/origin")
            listener.listen()
            origin = subprocess.Popen(
                [sys.executable, "-m", "standins.origin", str(listener.fileno())],
                cwd=Path(__file__).parents[1],
                env=env | {VARIABLE: folder},
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,  # it ends when this closes, also if pytest is killed
                stdout=log,
                stderr=log,
            )
        with origin:
            yield
        del os.environ[VARIABLE]


class Fork:
    """As much of `subprocess.Popen` as the tests need. `streams` are three open files."""

    def __init__(self, function, arguments, streams, env):
        folder = session_folder()
        self._lock, self._code = threading.Lock(), None
        try:
            with socket.socket(socket.AF_UNIX) as link:
                link.connect(str(folder / "origin"))
                socket.send_fds(link, [b"."], [stream.fileno() for stream in streams])
                self._origin = Connection(link.detach())
            self._origin.send((function, arguments, dict(env), Path.cwd(), sys.path))
            self.pid = self._origin.recv()
        except (EOFError, ConnectionError):
            raise RuntimeError(f"Nothing can be forked: {(folder / 'log').read_text()}") from None

    def poll(self):
        with self._lock:
            if self._code is None and self._origin.poll():
                self._code = self._origin.recv()
            return self._code

    def wait(self, timeout=300):
        if self.poll() is None:
            assert self._origin.poll(timeout), "The process did not end."
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):  # it has just ended
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(SIGKILL)
