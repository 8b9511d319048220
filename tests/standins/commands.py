"""The real command in a process of its own. Tests fork it, and benchmarks start it afresh."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from signal import SIGKILL, SIGTERM

from standins import forks

GUARD = Path(__file__).parents[1] / "guard"


def _start(arguments, streams, env):
    if forks.session_folder():
        return forks.Fork("citewell.cli:main", arguments, streams, env)
    stdin, stdout, stderr = streams
    command = [sys.executable, "-m", "citewell", *arguments]
    env = {**env, "PYTHONPATH": str(GUARD)}
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, env=env)


class Command:
    """As much of `subprocess.Popen` as the tests need."""

    def __init__(self, *arguments, env=None):
        self._folder = tempfile.TemporaryDirectory()
        with (
            Path(os.devnull).open("rb") as stdin,
            Path(self._folder.name, "stdout").open("ab") as stdout,
            Path(self._folder.name, "stderr").open("ab") as stderr,
        ):
            streams = (stdin, stdout, stderr)
            self._process = _start([*map(str, arguments)], streams, env or os.environ)
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
        self.wait()

    @property
    def stdout(self):
        return Path(self._folder.name, "stdout").read_text("utf-8")

    @property
    def stderr(self):
        return Path(self._folder.name, "stderr").read_text("utf-8")

    @property
    def returncode(self):
        return self._process.poll()

    def wait(self, seconds=300):
        return self._process.wait(seconds)

    def send_signal(self, number):
        self._process.send_signal(number)

    def terminate(self):
        self.send_signal(SIGTERM)

    def kill(self):
        self.send_signal(SIGKILL)
