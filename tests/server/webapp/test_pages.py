"""A PDF's own page in the proof."""

from playwright.sync_api import expect
from standins import files, world

from .steps import claim, inspect, press, refused, upload

SALES = "The plant sold electricity for $48 million in 2024, up from $40 million in 2023."


def open_on_a_pdf(page, api, scripted):
    low = files.column(f"{world.PLANT[0]}\n\n{SALES}", y=200)
    pdf = files.pdf([world.BREAD[0], [*files.column(world.PLANT[1]), *low]], Title="Annual report")

    def report(call):
        output, sales = call.label_of("412 gigawatt"), call.label_of("$48 million")
        return (
            f"The plant produced 412 gigawatt-hours in 2024 [{output}].\n\n"
            f"Electricity sales grew {{= growth(40 [{sales}], 48 [{sales}]) | %, 0}} in 2024."
        )

    scripted.script = world.script(report)
    sent = upload(api, "annual.pdf", pdf)
    run = api.start(topic=world.QUESTION, uploads=[sent])
    api.events(run)
    page.goto(f"{api.url}/#/run/{run}")
    return sent


def test_the_page_is_shown_at_its_highlight_and_can_be_enlarged(page, api, scripted):
    open_on_a_pdf(page, api, scripted)
    with page.expect_response("**/pages/2?*") as reply:
        claim(page, "412").click()
    top, bottom = map(float, reply.value.headers["x-highlight"].split(","))
    sheet = page.locator(".proof .sheet")
    expect(sheet).not_to_have_js_property("scrollTop", 0)
    frame, image = sheet.bounding_box(), sheet.locator("img").bounding_box()
    assert frame["y"] < image["y"] + top * image["height"]
    assert image["y"] + bottom * image["height"] < frame["y"] + frame["height"]
    inspect(page, "page")
    press(page, "Enlarge")
    assert page.locator("dialog img").bounding_box()["width"] > 2 * image["width"]
    inspect(page, "enlarged")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(sheet).to_be_visible()

    claim(page, "grew 20%").click()
    page.locator(".working").get_by_role("button", name="Page 2").first.click()
    expect(page.locator(".working img")).to_be_visible()
    inspect(page, "operand")


def test_without_its_file_the_proof_keeps_the_text(page, api, scripted):
    api.delete(f"/api/documents/{open_on_a_pdf(page, api, scripted)}")
    claim(page, "412").click()
    expect(page.locator(".proof")).to_contain_text("The page cannot be shown: its upload")
    assert page.locator(".proof").inner_text().count("The page") == 1
    expect(page.locator(".proof mark")).to_contain_text("412 gigawatt-hours")
    expect(page.get_by_role("alert")).to_be_hidden()
    refused(page, 404)
