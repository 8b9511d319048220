"""The time and memory of a broad `standard` run, with a capable model's own replies played back.

    PYTHONPATH=tests python benchmarks/replay play --docs PYTHON_HTML --docs POSTGRES_HTML [NAME...]
    PYTHONPATH=tests python benchmarks/replay record --docs … --docs … NAME

NAME is one of data/broad_questions.json. To record, OPENAI_BASE_URL and CITEWELL_TAVILY_URL name a
model, and a search whose pages are at /siteN/PATH for the Nth folder. In playing, the writer takes
10 ms a token and all else answers at once. It needs Linux.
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
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from recording import Player, entry
from standins.models import OpenAI, events, tokens
from standins.server import Reply, Server, json_reply

DATA = Path(__file__).parents[1] / "data"


class Stage:
    def __init__(self, folders, recording, token_seconds, live):
        self.folders, self.recording, self.live = folders, recording, live
        self.player, self.token_seconds = Player(recording["calls"]), token_seconds
        self.url, self.first_request, self.last_token = "", None, None

    def __call__(self, request):
        self.first_request = self.first_request or time.monotonic()
        if page := re.fullmatch(r"/site(\d)/(.*)", request.path):
            path = self.folders[int(page[1])] / page[2]
            return Reply(path.read_bytes()) if path.is_file() else Reply("Not found", 404)
        if request.path.endswith("/search"):
            return self._search(request.json)
        return self._model(request) if request.method == "POST" else Reply("Not found", 404)

    def _search(self, asked):
        searches, name = self.recording["searches"], f"{asked['max_results']} {asked['query']}"
        if self.live:
            hits = _forward(f"{os.environ['CITEWELL_TAVILY_URL']}/search", asked)["results"]
            paths = (urlsplit(hit["url"]).path for hit in hits)
            searches[name] = [path for path in paths if int(path[5]) < len(self.folders)]
        hits = [{"url": self.url + path, "title": ""} for path in searches.get(name, [])]
        return json_reply({"results": hits})

    def _model(self, request):
        call = OpenAI().read(request.json)
        if self.live:
            address = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
            whole = {k: v for k, v in request.json.items() if not k.startswith("stream")}
            text = _forward(address, whole)["choices"][0]["message"]["content"]
            self.recording["calls"].append(entry(call, text))
        else:
            text = self.player.answer(call)
        if not request.json.get("stream"):
            return OpenAI().reply(request, text, False, tokens(call.text), tokens(text))
        return events(self._chunks(text, tokens(call.text)))

    def _chunks(self, text, used):
        head = {"id": "c", "created": 1, "model": "m", "object": "chat.completion.chunk"}
        began = time.monotonic()
        for at in range(0, len(text), 16):
            time.sleep(max(began + self.token_seconds * at / 4 - time.monotonic(), 0))
            yield None, head | {"choices": [{"index": 0, "delta": {"content": text[at : at + 16]}}]}
        self.last_token = time.monotonic()
        usage = {"prompt_tokens": used, "completion_tokens": tokens(text), "total_tokens": 0}
        last = {"index": 0, "delta": {}, "finish_reason": "stop"}
        yield None, head | {"choices": [last], "usage": usage}
        yield None, "[DONE]"


def _forward(url, body):
    headers = {"Content-Type": "application/json"}
    headers["Authorization"] = f"Bearer {os.environ.get('OPENAI_API_KEY', '')}"
    with urlopen(Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


def run(question, stage, runner):
    with Server(stage) as server, tempfile.TemporaryDirectory() as home:
        stage.url = server.url
        env = {name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPATH")}
        env |= {"OPENAI_BASE_URL": f"{server.url}/v1", "CITEWELL_TAVILY_URL": server.url}
        env |= {"OPENAI_API_KEY": "sk-unused", "TAVILY_API_KEY": "tvly-unused"}
        env |= {"CITEWELL_HOME": home, "CITEWELL_ALLOW_HOSTS": "127.0.0.1"}
        ask = ["ask", question, "--search", "tavily", "--model", "openai:gpt-4.1", "--json"]
        began = time.monotonic()
        with Path(home, "log").open("w+") as log:
            process = subprocess.Popen([*runner, *ask], env=env, stdout=subprocess.PIPE, stderr=log)
            output = process.stdout.read()
            ended = time.monotonic()
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(Path(home, "log").read_text()[-3000:])
    report, player = json.loads(output), stage.player
    verdicts = [statement["verdict"] for statement in report["statements"]]
    marked = sum(verdict not in ("supported", "uncited") for verdict in verdicts)
    print(
        f"  {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, {ended - began:.0f} s in all, "
        f"{stage.first_request - began:.1f} s to the first request, "
        f"{ended - stage.last_token:.1f} s after the last token, {usage.ru_maxrss / 1024:.0f} MB\n"
        f"  {report['status']}: {report['usage']['model_calls']} calls, "
        f"{report['usage']['pages']} pages, {marked} of {len(verdicts)} statements marked\n"
        f"  The writer lacked {player.lost} of the {player.cited} passages that it cites; "
        f"{player.unrecorded} statements had no recorded verdict"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=["play", "record"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--docs", type=Path, action="append", required=True)
    parser.add_argument("--token-ms", type=float, default=10)
    parser.add_argument("--runner", default=f"{sys.executable} -m citewell", help="or a profiler")
    given = parser.parse_intermixed_args()
    questions = json.loads((DATA / "broad_questions.json").read_bytes())
    for name in given.names or sorted(path.stem for path in DATA.glob("recordings/*.json")):
        path, live = DATA / "recordings" / f"{name}.json", given.step == "record"
        recording = {"searches": {}, "calls": []} if live else json.loads(path.read_bytes())
        print(name)
        stage = Stage(given.docs, recording, given.token_ms / 1000, live)
        run(questions[name], stage, given.runner.split())
        if live:
            path.write_text(json.dumps(recording, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
