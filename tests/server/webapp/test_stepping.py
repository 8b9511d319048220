"""Going through a report's doubts."""

from playwright.sync_api import expect

from .steps import PHONE, claim, exported, open_report, press

SOUND = "The plant has 24 bulb turbines in a barrage across the Orle estuary [{plant}].\n\n"
DOUBTS = [
    "Output rose 21% [{plant}].",
    "The plant opened in 2013 [{plant}].",
    "A fish pass was added in 2016 [{fish}].",
]
REPORT = "".join(f"{SOUND * 4}{doubt}\n\n" for doubt in DOUBTS)


def test_stepping_counts_keeps_its_place_and_works_from_anywhere(page, api, scripted):
    open_report(page, api, scripted, REPORT)
    position = page.locator(".position")
    for address in (page.url, exported(page, "HTML").as_uri()):
        page.goto(address)
        page.get_by_role("button", name="Step through 3").press("Enter")
        expect(position).to_have_text("1 of 3")
        page.keyboard.press("Enter")
        expect(position).to_have_text("2 of 3")
        page.keyboard.press("Escape")
        expect(page.locator(".proof.open")).to_have_count(0)
        page.mouse.click(3, 400)
        page.keyboard.press("n")
        expect(position).to_have_text("3 of 3")
        expect(page.locator(".claim[aria-current]")).to_contain_text("2016")
        page.keyboard.press("P")
        expect(position).to_have_text("2 of 3")
    expect(page.locator(".editing, textarea")).to_have_count(0)  # the exported file


def test_on_a_phone_the_proof_leaves_its_sentence_in_sight(page, api, scripted):
    page.set_viewport_size(PHONE)
    open_report(page, api, scripted, REPORT)

    def assert_in_sight():
        sentence = page.locator(".claim[aria-current]").bounding_box()
        proof = page.locator(".proof").bounding_box()
        assert 0 <= sentence["y"] <= proof["y"] - sentence["height"]

    claim(page, "2013").evaluate("claim => claim.scrollIntoView({block: 'end'})")
    claim(page, "2013").click()
    assert_in_sight()
    press(page, "Next doubt")
    assert_in_sight()
