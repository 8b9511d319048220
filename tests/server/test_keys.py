import re
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from standins import files, world
from standins.deployment import frames
from standins.world import QUESTION

from citewell.domain.errors import UsageError
from citewell.domain.options import Options
from citewell.researcher.wiring import Wiring, load_settings
from citewell.service.capabilities import Capabilities
from citewell.service.requests import Research
from citewell.store.keys import Limits
from citewell.store.runs import Store

# Valid ones, so that a refusal is not for the body.
BODIES = {
    "watch": {"every": "1d"},
    "edits": {"statement": "s1", "remove": True, "revision": 1},
    "shares": {"link": True},
}


@pytest.fixture(scope="module")
def deployed(launch, new_database, library, shared_model, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("home"), new_database()
    variables = {"CITEWELL_HOME": home, "CITEWELL_DATABASE_URL": url, **shared_model.variables}
    server = launch("serve", "--port", 0, "--docs", library, **variables)
    with closing(Store(home, url or None)) as store:
        yield server, store.keys


@pytest.fixture
def client(deployed):
    server, keys = deployed
    return lambda **limits: server.client(keys.create("someone", Limits(**limits))[1])


def test_a_key_is_needed_until_it_is_revoked_and_is_never_stored(deployed):
    server, keys = deployed
    key_id, secret = keys.create("ada", Limits())
    assert server.client(secret).get("/api/research").status_code == 200
    keys.revoke(key_id)
    for key in (None, "cw_wrong", secret):
        for path in ("/api/research", "/metrics", "/mcp"):
            assert server.client(key).get(path).status_code == 401
    assert server.client().get("/health").status_code == 200
    assert secret not in server.log + str(keys.all())


def test_each_key_sees_only_its_own(client):
    ada, bob = client(), client()
    run = ada.start(topic=QUESTION, model="none")
    upload = ada.post("/api/documents?name=a.txt", content="A private sentence.").json()["id"]
    assert ada.result(run)["status"] == "done"
    replies = [
        *(bob.get(f"/api/research/{run}/{r}") for r in ("state", "events", "export", "sources/1")),
        *(
            bob.post(f"/api/research/{run}/{route}", json={})
            for route in ("resume", "answer", "cancel", "retry", "refresh")
        ),
        bob.delete(f"/api/research/{run}"),
        bob.delete(f"/api/documents/{upload}"),
        bob.post("/api/research", json={"topic": "More?", "follow": run}),
        bob.post("/api/research", json={"topic": "What?", "uploads": [upload]}),
        bob.post("/api/check", json={"upload": upload}),
    ]
    assert {reply.status_code for reply in replies} == {404}
    assert bob.get("/api/research").json()["runs"] == bob.get("/api/documents").json() == []


def test_a_reader_sees_a_shared_report_and_can_do_nothing_else(deployed, client):
    server, _ = deployed
    ada, bob, eve = client(), client(), client()
    pdf = files.pdf([files.column(world.PLANT[1])])
    upload = ada.post("/api/documents?name=plant.pdf", content=pdf).json()["id"]
    run = ada.start(topic=QUESTION, model="none", uploads=[upload])
    report, path = ada.result(run), f"/api/research/{run}"
    other, bobs_id = ada.start(topic="Other?", model="none"), bob.get("/api/me").json()["key"]["id"]
    ada.events(other)

    granted = ada.post(f"{path}/shares", json={"key": bobs_id}).json()
    link = ada.post(f"{path}/shares", json={"link": True}).json()
    assert link["link"] == f"{ada.url}/#/shared/{run}/{link['secret']}"
    guest = server.client(link["secret"])
    assert [each["id"] for each in bob.get("/api/shared").json()] == [run]
    reading = ("state", "shared", "sources/1", "sources/1/pages/1", "export?format=zip")
    for reader in (bob, guest):
        assert [reader.get(f"{path}/{route}").status_code for route in reading] == [200] * 5
        assert reader.get(f"/api/research/{other}/state").status_code in (403, 404)
    assert {eve.get(f"{path}/{route}").status_code for route in reading} == {404}

    # Every route there is, so that one which is added later is closed unless it is listed here.
    open_ = {"state", "export", "annotated", "sources/1", "sources/1/pages/1"}
    for route, methods in ada.get("/openapi.json").json()["paths"].items():
        address = re.sub(r"{\w+}", "1", route.replace("{thread_id}", run))
        address = address.replace("shares/1", f"shares/{link['id']}")
        for method in methods if route.startswith(("/api", "/metrics")) else ():
            if method != "get" or address.removeprefix(f"{path}/") not in open_:
                body = BODIES.get(address.rpartition("/")[2], {})
                assert guest.request(method, address, json=body).status_code == 403, route
                if run in address:
                    assert bob.request(method, address, json=body).status_code == 404, route
    assert guest.post("/mcp", json={}).status_code == guest.get(f"{path}/view").status_code == 403
    assert bob.post("/api/research", json={"topic": "More?", "follow": run}).status_code == 404
    assert ada.state(run) == report

    assert guest.get(f"/%23/shared/{run}/{link['secret']}").status_code == 404
    assert link["secret"] not in server.log + ada.get(f"{path}/shares").text
    for share, reader, status in ((granted, bob, 404), (link, guest, 401)):
        assert ada.delete(f"{path}/shares/{share['id']}").status_code == 204
        assert {reader.get(f"{path}/{route}").status_code for route in reading} == {status}


@pytest.mark.parametrize("ending", ["revoke", "replace"])
def test_a_keys_streams_end_with_it(deployed, ending, scripted):
    server, keys = deployed
    key_id, secret = keys.create("ada", Limits())
    free, script = threading.Event(), scripted.script
    scripted.script = lambda call: free.wait(60) and script(call)
    run = server.client(secret).start(topic=QUESTION)
    with server.client(secret).stream("GET", f"/api/research/{run}/events") as stream:
        told = frames(stream.iter_lines())
        first = next(told)
        getattr(keys, ending)(key_id)
        free.set()
        *earlier, last = [first, *told]
    assert (last.event, last.id) == ("error", earlier[-1].id)
    assert "no longer valid" in last.data["message"] and "draft" not in {f.event for f in earlier}
    assert server.client(secret).get("/api/research").status_code == 401
    assert server.client(keys.replace(key_id)).events(run, last.id)[-1].event == "done"


def refused(reply, words):
    return reply.status_code == 429 and int(reply.headers["Retry-After"]) and words in reply.text


def test_limits_on_rate_runs_and_spend(client, scripted):
    hasty = client(requests=2)
    assert any(refused(hasty.get("/api/options"), "a minute") for _ in range(5))

    free, script = threading.Event(), scripted.script
    scripted.script = lambda call: free.wait(60) and script(call)
    api = client(runs=1, tokens=100)
    run = api.start(topic=QUESTION)
    assert refused(api.post("/api/research", json={"topic": QUESTION}), "at once")
    free.set()
    report = api.result(run)
    assert (report["status"], report["usage"]["model_calls"]) == ("partial", 1)
    api.delete(f"/api/research/{run}")
    assert refused(api.post("/api/research", json={"topic": QUESTION}), "for today")


def test_the_keys_command_and_a_public_address_without_keys(cli, docs):
    refusal = cli("serve", "--host", "0.0.0.0", "--port", 0, "--docs", docs)
    assert refusal.returncode == 2 and "citewell keys create" in refusal.stderr
    secret = cli("keys", "create", "ada", "--cost", 5).stdout.strip()
    assert cli("keys", "revoke", secret.split("_")[1]).returncode == 0
    assert "revoked  ada" in cli("keys").stdout
    assert not any(secret.encode() in path.read_bytes() for path in Path("home").glob("*.db*"))


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]", "localhost", "10.1.2.3", "2130706433"])
def test_a_private_address_is_refused_before_a_run_is_made(docs, host):
    capabilities = Capabilities(Wiring(load_settings()), [str(docs)])
    with pytest.raises(UsageError):
        capabilities.searching(Research(topic="What?", urls=[f"http://{host}/"]), Options())


def test_schemathesis_finds_no_crash_and_no_undocumented_reply(deployed, scripted):
    server, keys = deployed
    # This key may have no run under way, so nothing that a request names is ever fetched.
    secret = keys.create("fuzz", Limits(requests=10**6, runs=0))[1]
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--checks", checks]
    command += [f"{server.client().url}/openapi.json", "-H", f"Authorization: Bearer {secret}"]
    command += ["--seed", "1", "-n", "8", "--phases", "fuzzing", "--request-timeout", "120"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-6000:]
    assert "Traceback" not in server.log
