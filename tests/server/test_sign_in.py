"""Signing in, against a real provider."""

from contextlib import closing
from itertools import count

import httpx2
import pytest
from playwright.sync_api import expect
from standins import glewlwyd
from standins.browser import chromium, launched
from standins.deployment import Client, frames
from standins.installed import require
from standins.postgres import free_port

from citewell.domain.options import Options
from citewell.store.runs import Served, Store
from citewell.store.tables import sessions

APP = {"X-Citewell-App": "1"}
COOKIE = "citewell-session"
_numbers = count()


@pytest.fixture(scope="module")
def deployed(launch, library, tmp_path_factory):
    require(glewlwyd.program(), "Glewlwyd", "signing in is not tested")
    port, home = free_port(), tmp_path_factory.mktemp("home")
    site = f"http://127.0.0.1:{port}"
    with glewlwyd.Glewlwyd(tmp_path_factory.mktemp("provider"), site) as provider:
        running = launch(
            *("serve", "--port", port, "--docs", library, "--no-worker"),
            CITEWELL_HOME=home,
            CITEWELL_PUBLIC_URL=site,
            CITEWELL_OIDC_ISSUER=provider.issuer,
            CITEWELL_OIDC_CLIENT_ID=glewlwyd.CLIENT,
            CITEWELL_OIDC_CLIENT_SECRET=glewlwyd.SECRET,
            CITEWELL_OIDC_ALLOW="@example.org, group:Field team",
            CITEWELL_OIDC_LIMITS="runs=1,cost=5",
        )
        # No key has been made yet, and the server is on loopback.
        assert running.client().get("/api/research").status_code == 401
        with closing(Store(home)) as store:
            yield running, provider, store


class Visitor:
    """A new user of the provider, with a browser."""

    def __init__(self, deployed, domain="example.org", **more):
        self.server, self.provider, self.store = deployed
        self.name = f"user{next(_numbers)}"
        self.email = f"{self.name}@{domain}"
        self.provider.add_user(self.name, self.email, **more)
        self.browser = self.server.client()

    def answer(self, **changed):
        """The address to which the provider sends the browser back."""
        there = httpx2.URL(self.browser.get("/auth/sign-in").headers["location"])
        with closing(self.provider.login(self.name)) as client:
            reply = client.get(there.copy_merge_params({"g_continue": "", **changed}))
        return reply.headers["location"]

    def sign_in(self, browser=None):
        self.browser = browser or self.browser
        reply = self.browser.get(self.answer())
        self.browser.headers.update(APP)
        return reply

    @property
    def me(self):
        return self.browser.get("/api/me")

    @property
    def id(self):
        return self.me.json()["key"]["id"]


@pytest.fixture
def visitor(deployed):
    return lambda **more: Visitor(deployed, **more)


def test_each_person_has_their_own_history_and_limits(visitor):
    ada, bob = visitor(), visitor(domain="elsewhere.org", groups=["Field team", "Other"])
    reply = ada.sign_in()
    assert (reply.status_code, reply.headers["location"]) == (303, "/"), reply.text
    cookie = next(c for c in reply.headers.get_list("set-cookie") if c.startswith(COOKIE))
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Max-Age=43200" in cookie
    key = ada.me.json()["key"]
    assert (key["name"], key["person"], key["limits"]["cost"]) == (ada.email, True, 5)

    run = ada.browser.start(topic="What?")
    assert ada.browser.post("/api/research", json={"topic": "More?"}).status_code == 429
    bob.sign_in()
    assert bob.browser.get(f"/api/research/{run}/state").status_code == 404
    bob.browser.start(topic="Mine?")

    secret = ada.browser.cookies[COOKIE]
    ada.sign_in(ada.server.client())
    assert [each["id"] for each in ada.browser.get("/api/research").json()["runs"]] == [run]
    stored = str(ada.store.database.rows(sessions.select()))
    assert secret not in stored + ada.server.log and glewlwyd.SECRET not in ada.server.log


@pytest.mark.parametrize("who", [{"domain": "notexample.org"}, {"verified": False}])
def test_only_those_on_the_operators_list_get_in(visitor, who):
    eve = visitor(**who)
    before = len(eve.store.keys.all())
    reply = eve.sign_in()
    assert reply.status_code == 403 and "CITEWELL_OIDC_ALLOW" in reply.text
    assert eve.me.status_code == 401 and len(eve.store.keys.all()) == before


def test_an_answer_counts_only_in_the_browser_that_asked_and_only_once(visitor):
    ada, other = visitor(), visitor()
    answer = ada.answer()
    attempt = ada.browser.cookies["citewell-sign-in"]
    assert other.browser.get(answer).status_code == 400
    other.answer()
    assert other.browser.get(answer).status_code == 400
    assert ada.browser.get(answer).status_code == 303

    again = ada.server.client().get(answer, headers={"Cookie": f"citewell-sign-in={attempt}"})
    assert again.status_code == 502 and COOKIE not in again.cookies
    assert httpx2.URL(answer).params["code"] not in ada.server.log


@pytest.mark.parametrize("changed", ["nonce", "code_challenge"])
def test_a_code_that_was_issued_for_another_nonce_or_challenge_is_refused(visitor, changed):
    ada = visitor()
    reply = ada.browser.get(ada.answer(**{changed: "A" * 43}))
    assert reply.status_code == 502 and COOKIE not in ada.browser.cookies
    assert ("nonce" in reply.text) == (changed == "nonce")


def test_the_providers_refusal_is_shown_as_text(visitor):
    ada = visitor()
    state = httpx2.URL(ada.answer()).params["state"]
    reply = ada.browser.get("/auth/callback", params={"state": state, "error": "<b>denied"})
    assert reply.status_code == 403 and "&lt;b&gt;denied" in reply.text


def test_a_request_that_another_site_could_cause_does_not_act_for_the_person(visitor):
    ada = visitor()
    ada.sign_in()
    foreign = {"Origin": "http://localhost:1"}
    assert ada.browser.post("/api/sign-out", headers=foreign).status_code == 403
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "x-citewell-app",
    }
    assert ada.browser.options("/api/sign-out", headers=foreign | asking).status_code == 400
    form = Client(ada.browser.url)
    form.cookies = ada.browser.cookies
    assert form.post("/api/sign-out").status_code == form.get("/api/me").status_code == 401
    assert ada.me.status_code == 200


@pytest.mark.parametrize("how", ["sign out", "everywhere", "expire", "revoke", "replace"])
def test_a_session_ends_and_takes_its_streams_with_it(visitor, how):
    ada = visitor()
    ada.sign_in()
    elsewhere, key_id, store = ada.browser, ada.id, ada.store
    ada.sign_in(ada.server.client())
    secret = ada.browser.cookies[COOKIE]
    run = store.create("Waiting?", Options(), served=Served(key_id))
    with ada.browser.stream("GET", f"/api/research/{run}/events") as stream:
        if how == "expire":
            expiring = sessions.update().where(sessions.c.key_id == key_id)
            store.database.change(expiring.values(until=sessions.c.until - 12 * 3600))
        elif how in ("revoke", "replace"):
            getattr(store.keys, how)(key_id)
        else:
            ada.browser.post("/api/sign-out", params={"everywhere": how == "everywhere"})
            assert COOKIE not in ada.browser.cookies
        assert [frame.event for frame in frames(stream.iter_lines())] == ["error"]
    kept = ada.server.client().get("/api/me", headers={"Cookie": f"{COOKIE}={secret}", **APP})
    assert kept.status_code == 401
    assert elsewhere.get("/api/me").status_code == (200 if how == "sign out" else 401)
    assert ada.sign_in().status_code == (403 if how == "revoke" else 303)


def test_in_a_browser_a_person_returns_to_their_page_and_signs_out_of_all_tabs(visitor):
    require(chromium(), "Chromium", "the web app is not tested")
    ada = visitor()
    ada.provider.login(ada.name).close()  # so that the provider asks for no consent
    with launched() as browser:
        context = browser.new_context()
        page, other = context.new_page(), context.new_page()
        page.goto(f"{ada.browser.url}/#/account")
        page.get_by_role("link", name="Continue with your account").click()
        page.locator("#username").fill(ada.name)
        page.locator("#password").fill(glewlwyd.PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Continue").click()
        expect(page.locator("dl")).to_contain_text(ada.email, timeout=60_000)
        other.goto(f"{ada.browser.url}/#/account")
        expect(other.locator("dl")).to_contain_text("of $5.00", timeout=60_000)
        page.get_by_role("button", name="Sign out").click()
        for tab in (page, other):
            expect(tab.locator("h1")).to_have_text("Sign in", timeout=60_000)
        assert COOKIE not in [cookie["name"] for cookie in context.cookies()]
