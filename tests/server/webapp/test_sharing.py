"""Sharing a report, and what keys do to the app."""

from contextlib import closing

from playwright.sync_api import expect
from standins import world
from standins.deployment import Process

from citewell.store.keys import Limits
from citewell.store.ownership import hand_over
from citewell.store.runs import Store

from .steps import claim, exported, inspect, press, refused, requests


def sign_in(page, secret):
    page.get_by_label("API key").fill(secret)
    page.keyboard.press("Enter")


def test_a_report_is_handed_over_shared_and_gone_from_every_tab(page, docs, tmp_path):
    with (
        closing(Store(tmp_path / "home")) as store,
        Process("serve", "--port", 0, "--docs", docs) as server,
    ):
        api = server.client()
        api.events(run := api.start(topic=world.QUESTION))
        (key, ada), (bobs_id, bob) = (store.keys.create(name, Limits()) for name in ("ada", "bob"))
        page.goto(f"{api.url}/#/history")
        sign_in(page, ada)
        expect(page.locator("main .notice")).to_contain_text(f"citewell keys hand-over {key}")
        hand_over(store.database, "", key)

        page.goto(f"{api.url}/#/run/{run}")
        page.get_by_text("Share", exact=True).click()
        for name, shown in (("eve", "No key has the name"), ("bob", "Revoke")):
            page.get_by_label("a key’s name or id").fill(name)
            press(page, "Let them read it")
            expect(page.locator("[data-share]")).to_contain_text(shown)
        press(page, "Make a link")
        expect(page.get_by_label("Copy the link now")).to_be_visible()
        link = page.get_by_label("Copy the link now").input_value()
        inspect(page, "share")

        with page.context.browser.new_context() as elsewhere:
            guest = elsewhere.new_page()
            sent = requests(guest, "")
            guest.goto(link)
            claim(guest, "412").click()
            expect(guest.locator(".proof mark").first).to_contain_text("412")
            expect(guest.locator(".toolbar > *, .editing")).to_have_count(2)
            assert "412" in exported(guest, "Markdown").read_text("utf-8")
            assert str(docs) not in guest.content()
            inspect(guest, "shared")
            assert not any(link[-20:] in r.url + r.headers.get("referer", "") for r in sent)
            press(page, "Revoke the link")
            expect(page.get_by_label("Copy the link now")).to_be_hidden()
            guest.reload()
            expect(guest.locator("main")).to_contain_text("was revoked")

            guest.goto(f"{api.url}/#/shared")
            sign_in(guest, bob)
            guest.get_by_role("link", name=world.QUESTION).click()
            expect(claim(guest, "412")).to_be_visible()
            store.keys.revoke(bobs_id)
            guest.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
            expect(guest.locator("h1")).to_have_text("Sign in")

        second = page.context.new_page()
        second.goto(page.url)
        expect(claim(second, "412")).to_be_visible()
        press(page, "Sign out")
        for tab in (page, second):
            expect(tab.locator("h1")).to_have_text("Sign in")
        refused(page, 422)
