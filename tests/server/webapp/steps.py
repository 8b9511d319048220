"""What the tests do in a page."""

import os
import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from standins import world

PHONE = {"width": 390, "height": 700}
# Every rule runs, but to describe each element that passes would take most of the time.
AXE_OPTIONS = {"preload": False, "resultTypes": ["violations"]}
# Or contrast would be measured at whatever point a fade has reached.
SETTLE = """document.getAnimations()
    .filter((each) => each.effect.getComputedTiming().endTime < Infinity)
    .forEach((each) => each.finish())"""


def inspect(page, name):
    """No serious accessibility finding and no sideways scrolling, on a desk and on a dark phone."""
    for size, width, scheme in (("phone", 390, "dark"), ("desk", 1440, "light")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        page.evaluate(SETTLE)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size}.png", caret="initial")
        found = Axe().run(page, options=AXE_OPTIONS).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert not serious, [(v["id"], v["nodes"][0]["html"]) for v in serious]
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def exported(page, label):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        press(page, label)
    download.value.save_as(path := Path(download.value.suggested_filename).absolute())
    return path


def refused(page, *statuses):
    """The browser logs each refusal as an error. These were meant."""
    page.faults[:] = [f for f in page.faults if not any(f"status of {s}" in f for s in statuses)]


def requests(page, pattern):
    """A list that gains each request whose address has the pattern."""
    seen = []
    page.on("request", lambda request: re.search(pattern, request.url) and seen.append(request))
    return seen


def open_report(page, api, scripted, text, **request):
    """A report in which `{plant}` and `{fish}` cite those pages."""

    def report(call):
        return text.format(plant=call.label_of("412 gigawatt"), fish=call.label_of("Salmon numb"))

    scripted.script = world.script(report)
    run = api.start(topic=world.QUESTION, **request)
    api.events(run)
    page.goto(f"{api.url}/#/run/{run}")
    page.locator(".claim").first.wait_for()
    return run


def claim(page, words):
    return page.locator(".claim", has_text=words).first


def upload(api, name, data):
    return api.post("/api/documents", params={"name": name}, content=data).json()["id"]
