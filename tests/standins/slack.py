"""A Slack incoming webhook, with the errors that Slack documents, which also checks signatures."""

import hashlib
import hmac
import json
from base64 import b64encode

from standins.server import Reply

PATH = "/services/T0000/B0000/aSecretToken0123456789"
KEY = b"a key of more than 24 bytes"
SECRET = f"whsec_{b64encode(KEY).decode()}"
ERRORS = {
    "invalid_payload": 400,
    "no_text": 400,
    "action_prohibited": 403,
    "no_service": 404,
    "channel_not_found": 404,
    "channel_is_archived": 410,
    "rate_limited": 429,
    "rollup_error": 500,
}


def error(code, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Reply(code, ERRORS[code], headers=headers)


def is_signed(request):
    parts = [request.headers[f"webhook-{name}"].encode() for name in ("id", "timestamp")]
    digest = hmac.new(KEY, b".".join([*parts, request.body]), hashlib.sha256).digest()
    return request.headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"


class Slack:
    """Gives the replies in `faults` first. `posted` holds the messages that it took."""

    def __init__(self):
        self.faults, self.posted = [], []

    def start(self, serve, monkeypatch):
        self.server = serve(self)
        monkeypatch.setenv("CITEWELL_WEBHOOK_URL", self.server.url + PATH)
        monkeypatch.setenv("CITEWELL_WEBHOOK_SECRET", SECRET)
        return self

    @property
    def ids(self):
        return [request.headers["webhook-id"] for request in self.server.requests]

    def __call__(self, request):
        if (request.method, request.path) != ("POST", PATH):
            return error("no_service")
        if self.faults:
            return self.faults.pop(0)
        try:
            message = json.loads(request.body)
        except ValueError:
            return error("invalid_payload")
        if not message.get("text"):
            return error("no_text")
        self.posted.append(message)
        return Reply("ok")
