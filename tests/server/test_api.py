import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from standins import world
from standins.deployment import frames, until
from standins.models import Failure
from standins.server import Server
from standins.tavily import site
from standins.world import QUESTION

GPT = "openai:gpt-4o-mini"
FRONT_END = "https://app.example"


@pytest.fixture(scope="module")
def server(launch, new_database, library, shared_model):
    return launch(
        *("serve", "--port", 0, "--docs", library, "--model", GPT),
        CITEWELL_DATABASE_URL=new_database(),
        CITEWELL_ALLOW_ORIGINS=FRONT_END,
        CITEWELL_ALLOW_HOSTS="127.0.0.1",
        **shared_model.variables,
    )


@pytest.fixture
def api(server, scripted):
    with server.client() as client:
        yield client
    assert "Traceback" not in server.log


def nodes(events):
    return [frame.data["node"] for frame in events if frame.event == "node_update"]


def test_a_stream_has_the_contracts_events_and_can_be_replayed(api, server):
    events = api.sse("/api/research/stream", {"topic": QUESTION, "max_iterations": 3})
    run = events[0].data["thread_id"]
    assert [frame.id for frame in events] == list(range(1, len(events) + 1))
    assert {frame.data["thread_id"] for frame in events} == {run}
    assert {"planner", "search", "critic", "writer"} <= set(nodes(events))
    assert "412 gigawatt-hours in 2024 [1]" in "".join(f.data.get("text", "") for f in events)
    assert [f for f in events if "report" in f.data] == [written := events[-2]]
    state = api.state(run)
    assert (written.data["report"], written.data["citations"]) == (
        state["markdown"],
        state["sources"],
    )
    assert events[-1].event == "done" and events[-1].data["token_usage"]["total_tokens"] > 0
    for after in (0, 5, len(events)):
        assert api.events(run, after) == events[after:]
    quote = state["statements"][0]["quotes"][0]
    stored = api.get(f"/api/research/{run}/sources/{quote['source']}").text
    assert stored[quote["start"] : quote["end"]] == quote["text"]
    assert api.get(f"/api/research/{run}/export?format=md").text == state["markdown"]
    assert any(json.loads(line).get("run") == run for line in server.log.splitlines())


@pytest.mark.parametrize("model", [GPT, "none"])
def test_review_pauses_a_rejection_replans_and_only_one_resume_wins(api, model):
    body = {"topic": QUESTION, "enable_human_review": True, "model": model}
    first = api.sse("/api/research/stream", body)
    run = first[0].data["thread_id"]
    assert first[-1].event == "interrupt" and first[-1].data["payload"]["critique"]
    assert "human_review" in nodes(first) and api.state(run)["status"] == "paused"
    resume = f"/api/research/{run}/resume"
    second = api.sse(resume, {"approved": False, "feedback": "And the salmon?"})
    assert "planner" in nodes(second) and second[-1].event == "interrupt"
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda _: api.post(resume, json={"approved": True}), range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]
    [third] = [list(frames(r.text.splitlines())) for r in replies if r.status_code == 200]
    assert third[-1].event == "done" and api.events(run) == first + second + third
    assert api.sse(f"/api/research/{run}/events") == first


def test_a_clarification_is_answered(api, scripted):
    scripted.script = world.script(brief={"brief": QUESTION, "questions": ["Which year?"]})
    run = api.start(topic=QUESTION, clarify=True)
    assert api.events(run)[-1].data["payload"]["questions"] == ["Which year?"]
    assert api.sse(f"/api/research/{run}/answer", {"answer": "Just 2024"})[-1].event == "done"
    assert any("Just 2024" in call.text for call in scripted.calls)


def test_a_run_outlives_its_connection_and_can_be_cancelled_and_retried(api, scripted):
    writing, free = threading.Event(), threading.Event()

    def report(call):
        writing.set()
        free.wait(60)
        return world.script()(call)

    scripted.script = world.script(report)
    with api.stream("POST", "/api/research/stream", json={"topic": QUESTION}) as reply:
        run = next(frames(reply.iter_lines())).data["thread_id"]
    until(writing.is_set)
    state, paid = api.state(run), len(scripted.calls)
    assert state["status"] == "running" and state["usage"]["model_calls"] == paid - 1
    assert api.post(f"/api/research/{run}/resume", json={"approved": True}).status_code == 409
    assert api.post(f"/api/research/{run}/cancel").json()["status"] == "cancelled"
    free.set()
    assert api.events(run)[-1].event == "error"
    assert api.post(f"/api/research/{run}/retry").status_code == 202
    assert api.result(run)["status"] == "done" and len(scripted.calls) == paid + 2
    assert api.post(f"/api/research/{run}/cancel").status_code == 409
    assert api.delete(f"/api/research/{run}").status_code == 204
    assert api.get(f"/api/research/{run}/state").status_code == 404


def test_an_idempotency_key_gives_one_run_and_runs_are_listed_in_pages(api):
    body, once = {"topic": "Sourdough 100%?", "model": "none"}, {"Idempotency-Key": "k"}
    with ThreadPoolExecutor() as threads:
        replies = threads.map(
            lambda _: api.post("/api/research", json=body, headers=once), range(4)
        )
        [first] = {reply.json()["thread_id"] for reply in replies}
    assert api.post("/api/research", json={"topic": "Other"}, headers=once).status_code == 409
    made, listed, after = [first, api.start(**body), api.start(**body)], [], ""
    while after is not None:
        page = api.get(
            "/api/research", params={"q": "DOUGH 100%", "limit": 2, "after": after}
        ).json()
        listed, after = listed + [run["id"] for run in page["runs"]], page["next"]
    assert listed == made[::-1]


def test_uploads_are_researched_tabulated_and_refreshed(api):
    text = "# Deals\n\nAldo Robotics raised a Series A round. Brill Labs raised a Series A round."
    upload = api.post("/api/documents?name=my deals.md", content=text).json()["id"]
    given = {"uploads": [upload], "model": "none"}
    asked = api.result(api.start(topic="What did Aldo Robotics raise?", **given))
    assert "`my deals.md`" in asked["markdown"] and len(asked["sources"]) == 1
    run = api.start("/api/table", topic="Which companies raised a Series A round?", **given)
    assert len(api.result(run)["table"]["rows"]) == 2
    assert api.delete(f"/api/documents/{upload}").status_code == 204
    changes = api.result(api.start(f"/api/research/{run}/refresh"))["changes"]
    assert [change["change"] for change in changes] == ["unreachable"] * 2
    assert api.post("/api/documents?name=a.pdf", content=b"%PDF-1.4 junk").status_code == 422


def test_a_pasted_report_is_checked_and_can_reach_no_file(api, library):
    with Server(site({"/plant": world.html("plant")})) as pages:
        text = (
            f"Output rose 21% from the year before [1]. The plant has 24 bulb turbines [2].\n\n"
            f"[1]: {pages.url}/plant\n[2]: {(library / 'plant.md').as_uri()}\n"
        )
        report = api.result(api.start("/api/check", text=text, model="none"))
    assert [s["verdict"] for s in report["statements"]] == ["contradicted", "unchecked"]


def test_a_failure_ends_in_an_error_without_the_key(api, scripted):
    scripted.script = lambda call: Failure(401, f"Incorrect API key: {scripted.key}")
    run = api.start(topic=QUESTION)
    events = api.events(run)
    assert events[-1].event == "error" and "OPENAI_API_KEY" in events[-1].data["message"]
    assert scripted.key not in json.dumps([events, api.state(run)])


@pytest.mark.parametrize(
    "body",
    [
        {"topic": " "},
        {"max_iterations": 0},
        {"docs": ["/etc"]},
        {"sources": ["/etc"]},
        {"model": "local:/etc/passwd"},
        {"base_url": "http://127.0.0.1"},
        {"tools": ["sh"]},
        {"urls": ["file:///etc/passwd"]},
        {"since": "2025", "until": "2020"},
    ],
)
def test_a_bad_body_gives_422(api, body):
    assert api.post("/api/research/stream", json={"topic": QUESTION} | body).status_code == 422


def test_unknown_runs_and_oversized_bodies(api):
    for method, route in [("GET", "state"), ("GET", "events"), ("POST", "resume")]:
        assert api.request(method, f"/api/research/nothing/{route}", json={}).status_code == 404
    large = json.dumps({"topic": "x" * 2**21}).encode()
    for content in (large, iter([large])):
        assert api.post("/api/research", content=content).status_code == 413


def test_host_and_origin_are_checked(api):
    assert api.get("/api/options", headers={"Host": "rebound.example"}).status_code == 403
    assert api.get("/api/options", headers={"Origin": "https://other.example"}).status_code == 403
    assert api.get("/api/options", headers={"Origin": api.url}).status_code == 200
    allowed = api.get("/api/options", headers={"Origin": FRONT_END})
    assert allowed.headers["Access-Control-Allow-Origin"] == FRONT_END
    assert allowed.json() == {"sources": ["files"], "models": [GPT, "none"], "tools": []}


def test_health_readiness_metrics_and_docs(api):
    assert api.get("/health").json() == {"status": "ok"}
    assert api.get("/ready").json() == {"status": "ok", "workers": 1}
    assert "citewell_workers 1.0" in api.get("/metrics").text
    assert "POST /api/research/stream" in api.get("/docs").text
