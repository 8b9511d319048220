"""Files, typed text, double clicks, errors and waits."""

import threading

from playwright.sync_api import expect
from standins import files, world
from standins.world import QUESTION

from .steps import claim, inspect, open_report, press, refused, requests

DROP = """name => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["The tide turns twice a day."], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def pick(page, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("[type=file]").set_input_files(file)


def test_files_are_picked_dropped_listed_removed_and_named_in_errors(page, api):
    sent = requests(page, r"/api/documents\?")
    page.goto(api.url)
    page.get_by_label("Question").fill(QUESTION)
    minutes = files.docx(f"<w:p><w:r><w:t>{world.PLANT[0]}</w:t></w:r></w:p>")
    pick(page, "Minutes 10:30.docx", minutes)
    pick(page, "broken.pdf", b"%PDF-1.4 and no more")
    pick(page, ".notes.md", b"A name that the server refuses.")
    page.evaluate(DROP, "tides.txt")
    page.get_by_role("link", name="History").click()
    page.get_by_label("Search the questions").wait_for()
    page.go_back()
    names = page.locator(".files li > :first-child")
    expect(names).to_have_text(["Minutes 10:30.docx", "broken.pdf", ".notes.md", "tides.txt"])
    page.get_by_label("The server's files").uncheck()
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("broken.pdf")
    expect(page.get_by_role("alert")).to_contain_text(".notes.md")
    inspect(page, "files")
    press(page, "Remove broken.pdf")
    expect(page.get_by_role("alert")).to_be_hidden()
    press(page, "Remove .notes.md")
    press(page, "Start")
    expect(page.locator("article")).to_contain_text("Minutes 10:30.docx")
    assert len(sent) == 4
    refused(page, 422)


def test_typed_text_survives_back_and_reload(page, api, scripted):
    scripted.script = world.script(brief={"brief": QUESTION, "questions": ["Which year?"]})
    question = page.get_by_label("Question", exact=True)
    page.goto(api.url)
    question.fill(QUESTION)
    page.get_by_label("Deep").check()
    page.get_by_role("link", name="History").click()
    page.get_by_label("Search the questions").fill("tidal")
    page.reload()
    expect(page.get_by_label("Search the questions")).to_have_value("tidal")
    page.go_back()
    expect(question).to_have_value(QUESTION)
    page.reload()
    expect(page.get_by_label("Deep")).to_be_checked()
    press(page, "Start")
    page.get_by_label("Your answer").fill("2024")
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("2024")
    page.go_back()
    expect(question).to_have_value(QUESTION)
    page.go_forward()
    page.get_by_label("Your answer").wait_for()
    page.get_by_role("link", name="New").click()
    expect(question).to_have_value("")


def test_start_says_why_it_does_not(page, api):
    alert, section = page.get_by_role("alert"), page.get_by_text("Model, budget and dates")
    page.goto(api.url)
    press(page, "Start")
    expect(alert).to_contain_text("“Question”")
    page.get_by_label("Question").fill(QUESTION)
    expect(alert).to_be_hidden()
    section.click()
    page.get_by_label("Most seconds").fill("0")
    section.click()
    press(page, "Start")
    expect(alert).to_contain_text("“Most seconds”")
    expect(page.get_by_label("Most seconds")).to_be_focused()
    page.get_by_label("Most seconds").fill("")
    page.get_by_label("Check a report").check()
    press(page, "Start")
    expect(alert).to_have_text("Paste a report, or choose its file.")
    press(page, "Dismiss")
    expect(alert).to_be_hidden()


def test_a_double_click_does_one_thing_and_findings_open_at_the_review(page, api, scripted):
    scripted.script = world.script(brief={"brief": QUESTION, "questions": ["Which year?"]})
    posts = requests(page, r"/(research|resume|cancel|retry|refresh)$")

    def twice(name):
        page.get_by_role("button", name=name).first.dblclick()

    page.goto(api.url)
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_label("Let me review").check()
    twice("Start")
    twice("Continue")
    claim(page, "412 gigawatt").click()
    expect(page.locator(".proof .source").first).to_contain_text("24 bulb turbines")
    expect(page.locator(".editing")).to_have_count(0)
    inspect(page, "findings")
    twice("Cancel")
    twice("Try again")
    twice("Approve and write")
    twice("Refresh")
    expect(page.get_by_role("heading", name="What changed")).to_be_visible()
    done = [request.url.rpartition("/")[2] for request in posts]
    assert done == ["research", "resume", "cancel", "retry", "resume", "refresh"]


def test_older_runs_are_listed_once(page, api):
    for number in range(3):
        api.events(api.start(topic=f"Paged question {number}", model="none"))
    page.route("**/api/research?*", lambda r: r.continue_(url=f"{r.request.url}&limit=1"))
    page.goto(f"{api.url}/#/history")
    page.get_by_role("button", name="Older runs").dblclick()
    expect(page.locator(".runs a")).to_have_text(["Paged question 2", "Paged question 1"])
    press(page, "Older runs")
    expect(page.locator(".runs a")).to_have_text([f"Paged question {n}" for n in (2, 1, 0)])


def test_a_menu_closes_when_it_is_left(page, api, scripted):
    open_report(page, api, scripted, "It opened in 2011 [{plant}].")
    for leave in (lambda: page.mouse.click(3, 400), lambda: page.keyboard.press("Escape")):
        page.get_by_text("Export", exact=True).click()
        expect(page.get_by_label("Citations")).to_be_visible()
        leave()
        expect(page.get_by_label("Citations")).to_be_hidden()


def test_a_long_wait_for_the_model_is_shown_until_it_ends(page, api, scripted):
    free = threading.Event()
    brief = {"brief": QUESTION, "questions": ["Which year?"]}
    scripted.script = world.script(brief=lambda call: free.wait(120) and brief)
    page.clock.install()
    page.goto(f"{api.url}/#/run/{api.start(topic=QUESTION, clarify=True)}")
    expect(page.locator(".activity")).to_contain_text("Working out what is asked")
    page.clock.fast_forward(70_000)
    expect(page.locator("[data-wait]")).to_be_visible()
    expect(page.locator("[data-wait]")).to_contain_text("Waiting for the model")
    inspect(page, "waiting")
    free.set()
    expect(page.get_by_label("Your answer")).to_be_visible()
    expect(page.locator("[data-wait]")).to_be_hidden()
