"""A refresh takes the new version of an upload, or says that it has none."""

import pytest
from standins import world
from standins.world import QUESTION

PLANT = f"# Marlow Point tidal plant\n\n{world.PLANT[0]}"
EDITED = PLANT.replace("412", "398")


@pytest.fixture(scope="module")
def server(launch, new_database):
    return launch("serve", "--port", 0, "--model", "none", CITEWELL_DATABASE_URL=new_database())


@pytest.fixture
def api(server):
    with server.client() as client:
        yield client


def send(api, name, text):
    return api.post(f"/api/documents?name={name}", content=text).json()["id"]


def ask(api, *uploads):
    run = api.start(topic=QUESTION, uploads=list(uploads), model="none")
    assert "412" in api.result(run)["markdown"]
    return run


def refresh(api, run, **body):
    return api.result(api.start(f"/api/research/{run}/refresh", **body))


def kinds(report):
    return [change["change"] for change in report["changes"]]


def test_without_a_newer_version_nothing_is_confirmed(api):
    send(api, "alone.md", EDITED)  # an older one
    run = ask(api, upload := send(api, "alone.md", PLANT))
    report = refresh(api, run)
    assert kinds(report) == ["unreachable"] == kinds(refresh(api, run, uploads=[upload]))
    assert "alone.md: an upload cannot be read again" in report["problems"][0]["message"]
    api.delete(f"/api/documents/{upload}")
    assert kinds(refresh(api, run)) == ["unreachable"]


@pytest.mark.parametrize("deleted", [False, True])
def test_the_newest_upload_of_the_same_name_is_taken(api, deleted):
    name = f"plant {deleted}.md"
    run = ask(api, first := send(api, name, PLANT))
    send(api, name, PLANT)
    assert kinds(refresh(api, run)) == ["confirmed"]
    if deleted:
        api.delete(f"/api/documents/{first}")
    newest = send(api, name, EDITED)
    report = refresh(api, run)
    assert kinds(report) == ["changed"] and "398" in report["statements"][0]["text"]
    assert [source["url"].partition("/")[0] for source in report["sources"]] == [f"upload:{newest}"]


def test_the_only_upload_is_replaced_whatever_the_new_name(api):
    run = ask(api, send(api, "first.md", PLANT))
    second = send(api, "second.md", f"{PLANT}\n\nCorrection: 388, not 412.")
    assert kinds(refresh(api, run, uploads=[second])) == ["contradicted", "new"]


def test_among_several_the_name_decides(api):
    run = ask(api, send(api, "bread.md", world.BREAD[0]), send(api, "output.md", PLANT))
    route = f"/api/research/{run}/refresh"
    refused = api.post(route, json={"uploads": [send(api, "other.md", EDITED)]})
    assert refused.status_code == 422 and "output.md" in refused.text
    assert api.post(route, json={"uploads": ["missing"]}).status_code == 404
    given, _ = send(api, "output.md", EDITED), send(api, "output.md", PLANT)
    assert kinds(refresh(api, run, uploads=[given])) == ["changed"]
