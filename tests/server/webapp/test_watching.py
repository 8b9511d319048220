"""Keeping a report up to date: new versions of uploads, and watches."""

from pathlib import Path

from playwright.sync_api import expect
from standins import world

from citewell.store.watches import Watches

from .steps import inspect, press, refused, upload

TEXT = "\n\n".join(world.PLANT)


def open_on_an_upload(page, api, name, topic=world.QUESTION):
    run = api.start(topic=topic, uploads=[upload(api, name, TEXT)], model="none")
    api.events(run)
    page.goto(f"{api.url}/#/run/{run}")
    return run


def test_a_refresh_takes_a_new_version_of_an_upload(page, api):
    open_on_an_upload(page, api, "plant notes.md")
    press(page, "Refresh")
    press(page, "Cancel")
    press(page, "Refresh")
    expect(page.locator("dialog .chips")).to_have_text("plant notes.md")
    press(page, "Start the refresh")
    expect(page.locator(".changes")).to_contain_text("not checked")
    expect(page.locator(".changes")).not_to_contain_text("different")

    press(page, "Refresh")
    for name in ("plant notes.md", "other.md"):
        Path(name).write_text(TEXT.replace("412", "398"))
    page.locator("dialog [type=file]").set_input_files(["plant notes.md", "other.md"])
    press(page, "Start the refresh")
    expect(page.locator("dialog [role=alert]")).to_contain_text("other.md is no new version")
    refused(page, 422)
    inspect(page, "versions")
    press(page, "Remove other.md")
    press(page, "Start the refresh")
    expect(page.locator(".change .current").first).to_contain_text("398")
    page.get_by_role("link", name="History").click()
    expect(page.locator(".runs li").first.locator(".tag")).to_have_text("1 change")


def test_a_watch_is_started_changed_seen_in_history_and_stopped(page, api, store):
    run = open_on_an_upload(page, api, "watched.md")
    menu = page.locator("[data-watch] summary")
    menu.click()
    page.get_by_label("Refresh every").fill("sometimes")
    press(page, "Start watching")
    expect(page.get_by_role("alert")).to_contain_text("is not an interval")
    refused(page, 422)
    page.get_by_label("Refresh every").fill("2 weeks")
    page.get_by_label("in US dollars").fill("0.5")
    press(page, "Start watching")
    expect(menu).to_have_text("Watched every 14 days")
    page.reload()
    menu.click()
    page.get_by_label("Refresh every").fill("daily")
    press(page, "Save")
    expect(menu).to_have_text("Watched every day")
    [watch] = api.get("/api/watches").json()
    assert (watch["run"], watch["every"], watch["max_cost"]) == (run, "1d", 0.5)

    watches = Watches(store.database)
    failing = {"failures": 3, "last_outcome": "failed", "last_problem": "<b>The model is away."}
    watches.step(watches.of_run(run), **failing)
    page.reload()
    menu.click()
    inspect(page, "watch-menu")
    page.get_by_role("link", name="History").click()
    expect(page.locator(".watches .badge")).to_have_text("Failed 3 times in a row")
    expect(page.locator(".watches .notice")).to_have_text("<b>The model is away.")
    expect(page.locator(".runs li").first).to_contain_text("Watched")
    inspect(page, "watches")
    page.locator(".watches a").click()
    menu.click()
    press(page, "Stop watching")
    expect(menu).to_have_text("Watch")
    assert api.get("/api/watches").json() == []
