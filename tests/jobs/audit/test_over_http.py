"""Uploading a report or a bundle, checking it, and getting it back with comments."""

import io

import docx
import pytest
from standins import files, world
from standins.server import Server
from standins.tavily import site

WRONG = "Output rose 21% from the year before"


@pytest.fixture(scope="module")
def api(launch, tmp_path_factory):
    folder = world.write_folder(tmp_path_factory.mktemp("library"))
    options = ("--port", 0, "--docs", folder, "--model", "none")
    with launch("serve", *options, CITEWELL_ALLOW_HOSTS="127.0.0.1").client() as client:
        yield client


@pytest.fixture(scope="module")
def page():
    with Server(site({"/plant": world.html("plant")})) as pages:
        yield f"{pages.url}/plant"


def upload(api, name, data):
    return api.post("/api/documents", params={"name": name}, content=data)


def checked(api, **given):
    return api.result(api.start("/api/check", **given))


def test_an_uploaded_report_comes_back_with_comments_until_it_is_deleted(api, page):
    memo = docx.Document()
    memo.add_paragraph(f"{WRONG} [1].")
    memo.add_paragraph(f"[1] {page}")
    memo.save(data := io.BytesIO())
    sent = upload(api, "Minutes 10:30.docx", data.getvalue()).json()["id"]
    route = f"/api/research/{checked(api, upload=sent)['id']}/annotated"
    reply = api.get(route)
    [comment] = docx.Document(io.BytesIO(reply.content)).comments
    assert "Suggested correction: Output rose 12% from the year before." in comment.text
    assert "Minutes%2010%3A30%20%28annotated%29.docx" in reply.headers["content-disposition"]
    api.delete(f"/api/documents/{sent}")
    assert "has been deleted" in api.get(route).json()["detail"]


def test_a_pasted_report_comes_back_with_what_people_made_of_it(api, page):
    run = checked(api, text=f"{WRONG} [1]. It has 99 turbines [1].\n\n[1] {page}")["id"]
    assert f"{WRONG} [1].<!-- citewell: Contr" in api.get(f"/api/research/{run}/annotated").text
    for edit in (
        {"statement": "s1", "text": "Output rose 12%."},
        {"statement": "s2", "remove": True},
    ):
        api.post(f"/api/research/{run}/edits", json=edit).raise_for_status()
    assert api.get(f"/api/research/{run}/annotated").text.startswith(
        f"{WRONG} [1].<!-- citewell: Reworded by a person: Output rose 12%. --> "
        "It has 99 turbines [1].<!-- citewell: Removed by a person. -->"
    )


def test_a_bundle_is_verified_but_not_annotated(api):
    run = api.result(api.start(topic=world.QUESTION))["id"]
    bundle = api.get(f"/api/research/{run}/export?format=zip").content
    check = checked(api, upload=upload(api, "run.zip", bundle).json()["id"])
    assert check["brief"]["summary"].startswith("The bundle holds")
    assert api.get(f"/api/research/{run}/annotated").status_code == 409
    refusal = api.get(f"/api/research/{check['id']}/annotated")
    assert refusal.status_code == 422 and "run.zip cannot be annotated" in refusal.text


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("photos.zip", files.archive({"a.txt": "A note."})),
        ("broken.pdf", b"%PDF-1.4 junk"),
        ("folder/a.md", b"A note."),
        (".hidden.md", b"A note."),
        ("long" * 60 + ".md", b"A note."),
    ],
    ids=range(5),
)
def test_a_refusal_names_the_file(api, name, data):
    reply = upload(api, name, data)
    assert reply.status_code == 422 and name[:40] in reply.json()["detail"]
