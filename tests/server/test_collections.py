"""Uploads and collections over HTTP and MCP: asked, changed, followed up and deleted."""

import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from standins import world
from standins.deployment import until
from standins.leftovers import holding
from standins.world import QUESTION

from citewell.store.keys import Limits
from citewell.store.runs import Store
from citewell.store.tables import watches

PLANT = f"# Marlow Point tidal plant\n\n{world.PLANT[0]}"
BREAD = f"# Baking sourdough\n\n{world.BREAD[0]}"
FISH = f"# Salmon and the barrage\n\n{world.FISH[0]}"

one_machine = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True, scope="module")


@pytest.fixture(scope="module")
def team(launch, new_database, library, tmp_path_factory):
    """On Postgres, the server and each of two workers have a machine's folders to themselves."""
    root, url = tmp_path_factory.mktemp("team"), new_database()
    (root / "temporary").mkdir()
    with closing(Store(root / "server", url or None)) as store:
        keys = [store.keys.create(name, Limits(requests=10**6))[1] for name in ("ada", "bob")]

    def start(home, *command):
        places = {"CITEWELL_HOME": root / home, "TMPDIR": root / "temporary"}
        own = ("--docs", library, "--model", "none")
        return launch(*command, *own, CITEWELL_DATABASE_URL=url, **places)

    server = start("server", "serve", "--port", 0, *["--no-worker"] * bool(url))
    workers = {name: start(name, "worker") for name in ("one", "two") if url} or {"server": server}
    with server.client(keys[0]) as ada, server.client(keys[1]) as bob:
        yield SimpleNamespace(root=root, url=url, workers=workers, ada=ada, bob=bob, keys=keys)


def send(api, name, text):
    return api.post("/api/documents", params={"name": name}, content=text).json()["id"]


def collect(api, name, **files):
    uploads = [send(api, f"{stem}.md", text) for stem, text in files.items()]
    reply = api.post("/api/collections", json={"name": name, "uploads": uploads})
    assert reply.status_code == 201, reply.text
    return reply.json()["id"], uploads


def refreshed(api, run):
    report = api.result(api.start(f"/api/research/{run}/refresh"))
    return report, [change["change"] for change in report["changes"]]


def test_a_collection_is_embedded_ahead_and_a_watch_follows_its_changes(team):
    api = team.ada
    own, [first, _] = collect(api, "Plants", plant=PLANT, bread=BREAD)
    for home, worker in team.workers.items():
        worker.says(f"Collection {own} is indexed")
        with closing(sqlite3.connect(team.root / home / f"indexes/collections/{own}.sqlite")) as db:
            assert db.execute("SELECT count(DISTINCT passage) FROM vectors").fetchone() == (2,)
    report = api.result(run := api.start(topic=QUESTION, collections=["plants"]))
    assert [source["url"] for source in report["sources"]] == [f"collection:{own}/plant.md"]
    assert "412" in report["markdown"] and "Indexing" not in str(api.events(run))
    assert own not in api.get(f"/api/research/{run}/export?format=html").text
    assert refreshed(api, run)[1] == ["confirmed"]

    route = f"/api/collections/{own}"
    api.post(route, json={"add": [send(api, "plant.md", PLANT.replace("412", "398"))]})
    readers = {upload["id"]: upload["runs"] for upload in api.get("/api/documents").json()}
    assert run in readers.pop(first) and not any(run in runs for runs in readers.values())

    def begun(watch):
        return watch["refreshing"] or (watch["last_outcome"] == "changed" and watch["latest"])

    api.post(f"/api/research/{run}/watch", json={"every": "7d"})
    with closing(Store(team.root / "server", team.url or None)) as store:
        store.database.change(watches.update().values(next_at=0))
    report = api.result(until(lambda: begun(api.get("/api/watches").json()[0])))
    assert [change["change"] for change in report["changes"]] == ["changed"]
    assert "398" in report["statements"][0]["text"]
    api.post(route, json={"remove": ["plant.md"]})
    assert refreshed(api, run)[1] == ["source_gone"]


@one_machine
def test_a_table_has_a_row_for_each_file_and_its_refresh_one_for_a_new_file(team):
    api = team.ada
    own, _ = collect(api, "Rows", a=f"{PLANT}\n\nStatus: Final", b=f"{BREAD}\n\nStatus: Draft")
    shape = {"per_document": True, "columns": ["Status"]}
    run = api.start("/api/table", topic="What is the status of each?", collections=[own], **shape)
    subjects = ["Marlow Point tidal plant", "Baking sourdough"]
    assert [row["subject"] for row in api.result(run)["table"]["rows"]] == subjects
    api.post(
        f"/api/collections/{own}", json={"add": [send(api, "c.md", f"{FISH}\n\nStatus: Final")]}
    )
    rows = refreshed(api, run)[0]["table"]["rows"]
    assert [row["subject"] for row in rows] == [*subjects, "Salmon and the barrage"]


def test_another_key_finds_nothing_of_it(team):
    own, [upload] = collect(team.ada, "Private", private=PLANT)
    bob, route = team.bob, f"/api/collections/{own}"
    replies = [
        bob.get(route),
        bob.get("/api/collections/Private"),
        bob.post(route, json={"remove": [upload]}),
        bob.delete(route),
        bob.post("/api/collections", json={"name": "Mine", "uploads": [upload]}),
        bob.post("/api/research", json={"topic": QUESTION, "collections": [own]}),
    ]
    assert {reply.status_code for reply in replies} == {404}
    assert bob.get("/api/collections").json() == []
    empty = bob.post("/api/collections", json={"name": "Private"}).json()["id"]
    refusal = bob.post("/api/research", json={"topic": QUESTION, "collections": [empty]})
    assert refusal.status_code == 422 and "has no files" in refusal.text
    assert bob.post("/api/collections", json={"name": " / "}).status_code == 422


def test_deleted_text_is_in_no_file_of_any_machine(team):
    api, marker = team.ada, "zq7marker"
    secret = PLANT.replace("412 gigawatt", f"412 {marker} gigawatt")
    own, [upload, _] = collect(api, "Secrets", secret=secret, other=BREAD)
    assert send(api, "secret.md", secret) == upload
    runs = [
        api.start(topic=QUESTION, **how) for how in ({"uploads": [upload]}, {"collections": [own]})
    ]
    runs.append(api.start("/api/check", upload=upload, offline=True))
    assert all(marker in api.result(run)["markdown"] for run in runs)
    [listed] = api.get(f"/api/research/{runs[0]}/uploads").json()
    assert (listed["runs"], listed["collections"]) == (sorted(runs[1:]), ["Secrets"])
    for worker in team.workers.values():
        worker.says(f"Collection {own} is indexed")

    assert api.delete(f"/api/research/{runs[0]}?uploads=true").status_code == 204
    assert api.delete(f"/api/documents/{upload}").status_code == 204  # others used it, so it stayed
    assert marker in api.get(f"/api/research/{runs[1]}/sources/1").text
    for run in runs[1:]:
        api.delete(f"/api/research/{run}")
    if team.url:  # each worker erases its own index
        until(lambda: not holding(marker, team.root))
    assert holding(marker, team.root) == []
    assert [file["name"] for file in api.get(f"/api/collections/{own}").json()["files"]] == [
        "other.md"
    ]


@one_machine
def test_a_follow_up_reads_what_it_keeps_and_what_it_names(team):
    api = team.ada
    upload = send(api, "followed.md", PLANT)
    api.result(run := api.start(topic=QUESTION, uploads=[upload]))

    def read(**how):
        report = api.result(api.start(topic=QUESTION, follow=run, **how))
        return {source["url"].partition(":")[0] for source in report["sources"]}

    assert read() == read(sources=[], keep=[upload]) == {"upload"}
    assert read(sources=["files"], keep=[]) == {"file"}
    for wrong in ({"sources": [], "keep": []}, {"keep": ["0123"]}):
        body = {"topic": QUESTION, "follow": run, **wrong}
        assert api.post("/api/research", json=body).status_code == 422


@one_machine
@pytest.mark.anyio
async def test_the_mcp_tools_list_search_and_ask_a_collection(team):
    own, _ = collect(team.ada, "For tools", tides=PLANT)

    async def call(key, tool, **arguments):
        headers = {"Authorization": f"Bearer {key}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(f"{team.ada.url}/mcp", http_client=http)) as client,
        ):
            result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else json.loads(result.content[0].text)

    ada, bob = team.keys
    listed = (await call(ada, "collections"))["collections"]
    assert {"name": "For tools", "files": ["tides.md"]} in listed
    found = await call(ada, "search", query="electricity", collections=["For tools"])
    assert [passage["url"] for passage in found["passages"]] == [f"collection:{own}/tides.md"]
    asked = await call(ada, "ask", question=QUESTION, collections=["For tools"])
    assert "412" in asked["markdown"] and "Salmon" not in asked["markdown"]
    assert "no collection" in await call(bob, "search", query="electricity", collections=[own])
