"""Use, with today's code, everything that `making.py` stored with a release's."""

import hashlib
import json
import sys
import traceback
from contextlib import closing, contextmanager
from pathlib import Path

import surface
from comparing import changed
from making import UPLOAD, command, use_scripted_model
from standins import world
from standins.deployment import Process
from standins.models import Model
from standins.server import Server

from citewell import Researcher
from citewell.report import formats
from citewell.settings import Settings
from citewell.store.runs import Store
from citewell.store.uploads import Uploads

failures = []


@contextmanager
def promise(what):
    """A broken one is shown, and the others are still tried."""
    try:
        yield
    except Exception:  # noqa: BLE001
        failures.append(what)
        print(f"{Path.cwd().name}: BROKEN: {what}\n{traceback.format_exc()}", file=sys.stderr)
    else:
        print(f"{Path.cwd().name}: {what}", flush=True)


def assert_kept(then, now):
    differences = list(changed(then, now))
    assert not differences, "\n".join(differences)


def assert_verifies(bundle):
    problems = Researcher(model="none").check(bundle, offline=True).problems
    assert not problems, problems


def stored_run(name, then, store):
    run = then["id"]
    with promise(f"the {name} run opens whole, and its sources have its quotes"):
        report = store.report(run)
        assert_kept(then, report.model_dump(mode="json"))
        for quote in (quote for statement in report.statements for quote in statement.quotes):
            text = store.source_text(run, quote.source)
            assert text[quote.start : quote.end] == quote.text
            digest = hashlib.sha256(text.encode()).hexdigest()
            assert digest == next(s.sha256 for s in report.sources if s.number == quote.source)
    with promise(f"the {name} run is found by its words and by its id"):
        for words in (" ".join(reversed(then["question"].upper().split())), run[:8]):
            assert run in [each.id for each in store.summaries(None, words)], words
    if name == "paused":
        with promise("the paused run resumes"):
            report = Researcher().resume(run)
            assert report.status == "done" and report.statements, report.problems
        return
    with promise(f"the {name} run exports, and its old and new bundles verify"):
        for suffix in formats.available():
            formats.save(store.report(run), Path(f"{name}-now{suffix}"), store.documents)
        saved = json.loads(Path(f"{name}-now.json").read_text("utf-8"))
        assert_kept(then["statements"], saved["statements"])
        assert_verifies(f"{name}.zip")
        assert_verifies(f"{name}-now.zip")
    if name not in ("check", "served"):
        with promise(f"the {name} run refreshes"):
            report = Researcher().refresh(run)
            assert report.status == "done" and report.changes, report.problems


def served_run(made, client):
    then = made["runs"]["served"]
    with promise("the key sees its run, with its events, and no other"):
        assert_kept(then, client.state(then["id"]))
        assert_kept(made["events"], [list(each) for each in client.events(then["id"])])
        listed = client.get("/api/research", params={"q": "electricity marlow"}).json()["runs"]
        assert [run["id"] for run in listed] == [then["id"]]
    with promise("the key sees its uploads, and each can be asked"):
        listed = {each["id"]: each for each in client.get("/api/documents").json()}
        for upload in made["uploads"]:
            assert_kept(upload, listed.get(upload["id"]))
            result = client.result(client.start(topic=world.QUESTION, uploads=[upload["id"]]))
            assert [s["sha256"] for s in result["sources"]] == [then["sources"][0]["sha256"]]
    with promise("the served run refreshes"):
        result = client.result(client.start(f"/api/research/{then['id']}/refresh"))
        assert result["status"] == "done" and result["changes"], result["problems"]


def main():
    made = json.loads(Path("made.json").read_text("utf-8"))
    standin = Model(world.script())
    with Server(standin) as server:
        use_scripted_model(server, standin)
        with closing(Store.of(Settings.load())) as store:
            for name, then in made["runs"].items():
                stored_run(name, then, store)
            with promise("a new key has the same limits as an old one"):
                command("keys", "create", "Bo")
                one, other = store.keys.all()
                assert one.limits == other.limits
            with promise("the uploads have their bytes"):
                for upload in made["uploads"]:
                    assert Uploads(store.database).file(upload["id"]) == ("plant.md", UPLOAD)
        with Process("serve", "--port", "0") as served, served.client(made["key"]) as client:
            served_run(made, client)
            surface.save("now.json", client)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
