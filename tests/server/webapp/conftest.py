"""One browser, model and server for all of the app's tests."""

import os
from contextlib import ExitStack, closing
from functools import cache

import pytest
from playwright.sync_api import expect
from standins import world
from standins.browser import chromium, launched
from standins.deployment import Process
from standins.installed import require
from standins.served_model import served_model

from citewell.store.runs import Store

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    require(chromium(), "Chromium", "the web app is not tested")
    with launched() as running:
        yield running


@pytest.fixture(scope="package")
def shared_model():
    with served_model() as standin:
        yield standin


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="package")
def shared_server(folder, shared_model):
    """Starts the server at the first call, which must come from an isolated test."""
    own = {"CITEWELL_ALLOW_HOSTS": "127.0.0.1", "CITEWELL_HOME": str(folder / "home")}
    arguments = ("serve", "--port", 0, "--docs", world.write_folder(folder / "library"))
    with ExitStack() as stack:

        @cache
        def client():
            env = os.environ | own | shared_model.variables
            return stack.enter_context(Process(*arguments, env=env)).client()

        yield client


@pytest.fixture
def api(isolated, shared_server):
    return shared_server()


@pytest.fixture
def store(api, folder):
    """The server's own, to give it a run in a state that is hard to bring about."""
    with closing(Store(folder / "home")) as opened:
        yield opened


@pytest.fixture
def page(browser, scripted):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda box: box.accept() if box.type == "confirm" else faults.append(box))
        page.on("request", lambda r: "x.test" in r.url.split("?")[0] and faults.append(r.url))
        page.faults = faults
        yield page
    assert faults == []
