"""A loopback HTTP server whose behaviour is one function from a request to a reply."""

import json
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import wait
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A body that is an iterable of bytes is sent piece by piece, as it is produced."""

    body: str | bytes | Iterable[bytes] = b""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


def json_reply(value, status=200, headers=None):
    return Reply(json.dumps(value), status, "application/json", headers or {})


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class Server:
    def __init__(self, handler, host="127.0.0.1"):
        self.handler = handler
        self.requests = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, self.path, self.headers, body)
                outer.requests.append(request)
                reply = outer.handler(request)
                with suppress(ConnectionError):  # clients under test hang up on purpose
                    self.send(reply)

            def send(self, reply):
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                headers = {"Content-Type": reply.content_type}
                if isinstance(body, bytes):
                    headers["Content-Length"] = len(body)
                    body = [body]
                self.send_response(reply.status)
                for name, value in (headers | reply.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                for piece in body:
                    self.wfile.write(piece)

            def log_message(self, *args):
                pass

            do_GET = do_POST = do_HEAD = do_DELETE = answer

        self._listener = _Listener((host, 0), Handler)
        self.url = f"http://{host}:{self._listener.server_port}"

    def __enter__(self):
        self._stop, stopped = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, args=(stopped,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._stop.close()
        self._thread.join()
        self._listener.server_close()

    def _serve(self, stopped):
        """`serve_forever` would poll, and so be either slow to stop or always waking up."""
        with stopped:
            while stopped not in wait([self._listener, stopped]):
                self._listener.handle_request()
