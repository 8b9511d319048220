"""The operator's settings for signing in: the provider, who may enter, and for how long."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import ValidationError
from starlette.responses import Response

from citewell.domain.errors import UsageError, unknown_name
from citewell.settings import OIDC_SECRET, Settings
from citewell.store.keys import Limits

_RULE = re.compile(r"\*|(?:group|sub):.+|[^@\s:*]*@[^@\s*]+")
_ENCRYPTED = re.compile(
    r"(?:https://[\w.-]+|https?://(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{1,5})?(?:/\S*)?"
)


@dataclass(frozen=True)
class Cookie:
    stem: str
    secure: bool

    @property
    def name(self) -> str:
        """The prefix keeps a neighbouring subdomain from planting the cookie."""
        return f"__Host-{self.stem}" if self.secure else self.stem

    def set(self, response: Response, value: str, seconds: int) -> None:
        # Not "strict", which would withhold it when the provider sends the browser back.
        response.set_cookie(
            self.name, value, seconds, secure=self.secure, httponly=True, samesite="lax"
        )

    def clear(self, response: Response) -> None:
        self.set(response, "", 0)


@dataclass(frozen=True)
class SignInRules:
    issuer: str
    client_id: str
    client_secret: str | None = field(repr=False)
    scopes: str
    site: str  # where browsers reach this server
    allowed: tuple[str, ...]
    limits: Limits  # for someone's first sign-in
    session_seconds: float

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        """None if signing in is not set up. Raises if it is set up by half."""
        needed = {
            "CITEWELL_OIDC_ISSUER": settings.oidc_issuer,
            "CITEWELL_OIDC_CLIENT_ID": settings.oidc_client_id,
            "CITEWELL_OIDC_ALLOW": settings.oidc_allow.strip(", "),
        }
        if not any(needed.values()):
            return None
        needed["CITEWELL_PUBLIC_URL"] = settings.public_url
        if missing := [name for name, value in needed.items() if not value]:
            raise UsageError(f"Signing in also needs {' and '.join(missing)}.")
        return cls(
            issuer=_encrypted("CITEWELL_OIDC_ISSUER", settings.oidc_issuer),
            client_id=settings.oidc_client_id,
            client_secret=settings.key(OIDC_SECRET),
            scopes=" ".join(
                dict.fromkeys(["openid", *settings.oidc_scopes.replace(",", " ").split()])
            ),
            site=_encrypted("CITEWELL_PUBLIC_URL", settings.public_url),
            allowed=tuple(map(_rule, _entries(settings.oidc_allow))),
            limits=_limits(settings.oidc_limits),
            session_seconds=settings.session_hours * 3600,
        )

    @property
    def session_cookie(self) -> Cookie:
        return Cookie("citewell-session", self.site.startswith("https:"))

    @property
    def attempt_cookie(self) -> Cookie:
        return Cookie("citewell-sign-in", self.site.startswith("https:"))

    def admitting(self, claims: Mapping[str, Any]) -> str | None:
        """The first entry of the operator's list that lets this person in."""
        fitting = {"*", f"sub:{claims['sub']}"}
        if isinstance(groups := claims.get("groups"), list | str):
            fitting |= {f"group:{g}" for g in ([groups] if isinstance(groups, str) else groups)}
        if email := verified_email(claims):
            fitting |= {email, f"@{email.partition('@')[2]}"}
        return next((rule for rule in self.allowed if rule in fitting), None)


def verified_email(claims: Mapping[str, Any]) -> str | None:
    """At many providers anyone can type in any address, so only a verified one says who it is."""
    email, verified = claims.get("email"), claims.get("email_verified")
    if not isinstance(email, str) or not (verified is True or verified == "true"):
        return None
    # ASCII alone, because some other letters have an ASCII letter as their lower case.
    return email.lower() if re.fullmatch(r"[!-9;-?A-~]+@[\w.-]+", email, re.ASCII) else None


def _entries(written: str) -> list[str]:
    return [entry.strip() for entry in written.split(",") if entry.strip()]


def _rule(entry: str) -> str:
    if not _RULE.fullmatch(entry):
        raise UsageError(
            f"CITEWELL_OIDC_ALLOW has {entry!r}. Separate its entries with commas, and write each "
            "as ada@example.org, @example.org, group:NAME, sub:ID or *."
        )
    return entry if entry.startswith(("group:", "sub:")) else entry.lower()


def _limits(written: str) -> Limits:
    pairs = (entry.partition("=") for entry in _entries(written))
    given = {name.strip().replace("-", "_"): value.strip() for name, _, value in pairs}
    for name in given.keys() - Limits.model_fields.keys():
        raise unknown_name("limit in CITEWELL_OIDC_LIMITS:", name, list(Limits.model_fields))
    try:
        return Limits.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(
            f"CITEWELL_OIDC_LIMITS has {first['loc'][0]}={first['input']}: {first['msg']}."
        ) from None


def _encrypted(variable: str, url: str) -> str:
    if not _ENCRYPTED.fullmatch(url):
        raise UsageError(f"For signing in, {variable} must start with https://, or be on loopback.")
    return url
