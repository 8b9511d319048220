"""The service under load and failure, on loopback, with Postgres and a scripted model.

    PYTHONPATH=tests python benchmarks/service.py [--only PART]

A scripted model shows overhead and nothing of quality. It needs Linux, and Postgres's programs.
"""

import argparse
import asyncio
import os
import re
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from standins import world
from standins.deployment import Process, frames, until
from standins.models import Model
from standins.postgres import Postgres
from standins.server import Server


class Deployment:
    def __init__(self, stack, postgres, delay):
        self.stack, self.postgres, self.spans = stack, postgres, []
        script = world.script()

        def slow(call):
            began = time.monotonic()
            time.sleep(delay)
            self.spans.append((call.text, began, time.monotonic()))
            return script(call)

        model, folder = Model(slow), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.docs = world.write_folder(folder / "docs")
        self.env = os.environ | {
            "CITEWELL_HOME": str(folder / "home"),
            "CITEWELL_DATABASE_URL": postgres.database(),
            "OPENAI_API_KEY": model.key,
            "OPENAI_BASE_URL": f"{stack.enter_context(Server(model)).url}/v1",
        }
        self.api = self._start("serve", "--no-worker", "--port", 0).client()
        self.made = 0

    def _start(self, *arguments):
        both = ("--docs", self.docs, "--model", "openai:gpt-4o-mini")
        return self.stack.enter_context(Process(*arguments, *both, env=self.env))

    def workers(self, count):
        started = [self._start("worker") for _ in range(count)]
        for worker in started:
            worker.says("is ready")
        return started

    def submit(self, count):
        """Each question is numbered, so that no two runs send the same prompt."""
        numbers, self.made = range(self.made, self.made + count), self.made + count
        return [self.api.start(topic=f"{world.QUESTION} ({n})", depth="quick") for n in numbers]

    def count(self, status):
        return int(re.search(rf'status="{status}"}} (\d+)', self.api.get("/metrics").text)[1])

    def drain(self):
        while self.count("queued") + self.count("running"):
            time.sleep(0.25)


@contextmanager
def deployed(delay):
    with Postgres() as postgres, ExitStack() as stack:
        yield Deployment(stack, postgres, delay)


def whole(events):
    endings = [frame.event for frame in events if frame.event in ("done", "error")]
    return [frame.id for frame in events] == [*range(1, len(events) + 1)] and endings == ["done"]


def failures():
    with deployed(delay=2) as service:
        killed, frozen, last = service.workers(3)
        began, runs = time.monotonic(), service.submit(100)
        until(lambda: service.count("done") >= 30, 300)
        killed.process.kill()
        frozen.process.send_signal(signal.SIGSTOP)
        struck = time.monotonic()
        last.says("is taken over")
        print(f"taken over after {time.monotonic() - struck:.0f} s")
        frozen.process.send_signal(signal.SIGCONT)
        time.sleep(3)
        service.postgres.stop()
        service.postgres.start()
        service.drain()
        once = sum(whole(service.api.events(run)) for run in runs)
        print(f"finished exactly once: {once} of 100, in {time.monotonic() - began:.0f} s")
        counts = Counter(text for text, _, _ in service.spans)
        # The reply to a call that ended just before may not have been journalled yet.
        flying = {text for text, start, end in service.spans if start < struck + 0.1 < end + 1}
        again = {text for text, count in counts.items() if count > 1}
        print(
            f"calls repeated: {len(again)} of {len(counts)}; not in flight: {len(again - flying)}"
        )


def streams():
    async def get(address, path, opened=None):
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        writer.write(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        await reader.readuntil(b"\r\n\r\n")
        if opened is not None:
            opened.append(path)
        body = await reader.read()
        writer.close()
        return body.decode()

    async def watch(service):
        address, runs, opened = urlsplit(service.api.url), service.submit(25), []
        paths = [f"/api/research/{run}/events" for run in runs * 20]
        clients = asyncio.gather(*(get(address, path, opened) for path in paths))
        while len(opened) < len(paths):
            await asyncio.sleep(0.1)
        await asyncio.to_thread(service.workers, 1)
        seconds = []
        while not clients.done():
            began = time.perf_counter()
            await get(address, "/health")
            seconds.append(time.perf_counter() - began)
            await asyncio.sleep(0.02)
        complete = sum(whole(list(frames(body.splitlines()))) for body in clients.result())
        p99 = sorted(seconds)[int(0.99 * len(seconds))]
        print(f"clients with every event: {complete} of {len(paths)}")
        print(f"/health p99: {1000 * p99:.0f} ms over {len(seconds)} requests")

    with deployed(delay=2) as service:
        asyncio.run(watch(service))


def throughput():
    rates = []
    with deployed(delay=5) as service:
        for count, more in ((1, 1), (3, 2)):
            service.workers(more)
            service.submit(8 * count)  # each worker loads its models
            service.drain()
            began = time.monotonic()
            service.submit(16 * count)
            service.drain()
            rates.append(60 * 16 * count / (time.monotonic() - began))
    one, three = rates
    print(f"runs a minute: {one:.0f} with 1 worker, {three:.0f} with 3; {three / one:.2f}×")


def memory():
    with deployed(delay=0) as service:
        [worker] = service.workers(1)
        for _ in range(5):
            service.submit(40)
            service.drain()
            status = Path(f"/proc/{worker.process.pid}/status").read_text()
            megabytes = int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024
            print(f"after {service.count('done')} runs: {megabytes} MB")


def main():
    parts = {part.__name__: part for part in (failures, streams, throughput, memory)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
