"""Correcting a report and signing it off."""

from playwright.sync_api import expect
from standins import world

from .steps import claim, exported, inspect, open_report, press, refused, upload

REPORT = (
    "# Output at Marlow Point\n\n"
    "The plant produced 412 gigawatt-hours in 2024 [{plant}]. Output rose 21% [{plant}].\n\n"
    "The plant opened in 2013 [{plant}]. It has 30 bulb turbines [{plant}]. "
    "A fish pass was added in 2016 [{fish}].\n"
)
NOTE = "The operator confirmed it <b>by phone</b>."


def test_each_doubt_is_settled_and_a_change_is_undone(page, api, scripted):
    run = open_report(page, api, scripted, REPORT)
    position, badge = page.locator(".position"), page.locator(".proof .badge")
    press(page, "Step through 4")
    expect(page.locator(".suggestion")).to_contain_text("Output rose 12%")
    inspect(page, "correction")
    page.get_by_role("button", name="Use this correction").dblclick()
    expect(badge).to_have_text("supported")
    expect(page.locator(".claim[aria-current]")).to_contain_text("rose 12%")

    page.keyboard.press("n")
    expect(position).to_have_text("1 of 3")
    page.locator(".proof").get_by_role("button", name="Edit").click()
    page.get_by_label("Statement").fill("The plant opened in 2011.")
    inspect(page, "edit")
    page.get_by_label("Statement").press("Enter")
    expect(badge).to_have_text("supported")

    page.keyboard.press("n")
    page.get_by_role("button", name="Accept", exact=True).click()
    page.get_by_label("Why do you accept it?").fill(NOTE)
    press(page, "Accept with this note")
    expect(badge).to_have_text("accepted by a person")
    expect(page.locator(".proof .note")).to_have_text(NOTE)
    expect(page.locator(".verdicts")).to_contain_text("1 accepted")
    inspect(page, "accepted")

    page.keyboard.press("n")
    expect(position).to_have_text("1 of 1")
    press(page, "Remove")
    expect(page.locator("article")).not_to_contain_text("fish pass")
    expect(page.get_by_role("button", name="Next doubt")).to_be_hidden()
    page.get_by_text("Revision 5", exact=True).click()
    changes = page.locator(".revisions li strong")
    expect(changes).to_have_text(["Removed", "Accepted", "Edited", "Edited"])
    inspect(page, "revisions")
    page.locator(".revisions").get_by_role("button", name="Undo").click()
    expect(page.locator("article")).to_contain_text("fish pass")
    assert api.state(run)["revision"] == 6

    page.goto(exported(page, "HTML").as_uri())
    claim(page, "30 bulb").click()
    expect(page.locator(".proof .note")).to_have_text(NOTE)
    expect(page.locator(".editing")).to_have_count(0)


def test_the_title_is_edited_and_the_question_stays_beneath_it(page, api, scripted):
    open_report(page, api, scripted, REPORT)
    expect(page.locator("h1")).to_have_text("Output at Marlow Point")
    press(page, "Edit the title")
    page.get_by_label("Title").fill("Tidal power <i>in brief</i>")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("Tidal power <i>in brief</i>")
    expect(page.locator("h1 + .question")).to_have_text(world.QUESTION)


def test_typed_text_outlives_a_reload_and_another_tabs_change(page, api, scripted):
    run = open_report(page, api, scripted, REPORT)
    typed, box = "The plant opened in 2011.", page.get_by_label("Statement")
    claim(page, "2013").click()
    page.locator(".proof").get_by_role("button", name="Edit").click()
    box.fill(typed)
    page.reload()
    expect(box).to_have_value(typed)
    first = api.state(run)["statements"][0]["id"]
    api.post(f"/api/research/{run}/edits", json={"revision": 1, "statement": first, "remove": True})
    press(page, "Save and check")
    expect(page.locator(".proof .refusal")).to_contain_text("changed elsewhere")
    inspect(page, "conflict")
    press(page, "Load the latest")
    expect(page.locator("article")).not_to_contain_text("412")
    expect(box).to_have_value(typed)
    press(page, "Save and check")
    expect(page.locator(".proof .badge")).to_have_text("supported")
    assert api.state(run)["revision"] == 3
    refused(page, 409)


def test_a_quotation_cannot_be_reworded(page, api):
    page.goto(f"{api.url}/#/run/{api.start(topic=world.QUESTION, model='none')}")
    page.locator("blockquote.claim").first.click()
    expect(page.locator(".proof .editing button")).to_have_text(["Remove"])


def test_a_cell_is_edited_in_its_sorted_table_and_opens_from_its_chart(page, api, scripted):
    deals = {"Aldo": (9, 9), "Brill": (12, 21), "Corva": (100, 100), "Dunmo": (40, 40)}
    said = {name: f"{name} raised ${true} million." for name, (true, _) in deals.items()}

    def row(call, name):
        value = f"${deals[name][1]} million"
        cells = [{"column": "amount", "value": value, "claim": f"{name} raised {value}."}]
        evidence = [call.label_of(said[name])]
        return {"subject": name, "claim": said[name], "cells": cells, "evidence": evidence}

    scripted.script = world.script(
        conditions={"conditions": ["It raised money."]},
        rows=lambda call: {"rows": [row(call, name) for name in deals]},
    )
    uploads = [upload(api, f"{name}.md", f"# Funding news\n\n{said[name]}") for name in deals]
    asked = {"topic": "Which start-ups raised money?", "columns": ["amount:number"]}
    page.goto(f"{api.url}/#/run/{api.start('/api/table', uploads=uploads, **asked)}")
    press(page, "amount")
    press(page, "Step through 1")
    page.locator(".proof").get_by_role("button", name="Edit").click()
    page.get_by_label("Value").fill("$12 million")
    press(page, "Save and check")
    expect(page.locator(".proof .badge")).to_have_text("supported")
    expect(page.locator(".rows tbody th")).to_have_text(["Aldo", "Brill", "Dunmo", "Corva"])

    points = page.locator(".point[data-s]")
    points.first.click()
    first = page.locator(".proof mark").inner_text()
    points.last.press("Enter")
    assert {first, page.locator(".proof mark").inner_text()} < set(said.values())
    expect(page.locator(".proof mark")).not_to_have_text(first)
    inspect(page, "chart")
