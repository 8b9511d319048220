"""The export menu, and the files that a check takes and gives back."""

import docx
from playwright.sync_api import expect
from standins import world
from standins.server import Server
from standins.tavily import site

from .steps import exported, inspect, open_report, press


def in_word(page):
    return "\n".join(each.text for each in docx.Document(exported(page, "Word")).paragraphs)


def test_an_export_has_the_chosen_style_and_appendix(page, api, scripted):
    open_report(page, api, scripted, "The plant opened in 2011 [{plant}].")
    plain = in_word(page)
    page.get_by_text("Export", exact=True).click()
    expect(page.get_by_text("Your own file")).to_be_hidden()
    page.get_by_label("Citations").select_option("Author and year")
    page.get_by_label("an appendix").check()
    inspect(page, "export")
    page.keyboard.press("Escape")
    chosen = in_word(page)
    assert "opened in 2011." in plain and "opened in 2011 (" in chosen
    assert "run by Orle Energy" in chosen and "run by Orle Energy" not in plain
    assert exported(page, "JSON").suffix == ".json"


def test_a_checked_text_comes_back_with_comments(page, api):
    with Server(site({"/plant": world.html("plant")})) as pages:
        text = f"Output rose 21% from the year before [1].\n\n[1]: {pages.url}/plant"
        run = api.start("/api/check", text=text)
        api.events(run)
    page.goto(f"{api.url}/#/run/{run}")
    saved = exported(page, "Your own file")
    assert saved.suffix == ".md" and "12%" in saved.read_text()


def test_a_bundle_is_checked(page, api, scripted):
    open_report(page, api, scripted, "It opened in 2011 [{plant}]. Output rose 21% [{plant}].")
    bundle = exported(page, "Evidence bundle")
    page.get_by_role("link", name="New").click()
    page.get_by_label("Check a report").check()
    page.locator("[type=file]").set_input_files(bundle)
    press(page, "Start")
    expect(page.locator(".verdicts li")).to_have_text(["1 supported", "1 contradicted"])
