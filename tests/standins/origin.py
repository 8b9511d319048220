"""The process that `standins.forks` asks for copies of itself. It keeps no thread of its own."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pkgutil import resolve_name

from guard import loopback_only

_FORKS = multiprocessing.get_context("fork")
_STDIN = 0


def _become(request, streams, inherited):
    function, arguments, env, folder, sys.path[:] = request
    for each in inherited:
        each.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    sys.argv = ["citewell", *arguments]
    resolve_name(function)()


def _fork(listener, running):
    link, _ = listener.accept()
    streams = socket.recv_fds(link, 1, 3)[1]
    client = Connection(link.detach())
    with suppress(EOFError, ConnectionError):  # tests kill commands, also as they start a reader
        inherited = [listener, client, *(other for _, other in running.values())]
        process = _FORKS.Process(target=_become, args=(client.recv(), streams, inherited))
        process.start()
        running[process.sentinel] = process, client
        client.send(process.pid)
    for stream in streams:
        os.close(stream)


def _report(process, client):
    process.join()
    with client, suppress(ConnectionError):  # whoever asked for it may have ended first
        client.send(process.exitcode)
    process.close()


def serve(listener):
    running = {}
    try:
        while _STDIN not in (ready := wait([_STDIN, listener, *running])):
            for sentinel in running.keys() & ready:
                _report(*running.pop(sentinel))
            if listener in ready:
                from standins import preloading

                preloading.load()
                gc.freeze()  # or each copy would sweep, and so duplicate, all that is loaded
                _fork(listener, running)
    finally:
        for process, _ in running.values():
            process.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is pytest's to handle
    gc.set_threshold(100_000)
    loopback_only.install()
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # to take the modules apart would only keep pytest waiting
