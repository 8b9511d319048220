"""Fill a store as a user would. It runs with a release's code, so it uses only the public API."""

import json
import os
import subprocess
import sys
from pathlib import Path

import surface
from standins import world
from standins.deployment import Process
from standins.models import Model
from standins.server import Server

import citewell

GPT = "openai:gpt-4o-mini"
UPLOAD = "\n\n".join(["# Marlow Point, côté mer", *world.PLANT]).encode()


def command(*arguments):
    whole = [sys.executable, "-m", "citewell", *arguments]
    done = subprocess.run(whole, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"citewell {' '.join(arguments)}: {done.stderr}"
    return done.stdout


def use_scripted_model(server, standin):
    os.environ.update(OPENAI_API_KEY=standin.key, OPENAI_BASE_URL=f"{server.url}/v1")


def local_runs():
    docs = world.write_folder(Path("docs").resolve())
    (docs / "ports.md").write_text(
        "# Ports\n\nAldmouth was closed in 2020.\n\nBrillhaven was closed in 2021.\n"
    )
    Path("draft.md").write_text(
        "# Tides\n\nThe Marlow Point tidal plant produced 412 gigawatt-hours of electricity in "
        "2024 [1]. The plant has 30 bulb turbines [1].\n\n## References\n\n"
        "1. [Marlow Point tidal plant](docs/plant.md)\n"
    )
    writer = citewell.Researcher(docs=[docs], model=GPT)
    plain = citewell.Researcher(docs=[docs], model="none")
    runs = {
        "report": writer.ask(world.QUESTION),
        "digest": plain.ask(world.QUESTION),
        "table": plain.table("Which ports were closed?"),
        "check": plain.check("draft.md", offline=True),
        "paused": writer.ask(world.QUESTION, review=True),
    }
    (docs / "plant.md").write_text((docs / "plant.md").read_text().replace("412", "431"))
    runs["refresh"] = plain.refresh(runs["digest"].id)
    if hasattr(plain, "edit"):
        edited = plain.ask(world.SALMON)
        runs["edited"] = plain.edit(edited.id, edited.statements[0].id, accept="As I read it.")
    assert runs["paused"].status == "paused" and runs["table"].table.rows
    assert all(run.statements for name, run in runs.items() if name != "paused")
    return {name: run.model_dump(mode="json") for name, run in runs.items()}


def main():
    assert Path(citewell.__file__).is_relative_to(sys.argv[1]), "This is not the release's code."
    standin = Model(world.script())
    with Server(standin) as server:
        use_scripted_model(server, standin)
        runs = local_runs()
        with Process("serve", "--port", "0") as served, served.client() as anyone:
            for name, run in runs.items():
                bundle = anyone.get(f"/api/research/{run['id']}/export?format=zip")
                if name != "paused":
                    Path(f"{name}.zip").write_bytes(bundle.raise_for_status().content)
            surface.save("then.json", anyone)
            key = command("keys", "create", "Ada").strip()
            with served.client(key) as client:
                sent = [client.post("/api/documents?name=plant.md", content=UPLOAD) for _ in "12"]
                uploads = [reply.raise_for_status().json() for reply in sent]
                run = client.start(topic=world.QUESTION, uploads=[uploads[1]["id"]])
                runs["served"] = client.result(run)
                assert runs["served"]["status"] == "done", runs["served"]["problems"]
                bundle = client.get(f"/api/research/{run}/export?format=zip")
                Path("served.zip").write_bytes(bundle.raise_for_status().content)
                events = client.events(run)
    made = {"runs": runs, "key": key, "uploads": uploads, "events": events}
    Path("made.json").write_text(json.dumps(made))


if __name__ == "__main__":
    main()
