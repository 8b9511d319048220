"""The two addresses that a browser passes on its way to the provider and back."""

import asyncio
import logging
import math
import secrets
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader

from citewell.domain.documents import sha256
from citewell.domain.errors import ServiceError
from citewell.report.escaping import plain
from citewell.server.sign_in.provider import CALLBACK, Attempt, Provider
from citewell.server.sign_in.rules import SignInRules, verified_email
from citewell.service.actions import Service
from citewell.store.runs import Store
from citewell.store.sessions import Sessions

ATTEMPT_SECONDS = 600

logger = logging.getLogger(__name__)
_templates = Environment(loader=PackageLoader("citewell.server"), autoescape=True)


def router(rules: SignInRules, service: Service) -> APIRouter:
    routes, provider = APIRouter(include_in_schema=False), Provider(rules)

    @routes.get("/auth/sign-in")
    async def begin() -> Response:
        attempt = Attempt.new()
        try:
            response = RedirectResponse(await provider.address(attempt), 303)
        except ServiceError as error:
            return _refusal(502, str(error))
        # The browser keeps it, so that any server can finish and strangers can store nothing here.
        rules.attempt_cookie.set(response, ".".join(attempt), ATTEMPT_SECONDS)
        return response

    @routes.get(CALLBACK)
    async def finish(
        request: Request, state: str = "", code: str = "", error: str = ""
    ) -> Response:
        if not (attempt := _attempt(request.cookies.get(rules.attempt_cookie.name, ""), state)):
            return _refusal(400, "This sign-in took too long, or began in another tab or browser.")
        if error or not code:
            response = _refusal(403, f"The provider did not sign you in ({plain(error, 80)}).")
        else:
            try:
                claims = await provider.claims(code, attempt)
                earlier = request.cookies.get(rules.session_cookie.name, "")
                response = await asyncio.to_thread(_admit, service.store, rules, claims, earlier)
            except ServiceError as failure:
                response = _refusal(502, service.capabilities.wiring.settings.redact(str(failure)))
        rules.attempt_cookie.clear(response)
        return response

    return routes


def _attempt(cookie: str, state: str) -> Attempt | None:
    parts = cookie.split(".")
    if len(parts) != len(Attempt._fields) or not all(parts):
        return None
    attempt = Attempt(*parts)
    return attempt if secrets.compare_digest(attempt.state.encode(), state.encode()) else None


def _admit(store: Store, rules: SignInRules, claims: Mapping[str, Any], earlier: str) -> Response:
    # Reports are shared by name, so a name is nothing that its bearer can choose.
    email, subject = verified_email(claims), f"sub:{claims['sub']}"
    if (rule := rules.admitting(claims)) is None:
        who = f"{email} ({subject})" if email else f"{subject}, who has no verified email address,"
        return _refusal(403, f"{who} is not in this server's CITEWELL_OIDC_ALLOW.")
    key = store.keys.of_person(rules.issuer, claims["sub"], email or subject, rules.limits)
    if key.revoked:
        return _refusal(403, f"Whoever runs this server has revoked the access of {key.name}.")
    sessions, response = Sessions(store.database), RedirectResponse("/", 303)
    sessions.end(sha256(earlier))
    secret = sessions.start(key.id, rule, rules.session_seconds)
    rules.session_cookie.set(response, secret, math.ceil(rules.session_seconds))
    logger.info("Signed in", extra={"fields": {"key": key.id}})
    return response


def _refusal(status: int, message: str) -> Response:
    logger.warning("A sign-in failed: %s", message)
    return HTMLResponse(_templates.get_template("refused.html").render(message=message), status)
