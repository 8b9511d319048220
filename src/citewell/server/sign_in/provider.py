"""The authorization code flow with PKCE, by Authlib. No token is kept once a person is known."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Self

import httpx2

from citewell.domain.errors import ServiceError
from citewell.server.sign_in.rules import SignInRules

TIMEOUT_SECONDS = 15
CALLBACK = "/auth/callback"


class Attempt(NamedTuple):
    """What ties the provider's answer to the browser that asked."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def new(cls) -> Self:
        return cls(*(secrets.token_urlsafe(36) for _ in cls._fields))


class Provider:
    def __init__(self, rules: SignInRules) -> None:
        self._rules = rules
        self._callback = rules.site + CALLBACK

    @cached_property
    def _client(self) -> Any:
        from authlib.integrations.starlette_client import OAuth  # only few servers need it

        rules = self._rules
        return OAuth().register(
            "provider",
            client_id=rules.client_id,
            client_secret=rules.client_secret,
            server_metadata_url=f"{rules.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": rules.scopes,
                "code_challenge_method": "S256",
                "timeout": TIMEOUT_SECONDS,
            },
        )

    async def address(self, attempt: Attempt) -> str:
        """Where the browser signs in."""
        with _explained():
            made = await self._client.create_authorization_url(
                self._callback,
                state=attempt.state,
                nonce=attempt.nonce,
                code_verifier=attempt.verifier,
            )
        return str(made["url"])

    async def claims(self, code: str, attempt: Attempt) -> dict[str, Any]:
        """Those of the ID token, whose signature, issuer, audience, age and nonce are checked."""
        client = self._client
        with _explained():
            token = await client.fetch_access_token(
                self._callback, code=code, code_verifier=attempt.verifier
            )
            audience = {"aud": {"essential": True, "value": self._rules.client_id}}
            signed = await client.parse_id_token(token, attempt.nonce, claims_options=audience)
            if signed is None:
                raise ServiceError("The provider gave no ID token. Allow the scope `openid` there.")
            claims = dict(signed)
            settled = self._rules.admitting(claims) and "email" in claims
            if settled or "userinfo_endpoint" not in client.server_metadata:
                return claims
            # Some providers give the address and the groups only there.
            told = dict(await client.userinfo(token={**token, "userinfo": signed}))
        # An address and the word that it is verified must come from the same answer.
        mail = told if "email" in told else claims
        return told | claims | {name: mail.get(name) for name in ("email", "email_verified")}


@contextmanager
def _explained() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        raise ServiceError(f"The provider's answer was not accepted ({error}).") from None
    except (httpx2.HTTPError, ValueError, RuntimeError) as error:
        cause = (str(error) or type(error).__name__).partition("\n")[0]
        raise ServiceError(
            f"The provider does not answer as it should ({cause}). "
            "If this lasts, whoever runs the server should check CITEWELL_OIDC_ISSUER."
        ) from None
