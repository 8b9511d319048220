import asyncio
import json
import os
import sys
from contextlib import closing

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from standins.deployment import Process, until
from standins.world import QUESTION

from citewell.store.keys import Limits
from citewell.store.runs import Store

pytestmark = pytest.mark.anyio


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


async def test_the_tools_over_stdio(docs, pages):
    arguments = ["-m", "citewell", "mcp", "--docs", str(docs)]
    process = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    told = []

    async def progress(done, total, message):
        told.append(message)

    async with Client(process) as client:
        asked = await client.call_tool("ask", {"question": QUESTION}, progress_callback=progress)
        assert "412 gigawatt-hours" in asked.content[0].text and "Planning the research" in told
        found = await call(client, "search", query="sourdough", limit=1)
        assert found["passages"][0]["title"] == "Baking sourdough"
        text = f"Output rose 21% from the year before [1].\n\n[1]: {pages.url}/plant"
        assert (await call(client, "check", report=text))["doubtful_statements"] == 1
        listed = await call(client, "table", question="Which plants opened in 2011?")
        assert "Marlow Point" in listed["markdown"]
        wrong = await client.call_tool("table", {"question": "Which?", "columns": ["a:colour"]})
        assert wrong.is_error and "column type" in wrong.content[0].text


async def test_start_then_poll_over_http_under_the_servers_keys(docs, tmp_path):
    with closing(Store(tmp_path / "home")) as store:
        ada, bob = (store.keys.create(name, Limits())[1] for name in ("ada", "bob"))
    with Process("mcp", "--http", "--port", 0, "--docs", docs) as server:

        def connect(key):
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60)
            return Client(streamable_http_client(f"{server.client().url}/mcp", http_client=http))

        async with connect(ada) as client:
            result = await call(client, "ask", question=QUESTION, wait=False)
            while result["status"] in ("queued", "running"):
                await anyio.sleep(0.2)
                result = await call(client, "result", run_id=result["id"], quotes=True)
        assert "412" in result["statements"][0]["quotes"][0]["text"]
        async with connect(bob) as client:
            assert (await client.call_tool("result", {"run_id": result["id"]})).is_error
            shares = f"/api/research/{result['id']}/shares"
            server.client(ada).post(shares, json={"key": "bob"}).raise_for_status()
            assert (await call(client, "result", run_id=result["id"]))["status"] == "done"


async def test_searches_are_charged_and_a_wait_ends_with_its_key(tavily, pages, tmp_path):
    search = tavily(lambda query: [f"{pages.url}/plant"])
    arguments = ("mcp", "--http", "--port", 0, "--search", "tavily", "--no-worker")
    with closing(Store(tmp_path / "home")) as store, Process(*arguments) as server:
        key_id, secret = store.keys.create("ada", Limits(searches=1))
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, timeout=60)
        address = f"{server.client().url}/mcp"
        async with Client(streamable_http_client(address, http_client=http)) as client:
            await call(client, "search", query="tidal power")
            second = await client.call_tool("search", {"query": "salmon"})
            assert "1 searches for today" in second.content[0].text and len(search.queries) == 1

            store.keys.limit(key_id, Limits())
            waiting = asyncio.create_task(client.call_tool("ask", {"question": QUESTION}))
            await asyncio.to_thread(until, store.summaries)
            store.keys.revoke(key_id)
            ended = await waiting
            assert ended.is_error and "no longer valid" in ended.content[0].text
