"""The Documents screen, the dialog that deletes a run, and the form of a follow-up."""

from playwright.sync_api import expect
from standins import world
from standins.world import QUESTION

from .steps import inspect, press, upload

PLANT = f"# Marlow Point tidal plant\n\n{world.PLANT[0]}"


def file(name, text):
    return {"name": name, "mimeType": "text/markdown", "buffer": text.encode()}


def started(page, store):
    """The options and the documents of the run that Start begins."""
    with page.expect_response("**/api/research") as reply:
        press(page, "Start")
    run = reply.value.json()["thread_id"]
    return store.options(run), [url for url in store.documents(run) if url.startswith("upload:")]


def test_files_are_gathered_asked_replaced_and_deleted(page, api, store):
    page.goto(f"{api.url}/#/documents")
    name = "<b>Tides & co"
    page.get_by_label("Upload files").set_input_files([file("t1.md", PLANT), file("t2.md", "Two.")])
    expect(page.get_by_role("checkbox", name="t2.md")).to_be_checked()
    page.get_by_label("Put the ticked files").fill(name)
    press(page, "Add to the collection")
    expect(page.get_by_role("status")).to_have_text(f"“{name}” has 2 files.")
    page.get_by_text("Its files").click()
    page.get_by_label("Add files").set_input_files(file("t2.md", "Two, revised."))
    expect(page.get_by_role("checkbox", name="t2.md")).to_have_count(2)
    [collection] = api.get("/api/collections").json()
    assert [each["size"] for each in collection["files"]] == [len(PLANT), 13]
    inspect(page, "documents")

    page.get_by_role("link", name=f"Ask {name}").click()
    page.get_by_label("Question").fill(QUESTION)
    inspect(page, "ask-collection")
    options, _ = started(page, store)
    assert (options.collections, options.docs) == ({collection["id"]: name}, [])
    expect(page.locator(".claim", has_text="412").first).to_be_visible()

    page.get_by_role("link", name="Documents").click()
    press(page, f"Delete {name}")
    page.get_by_label("Also delete its files").check()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("checkbox", name="t1.md")).to_have_count(0)
    press(page, "Delete t2.md")  # the version that was replaced
    expect(page.get_by_role("checkbox", name="t2.md")).to_have_count(0)


def test_a_follow_up_uses_what_its_form_shows_and_deleting_says_what_stays(page, api, store):
    kept, dropped = upload(api, "kept.md", PLANT), upload(api, "dropped.md", world.BREAD[0])
    run = api.start(topic=QUESTION, uploads=[kept, dropped], model="none", since="2020-01-01")
    api.events(run)
    page.goto(f"{api.url}/#/follow/{run}")
    expect(page.get_by_label("The server's files")).not_to_be_checked()
    expect(page.get_by_label("Search from")).to_have_value("2020-01-01")
    page.get_by_label("Question").fill("What did it produce in 2024?")
    page.get_by_label("The server's files").check()
    page.get_by_label("dropped.md").uncheck()
    page.get_by_label("Search from").fill("")
    inspect(page, "follow-up")
    options, read = started(page, store)
    assert read == [f"upload:{kept}/kept.md"] and len(options.docs) == 1
    assert options.filters.since is None and options.models["research"] == "none"

    page.goto(f"{api.url}/#/run/{run}")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Marlow")
    press(page, "Delete")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("other runs or collections use them: kept.md.")
    expect(dialog.get_by_label("Also delete its upload: dropped.md")).to_be_checked()
    inspect(page, "deleting")
    dialog.get_by_role("button", name="Delete").click()
    page.wait_for_url("**/history")
    assert {each["id"] for each in api.get("/api/documents").json()} & {kept, dropped} == {kept}
