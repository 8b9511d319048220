"""A real disk, which is small, fills up. The cause is named, and nothing is lost."""

import json
import shutil
import subprocess
from contextlib import suppress

import pytest
from standins import reuse, world
from standins.deployment import Process
from standins.world import QUESTION

from citewell import Researcher

GPT = "openai:gpt-4o-mini"


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self):
        with suppress(OSError), (self.folder / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))

    def free(self):
        (self.folder / "filler").unlink()


@pytest.fixture
def disk(tmp_path, monkeypatch):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "none", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("A small disk cannot be mounted here, so a full one is not tested.")
    monkeypatch.setenv("CITEWELL_HOME", str(folder / "home"))
    monkeypatch.setattr("citewell.store.reserve.RESERVED_BYTES", reuse.RESERVED_BYTES)
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_reply_that_arrives_on_a_full_disk_is_not_paid_for_again(disk, docs, model):
    def plan(call):
        disk.fill()
        return world.plan(call)

    standin = model(world.script(topics=plan))
    stopped = Researcher(docs=[docs], model=GPT).ask(QUESTION)
    assert stopped.status == "failed" and "is full" in stopped.problems[-1].message
    assert "topics" in standin.calls[-1].fields
    disk.free()
    report = Researcher().resume(stopped.id)
    assert (report.status, report.problems) == ("done", [])
    assert len({call.text for call in standin.calls}) == len(standin.calls)


def test_stored_runs_outlast_a_full_disk(disk, docs, cli):
    run = Researcher(docs=[docs]).ask(QUESTION).id
    disk.fill()
    assert "412" in cli("show", run).stdout  # in the space that was held back
    disk.fill()
    for command in (["ask", QUESTION, "--docs", docs], ["runs"]):
        failed = cli(*command)
        assert failed.returncode == 1 and "is full" in failed.stderr
        assert "aside" not in failed.stderr
    disk.free()
    assert [each["status"] for each in json.loads(cli("runs", "--json").stdout)] == ["done"]


def test_an_export_that_does_not_fit_leaves_the_last(disk, docs, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CITEWELL_HOME", str(tmp_path / "home"))
    run = Researcher(docs=[docs]).ask(QUESTION).id
    (earlier := disk.folder / "report.html").write_text("earlier")
    disk.fill()
    failed = cli("export", run, "-o", earlier)
    assert failed.returncode == 1 and "No space left" in failed.stderr
    assert earlier.read_text() == "earlier" and len(list(disk.folder.iterdir())) == 2


def test_a_server_on_a_full_disk_is_not_ready_and_recovers(disk, docs):
    with Process("serve", "--port", 0, "--docs", docs) as server:
        api = server.client()
        assert api.get("/ready").status_code == 200
        disk.fill()
        for reply in (api.get("/ready"), api.post("/api/research", json={"topic": QUESTION})):
            assert reply.status_code == 503 and "is full" in reply.json()["detail"]
        disk.free()
        assert api.get("/ready").status_code == 200
        assert api.result(api.start(topic=QUESTION))["status"] == "done"
