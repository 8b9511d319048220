"""The operator's webhook, called as the Standard Webhooks specification says.

Its address is a secret, as Slack's are, so no error here repeats it or the words of a library.
"""

import asyncio
import hmac
import json
import re
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

import httpx2
from socksio import SOCKSError

from citewell.domain.documents import sha256
from citewell.domain.errors import ServiceError, UsageError
from citewell.net.retry import TransientError, retry_after
from citewell.settings import WEBHOOK_SECRET, WEBHOOK_URL, Settings

DEADLINE_SECONDS = 15
SECRET_PREFIX = "whsec_"
LEAST_SECRET_BYTES = 24
_PASSING = (408, 425, 429)  # besides 5xx


class RefusedError(ServiceError):
    """The webhook will not take this message, however often it is sent."""


def payload(kind: str, text: str, data: Mapping[str, object]) -> str:
    """`text` is for Slack, which is told not to format it or fetch what it names."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    inert = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return json.dumps({"type": kind, "timestamp": now, "text": text, **inert, "data": data})


@dataclass(frozen=True)
class Webhook:
    url: str = field(repr=False)
    key: bytes | None = field(repr=False)

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        url, secret = settings.variable(WEBHOOK_URL), settings.variable(WEBHOOK_SECRET)
        if url is None:
            return None
        if not _is_web_address(url):
            raise UsageError(f"{WEBHOOK_URL} is not an http or https URL. Paste it again.")
        return cls(url, _key(secret) if secret else None)

    @property
    def fingerprint(self) -> str:
        """Changes with the settings, and does not give them away."""
        return sha256(f"{self.url} {self.key!r}")

    def headers(self, message_id: str, timestamp: int, body: str) -> dict[str, str]:
        headers = {"webhook-id": message_id, "webhook-timestamp": str(timestamp)}
        if self.key:
            digest = hmac.digest(self.key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
            headers["webhook-signature"] = f"v1,{b64encode(digest).decode()}"
        return headers | {"Content-Type": "application/json", "User-Agent": "citewell"}

    async def send(self, message_id: str, body: str) -> None:
        """Raises TransientError if it is worth another try, and otherwise RefusedError."""
        headers = self.headers(message_id, int(time.time()), body)
        try:
            async with (
                asyncio.timeout(DEADLINE_SECONDS),
                httpx2.AsyncClient(timeout=None) as client,
                client.stream("POST", self.url, content=body, headers=headers) as response,
            ):
                if response.is_success:
                    return
                said = await anext(response.aiter_bytes(100), b"")
        except TimeoutError:
            raise TransientError(f"The webhook did not answer in {DEADLINE_SECONDS} s.") from None
        except (httpx2.HTTPError, OSError, SOCKSError) as error:
            raise TransientError(f"The webhook is out of reach ({type(error).__name__}).") from None
        status = response.status_code
        # Slack gives a code such as channel_is_archived. Other pages may repeat the address.
        code = re.fullmatch(r"[a-z]+(_[a-z]+)+", said.decode(errors="replace").strip())
        answer = f"The webhook answered {status}{f' ({code[0]})' if code else ''}."
        if status in _PASSING or status >= 500:
            raise TransientError(answer, retry_after(response.headers.get("Retry-After")))
        raise RefusedError(f"{answer} Check {WEBHOOK_URL} and {WEBHOOK_SECRET}.")


def _is_web_address(written: str) -> bool:
    try:
        url = httpx2.URL(written)
        whole = bool(url.host) and 0 < (url.port or 80) < 2**16 and " " not in written
    except (httpx2.InvalidURL, UnicodeError):
        return False
    return whole and url.scheme in ("http", "https")


def _key(secret: str) -> bytes:
    wrong = UsageError(
        f"{WEBHOOK_SECRET} must be {SECRET_PREFIX} and at least {LEAST_SECRET_BYTES} bytes in "
        f"base64. To make one: echo {SECRET_PREFIX}$(openssl rand -base64 32)"
    )
    encoded = secret.removeprefix(SECRET_PREFIX).rstrip("=")
    try:
        key = b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise wrong from None
    if len(key) < LEAST_SECRET_BYTES:
        raise wrong
    return key
