import pytest
from standins.server import Reply
from starlette.responses import Response

from citewell.domain.errors import ServiceError, UsageError
from citewell.server.sign_in.provider import Attempt, Provider
from citewell.server.sign_in.rules import SignInRules
from citewell.settings import Settings

WHOLE = {
    "CITEWELL_PUBLIC_URL": "https://Research.example.org/",
    "CITEWELL_OIDC_ISSUER": "https://id.example.org",
    "CITEWELL_OIDC_CLIENT_ID": "citewell",
    "CITEWELL_OIDC_ALLOW": "Ada@example.com, @kelp.org, group:Field team, sub:A7",
}


def rules(**changed):
    return SignInRules.of(Settings.of(WHOLE | {f"CITEWELL_{n}": v for n, v in changed.items()}))


def verified(email, word=True):
    return {"email": email, "email_verified": word}


@pytest.mark.parametrize(
    ("claims", "rule"),
    [
        (verified("ADA@example.com"), "ada@example.com"),
        (verified("bob@kelp.org", "true"), "@kelp.org"),
        ({"groups": ["Other", "Field team"]}, "group:Field team"),
        ({"sub": "A7"}, "sub:A7"),
        ({"sub": "a7", "groups": "Field team leaders"}, None),
        ({"email": "ada@example.com"}, None),
        (verified("ada@example.com", "false"), None),
        (verified("bob@example.com"), None),
        (verified("bob@sea.kelp.org"), None),
        (verified("bob@kelp.org@other.org"), None),
        (verified("bob@\N{KELVIN SIGN}elp.org"), None),
        (verified("group:Field team"), None),
        (verified(["bob@kelp.org"]), None),
    ],
)
def test_who_is_let_in(claims, rule):
    assert rules().admitting({"sub": "1"} | claims) == rule
    assert rules(OIDC_ALLOW="*").admitting({"sub": "1"} | claims) == "*"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OIDC_ALLOW", " , "),
        ("OIDC_ALLOW", "example.org"),
        ("OIDC_ALLOW", "*@example.org"),
        ("OIDC_ALLOW", "a@example.org b@example.org"),
        ("OIDC_CLIENT_ID", ""),
        ("OIDC_ISSUER", "http://id.example.org"),
        ("OIDC_ISSUER", "https://[id"),
        ("OIDC_LIMITS", "costs=5"),
        ("OIDC_LIMITS", "cost=nan"),
        ("PUBLIC_URL", ""),
        ("PUBLIC_URL", "http://research.example.org"),
        ("PUBLIC_URL", "https://example.org/research"),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(UsageError, match=f"CITEWELL_{name}"):
        rules(**{name: value})


def test_behind_tls_the_cookie_is_bound_to_the_host():
    response = Response()
    rules().session_cookie.set(response, "secret", 60)
    assert response.headers["set-cookie"] == (
        "__Host-citewell-session=secret; HttpOnly; Max-Age=60; Path=/; SameSite=lax; Secure"
    )


@pytest.mark.anyio
@pytest.mark.parametrize("status", [200, 404])
async def test_an_issuer_that_is_no_provider_is_explained(serve, status):
    site = serve(lambda request: Reply("Some other site", status))
    with pytest.raises(ServiceError, match="CITEWELL_OIDC_ISSUER"):
        await Provider(rules(OIDC_ISSUER=site.url)).address(Attempt.new())
