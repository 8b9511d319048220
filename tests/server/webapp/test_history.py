"""History's search, and the links between a run and its refreshes."""

from playwright.sync_api import expect
from standins import reports

from citewell.domain.options import Options
from citewell.domain.report import Report
from citewell.store.tables import runs

from .steps import inspect, press


def test_a_group_is_found_unfolded_linked_and_thinned_out(page, api, store):
    def made(earlier=None):
        report = Report(id="", question="L'économie d'Ostrel", status="done", markdown="Kelp.")
        return reports.stored(store, report, {}, Options(refreshes=earlier)).id

    made_ids = [made()]
    for _ in range(5):
        made_ids.append(made(made_ids[-1]))
    first, changed, *_, newest = made_ids
    store.database.change(runs.update().where(runs.c.id.in_(made_ids[1:])).values(scheduled=True))
    store.database.change(runs.update().where(runs.c.id == changed).values(changed=2))

    page.goto(f"{api.url}/#/history")
    expect(page.locator(".runs > li > a").first).to_have_text("L'économie d'Ostrel")
    page.get_by_label("Search the questions").fill("kelp ECONOMIE seaweed")
    expect(page.locator(".runs > li")).to_have_count(0)
    page.get_by_label("Search the questions").fill("kelp ECONOMIE")
    expect(page.locator(".runs > li > a")).to_have_attribute("href", f"#/run/{newest}")
    page.get_by_text("All 6 runs").click()
    rows = page.locator(".members > ol > li")
    expect(rows).to_contain_text(["A refresh", "3 refreshes found no change", "2 changes", "first"])
    inspect(page, "group")
    rows.last.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("All 5 runs")).to_be_visible()
    expect(rows).to_have_count(3)
    assert api.get(f"/api/research/{first}/state").status_code == 404

    press(page, "Last change")
    page.get_by_text("5 runs", exact=True).click()
    expect(page.locator(".members [aria-current]")).to_have_attribute("href", f"#/run/{changed}")
    inspect(page, "group-menu")
    page.get_by_role("link", name="Open the newest run").click()
    expect(page.locator(".members [aria-current]")).to_have_attribute("href", f"#/run/{newest}")
    expect(page.get_by_role("link", name="Open the newest run")).to_have_count(0)
