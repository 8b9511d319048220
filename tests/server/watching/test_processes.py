"""The command, real workers and DBOS's scheduler."""

import json
from contextlib import ExitStack, closing

from standins import slack as standin
from standins.deployment import Process, until
from standins.world import QUESTION

from citewell import Researcher
from citewell.store.runs import Store
from citewell.store.tables import documents, events, messages, runs, watches


def test_a_watch_that_fell_due_while_nothing_ran_is_refreshed_and_announced_once(
    new_database, cli, docs, slack, monkeypatch, tmp_path
):
    monkeypatch.setenv("CITEWELL_DATABASE_URL", url := new_database())
    run = Researcher(docs=[docs], model="none").ask(QUESTION).id
    started = cli("watch", run[:6], "--every", "7 days", "--json")
    assert json.loads(started.stdout)["every"] == "7d"
    assert "No worker is running" in started.stderr and "100,000 tokens" in started.stderr
    plant = docs / "plant.md"
    plant.write_text(plant.read_text().replace("412", "388"))

    with closing(Store(tmp_path / "home", url or None)) as store, ExitStack() as stack:
        database = store.database
        database.change(watches.update().values(next_at=watches.c.next_at - 60 * 86_400))
        commands = [("serve", "--port", 0), *[("worker",)] * bool(url)]  # SQLite allows one
        workers = [stack.enter_context(Process(*command)) for command in commands]
        until(lambda: slack.posted and not database.rows(messages.select()))
        [watch] = workers[0].client().get("/api/watches").json()
        listed = cli("watch")
        assert [(s.id, s.changed) for s in store.summaries()] == [(watch["latest"], 1), (run, None)]
        seen = [database.rows(table.select()) for table in (runs, events, documents)]
        seen += [worker.log for worker in workers]
    assert all(word in listed.stdout for word in (run, watch["latest"], "changed"))
    assert listed.stderr == ""
    [request] = slack.server.requests
    assert standin.is_signed(request) and "388" in request.json["text"]
    assert not any(word in str(seen) for word in (standin.PATH, standin.SECRET, "Traceback"))


def test_the_command_stops_a_watch_and_names_what_is_wrong(cli, docs, monkeypatch):
    run = Researcher(docs=[docs], model="none").ask(QUESTION).id
    for arguments, words in (
        (["--every", "7d"], "Say which run"),
        ([run], "either --every"),
        ([run, "--every", "7d", "--stop"], "either --every"),
        ([run, "--every", "7d", "--max-cost", "nan"], "--max-cost"),
        ([run, "--stop"], "is not being watched"),
    ):
        result = cli("watch", *arguments)
        assert result.returncode == 2 and words in result.stderr
    assert "CITEWELL_WEBHOOK_URL" in cli("watch", run, "--every", "12h").stderr
    assert "(watched)" in cli("runs").stdout
    assert cli("watch", run, "--stop").returncode == 0
    assert json.loads(cli("watch", "--json").stdout) == []

    monkeypatch.setenv("CITEWELL_WEBHOOK_URL", "hooks.example/hidden")
    refused = cli("worker")
    assert refused.returncode == 2 and "CITEWELL_WEBHOOK_URL" in refused.stderr
