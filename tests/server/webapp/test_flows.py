"""Each kind of run, from its form to its report."""

import re
import threading
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect
from standins import world
from standins.deployment import Process
from standins.models import events
from standins.server import Server
from standins.tavily import site
from standins.world import QUESTION

from citewell.store.keys import Limits
from citewell.store.runs import Store

from .steps import exported, inspect, press

HOSTILE = "<script>alert(1)</script><img src=//x.test/a onerror=alert(1)> [x](javascript:alert(1))"


def test_ask_clarify_review_reload_read_and_export(page, api, scripted):
    free = threading.Event()

    def report(call):
        plant, fish = call.label_of("412 gigawatt"), call.label_of("Salmon numbers")
        pieces = [
            f"The Marlow Point tidal plant produced 412 gigawatt-hours in 2024 [{plant}].\n\n",
            "## Wildlife\n\n",
            f"A fish pass was added in 2019 [{fish}]. Output rose 21% [{plant}].\n\n",
            f"| Plant | Turbines |\n|---|---|\n| Marlow Point | 24 [{plant}] |\n",
        ]

        def chunks():
            head = {"id": "c", "created": 1, "model": "m", "object": "chat.completion.chunk"}
            for number, piece in enumerate(pieces):
                free.wait(120 * (number == 3))
                yield None, head | {"choices": [{"index": 0, "delta": {"content": piece}}]}
            yield None, head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}

        return events(chunks())

    review = {
        "summary": "Output is known.",
        "contradictions": [{"first": 1, "second": 2, "how": "x"}],
    }
    brief = {"brief": QUESTION, "questions": ["Which year?"]}
    scripted.script = world.script(report, brief=brief, follow_ups=review)
    page.goto(api.url)
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_label("Let me review").check()
    inspect(page, "ask")
    press(page, "Start")
    page.get_by_label("Your answer").fill("2024")
    press(page, "Continue")
    page.get_by_label("What is missing").fill("Say more of the salmon")
    inspect(page, "review")
    press(page, "Research again")
    expect(page.locator(".plan")).to_contain_text("Say more of the salmon")
    press(page, "Approve and write")
    expect(page.locator(".pending")).to_contain_text("412 gigawatt-hours")
    page.reload()
    expect(page.locator(".pending")).to_contain_text("412 gigawatt-hours")
    expect(page.locator(".plan .done").first).to_be_visible()
    inspect(page, "watch")
    free.set()

    page.get_by_role("button", name=re.compile("produced 412")).click()
    expect(page.locator(".proof mark").first).to_contain_text("412 gigawatt-hours of electricity")
    expect(page.locator(".proof .source").first).to_contain_text("24 bulb turbines")
    page.keyboard.press("n")
    expect(page.locator(".proof .reason")).to_have_text("The source says 12%, not 21%.")
    expect(page.locator(".sides blockquote.claim")).to_have_count(2)
    inspect(page, "read")
    page.locator("tr.claim").press("Enter")
    expect(page.locator(".proof mark").last).to_contain_text("24 bulb turbines")
    assert "(⚠ contradicted)" in exported(page, "Markdown").read_text()

    page.goto(exported(page, "HTML").as_uri())
    press(page, "Step through")
    expect(page.locator(".proof .source")).to_contain_text("412 gigawatt-hours")
    expect(page.locator(".proof mark")).to_contain_text("rose 12%")


def test_a_table_is_sorted_filtered_and_opened(page, api, scripted):
    deals = {"Aldo": [9], "Brill": [12, 15], "Corva": [100]}
    said = {(n, v): f"{n} raised ${v} million." for n, values in deals.items() for v in values}
    for (name, value), text in said.items():
        Path(f"{name}{value}.md").write_text(f"# Funding news\n\n{text}")

    def rows(call):
        found = []
        for (name, value), text in said.items():
            cells = [{"column": "amount", "value": f"${value} million", "claim": text}]
            found.append(
                {"subject": name, "claim": text, "cells": cells, "evidence": [call.label_of(text)]}
            )
        return {"rows": found}

    scripted.script = world.script(conditions={"conditions": ["It raised money."]}, rows=rows)
    page.goto(api.url)
    page.get_by_label("Find all").check()
    page.get_by_label("Question").fill("Which start-ups raised money?")
    page.get_by_label("Columns").fill("amount:number, date:date")
    page.get_by_label("The server's files").uncheck()
    page.locator("[type=file]").set_input_files(sorted(Path().glob("*.md")))
    press(page, "Start")
    press(page, "amount")
    press(page, "amount")
    expect(page.locator("tbody th")).to_have_text(["Corva", "Brill", "Aldo"])
    press(page, "15 million USD")
    expect(page.locator(".proof mark")).to_have_text("Brill raised $15 million.")
    expect(page.locator(".curve svg")).to_be_visible()
    inspect(page, "table")
    page.get_by_label("Filter rows").fill("conflict")
    expect(page.locator("tbody th:visible")).to_have_text(["Brill"])


def test_a_pasted_report_is_checked(page, api):
    with Server(site({"/plant": world.html("plant")})) as pages:
        page.goto(api.url)
        page.get_by_label("Check a report").check()
        page.get_by_label("Paste a report").fill(
            "Output rose 21% from the year before [1]. The plant opened in 2011 [1].\n\n"
            f"[1]: {pages.url}/plant"
        )
        press(page, "Start")
        press(page, "Step through 1")
        link = page.get_by_role("link", name="Open the original")
        assert link.get_attribute("href").startswith(f"{pages.url}/plant#:~:text=Output%20rose")
    inspect(page, "check")


def test_hostile_text_stays_text_through_refresh_and_history(page, api):
    escaped = HOSTILE.replace("<", "&lt;")
    html = (
        world.html("plant")
        .replace("plant</", f"plant {escaped}</")
        .replace("2024.", f"2024 {escaped}.")
    )
    served = {"/plant": html}
    with Server(site(served)) as pages:
        run = api.start(topic=f"{QUESTION} {HOSTILE}", urls=[f"{pages.url}/plant"], model="none")
        page.goto(f"{api.url}/#/run/{run}")
        page.locator("blockquote.claim").first.click()
        expect(page.locator(".evidence .title")).to_contain_text(HOSTILE)
        served["/plant"] = html.replace("412", "398")
        press(page, "Refresh")
        expect(page.locator(".change .sides > div")).to_contain_text(["412", "398"])
    inspect(page, "refresh")
    saved = exported(page, "HTML")
    page.get_by_role("link", name="History").click()
    page.get_by_label("Search the questions").fill("onerror")
    expect(page.locator(".runs a")).to_have_text([f"{QUESTION} {HOSTILE}"])
    expect(page.locator(".group summary")).to_have_text("All 2 runs")
    inspect(page, "history")
    press(page, "Delete")
    expect(page.locator(".group")).to_have_count(0)
    expect(page.locator(".runs a")).to_have_count(1)
    page.goto(saved.as_uri())
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    assert page.locator("main img, main script, a[href^=javascript]").count() == 0


def test_signing_in_with_nothing_set_up_and_finding_no_evidence(page, docs, tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        secret = store.keys.create("ada", Limits())[1]
    with Process("serve", "--port", 0, "--docs", docs) as server:
        page.goto(server.client().url)
        page.get_by_label("API key").fill(secret)
        inspect(page, "sign-in")
        page.keyboard.press("Enter")
        expect(page.get_by_text("No language model is set up")).to_be_visible()
        page.get_by_label("Question").fill(world.OFF_TOPIC)
        press(page, "Start")
        expect(page.get_by_text("Ask again in other words")).to_be_visible()
        inspect(page, "no-evidence")


def test_a_cap_is_refused_in_the_forms_words_and_a_partial_run_continues(page, api, scripted):
    aspects = [f"{QUESTION} {word}" for word in "output salmon turbines owner age".split()]
    scripted.script = world.script("It opened in 2011 [E1].", topics=world.planning(*aspects))
    page.goto(api.url)
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_text("Model, budget and dates").click()
    for label, value in (("Most tokens", "50"), ("Most seconds", "9999999")):
        page.get_by_label(label).fill(value)
        press(page, "Start")
        expect(page.get_by_role("alert")).to_contain_text(f"“{label}”")
        page.get_by_label(label).fill("")
    assert not scripted.calls and all("422" in fault for fault in page.faults)
    page.faults.clear()

    page.get_by_label("Most tokens").fill("5000")
    press(page, "Start")
    expect(page.get_by_label("Most tokens")).to_have_value("10000")
    expect(page.locator("article")).to_contain_text("The budget (“Most tokens” 5000) ran out.")
    inspect(page, "partial")
    page.get_by_label("Most tokens").fill("200000")
    press(page, "Continue")
    expect(page.locator("[data-usage]")).to_contain_text("Done ·")
    assert len({call.text for call in scripted.calls}) == len(scripted.calls)


def test_a_second_tabs_answer_does_not_approve_the_review(page, api, scripted):
    scripted.script = world.script(brief={"brief": QUESTION, "questions": ["Which year?"]})
    run = api.start(topic=QUESTION, clarify=True, enable_human_review=True)
    other = page.context.new_page()
    for tab, year in ((page, "2024"), (other, "2023")):
        tab.goto(f"{api.url}/#/run/{run}")
        tab.get_by_label("Your answer").fill(year)
    press(page, "Continue")
    expect(page.get_by_text("Review the findings")).to_be_visible()
    press(other, "Continue")
    expect(other.get_by_role("alert")).to_contain_text("already answered")
    expect(other.get_by_text("Review the findings")).to_be_visible()
    assert api.state(run)["status"] == "paused"
