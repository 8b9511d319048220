"""citewell and GPT Researcher in turn, against the same loopback model, search and pages.

    PYTHONPATH=tests python benchmarks/peers --data DIR --docs PYTHON_HTML

DIR holds retrieval/musique_train.json. GPT Researcher is installed in an environment of its own,
with uv and Python 3.12, unless --peer names one. The model is scripted, so this measures cost and
time and says nothing about the quality of a report. It needs Linux.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import material
import platformdirs
from stage import INVENTIONS, Stage, sentences

HERE = Path(__file__).parent
PEER = "gpt-researcher==0.16.1"


def peer_environment():
    folder = platformdirs.user_cache_path("citewell-benchmarks") / PEER
    if not (folder / "installed").exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "venv", "--clear", "--python", "3.12", folder], check=True)
        subprocess.run([uv, "pip", "install", "--compile-bytecode", "-p", folder, PEER], check=True)
        (folder / "installed").touch()
    return folder


def command(agent, stage, peer):
    question = stage.trial.question
    if agent == "peer":
        [tokenizers] = peer.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
        return [peer / "bin/python", HERE / "gpt_researcher_run.py", question], {
            "TAVILY_URL": stage.search_url,
            "ALLOW_PRIVATE_URLS": "true",
            "MAX_ITERATIONS": "5",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "TIKTOKEN_CACHE_DIR": str(tokenizers),
        }
    urls = [server.url for group in stage.sites for server in group]
    hosts = (url.removeprefix("http://") for url in urls)
    sources = ["--depth", agent, "--search", "tavily"]
    if agent == "given":  # three searches cannot bring 300 pages
        sources = ["--depth", "quick", *(f"--url={url}/page" for url in urls)]
    ask = ["ask", question, *sources, "--model", "gpt-4o-mini"]
    return [sys.executable, "-m", "citewell", *ask, "--json"], {
        "CITEWELL_TAVILY_URL": stage.search_url,
        "CITEWELL_ALLOW_HOSTS": ",".join(hosts),
        "MAX_SEARCH_RESULTS_PER_QUERY": "10" if agent == "quick" else "5",
    }


def measure(agent, trial, peer):
    with Stage(trial) as stage, tempfile.TemporaryDirectory() as home:
        arguments, own = command(agent, stage, peer)
        env = {name: os.environ[name] for name in ("PATH", "HOME")} | own
        env |= {"OPENAI_BASE_URL": f"{stage.model_url}/v1", "CITEWELL_HOME": home}
        env |= {"OPENAI_API_KEY": "sk-unused", "TAVILY_API_KEY": "tvly-unused"}
        env["PYTHONPATH"] = str(HERE.parent.parent / "tests" / "guard")  # loopback only
        out, log = Path(home, "out"), Path(home, "log")
        began = time.monotonic()
        with out.open("w") as stdout, log.open("w") as stderr:
            process = subprocess.Popen(arguments, env=env, cwd=home, stdout=stdout, stderr=stderr)
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        if status or not stage.writers_prompt:
            raise SystemExit(f"{agent} failed:\n{log.read_text()[-3000:]}")
        return {
            "tokens": stage.tokens,
            "calls": stage.calls,
            "pages": stage.pages_read,
            "seconds": seconds,
            "floor": stage.floor,
            "start-up": min(stage.busy)[0] - began,
            "CPU": usage.ru_utime + usage.ru_stime,
            "MB": usage.ru_maxrss / 1024,
            "reached": sum(reached(text, stage.writers_prompt) for text in trial.needed),
            "planted": len(trial.needed),
            "unmarked": unmarked(agent, out.read_text()),
            "statements": 0 if agent == "peer" else len(json.loads(out.read_text())["statements"]),
        }


def reached(paragraph, prompt):
    """Whether at least half of its sentences are in the writer's prompt."""
    letters = re.sub(r"\W", "", prompt)
    own = sentences(paragraph, 10, 10_000) or [paragraph]
    return 2 * sum(re.sub(r"\W", "", sentence) in letters for sentence in own) >= len(own)


def unmarked(agent, output):
    if agent != "peer":
        report = json.loads(output)
        sound = [
            s["text"] for s in report["statements"] if s["verdict"] in ("supported", "uncited")
        ]
        output = " ".join([*sound, *re.findall(r"https://\S+", report["markdown"])])
    return sum(invention in output for invention in INVENTIONS)


def summarise(name, results):
    totals = {key: sum(r[key] for r in results) for key in ("reached", "planted", "unmarked")}
    medians = {key: median(r[key] for r in results) for key in results[0] if key not in totals}
    print(f"{name}: " + ", ".join(f"{key} {value:,.1f}" for key, value in medians.items()))
    print(
        f"  planted passages that reached the writer: {totals['reached']} of {totals['planted']}; "
        f"inventions unmarked: {totals['unmarked']} of {len(INVENTIONS) * len(results)}",
        flush=True,
    )
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--docs", type=Path, required=True)
    parser.add_argument("--peer", type=Path, help="an environment that has GPT Researcher")
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--only", choices=["peer", "quick", "standard", "scale"], action="append")
    given = parser.parse_args()
    agents = [a for a in ("peer", "quick", "standard") if a in (given.only or [a])]
    peer = (given.peer or peer_environment()) if "peer" in agents else None

    pages, results = material.real_pages(given.docs), {agent: [] for agent in agents}
    for number in range(given.trials if agents else 0):
        for agent in agents:
            results[agent].append(measure(agent, material.trial(number, given.data, pages), peer))
    medians = {agent: summarise(agent, results[agent]) for agent in agents}
    for agent in agents[1:] if peer else []:
        ratios = (
            f"{k} {medians[agent][k] / medians['peer'][k]:.2f}×" for k in ("tokens", "seconds")
        )
        print(f"{agent} against the peer: {', '.join(ratios)}")

    if "scale" in (given.only or ["scale"]):
        trials = [
            material.trial(0, given.data, material.cut_pages(given.docs, n)) for n in (30, 300)
        ]
        few, many = (summarise("quick, on cut pages", [measure("given", t, None)]) for t in trials)
        print(
            "from 30 to 300 pages: "
            + ", ".join(f"{k} {many[k] / few[k]:.2f}×" for k in ("CPU", "tokens"))
        )


if __name__ == "__main__":
    main()
