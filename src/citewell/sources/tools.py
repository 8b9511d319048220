"""Tools from the operator's MCP servers. What a tool returns becomes a source that can be cited."""

import asyncio
import json
import os
from contextlib import AsyncExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError

from citewell.domain.documents import Document, sha256
from citewell.domain.errors import ServiceError, UnreadableError, UsageError
from citewell.domain.report import Problem, Usage
from citewell.reading.pool import ReaderPool
from citewell.settings import Settings
from citewell.store.record import Record

MAX_RESULT_CHARACTERS = 2_000_000
MAX_TOOLS = 100


class Server(BaseModel):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    tools: list[str] | None = None  # those to offer, or None for all


class _Config(BaseModel):
    servers: dict[str, Server] = Field(alias="mcpServers")


class Tool(NamedTuple):
    server: str
    name: str
    description: str
    parameters: dict[str, Any]


def read_servers(path: Path | None) -> dict[str, Server]:
    if path is None:
        return {}
    try:
        servers = _Config.model_validate_json(path.read_text("utf-8-sig")).servers
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read CITEWELL_MCP_CONFIG, {path}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise UsageError(f"{path} is not a list of MCP servers: {where} {first['msg']}.") from None
    for name, server in servers.items():
        if bool(server.command) == bool(server.url):
            raise UsageError(f"The MCP server {name!r} in {path} needs either a command or a url.")
    if servers and find_spec("mcp") is None:
        raise UsageError('MCP servers need the extra `mcp`: pip install ".[mcp]"')
    return servers


class Toolbox:
    def __init__(
        self, settings: Settings, pool: ReaderPool, record: Record, only: list[str] | None
    ) -> None:
        self._settings = settings
        servers = read_servers(settings.mcp_config)
        self._servers = {n: server for n, server in servers.items() if only is None or n in only}
        self._pool = pool
        self._record = record
        self._clients: dict[str, asyncio.Future[Any]] = {}
        self._holders: list[asyncio.Task[None]] = []
        self._closing = asyncio.Event()

    async def aclose(self) -> None:
        self._closing.set()
        for holder, client in zip(self._holders, self._clients.values(), strict=True):
            if not client.done():
                holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def tools(self) -> list[Tool]:
        """Those of every server that answers. One that does not is noted."""
        listed = await asyncio.gather(*map(self._list, self._servers))
        return [tool for tools in listed for tool in tools][:MAX_TOOLS]

    async def _list(self, server: str) -> list[Tool]:
        wanted = self._servers[server].tools

        async def call() -> tuple[Any, Usage]:
            client, cursor = await self._client(server), None
            found: list[Tool] = []
            for _ in range(MAX_TOOLS):
                page = await client.list_tools(cursor=cursor)
                found += [
                    Tool(server, t.name, t.description or "", t.input_schema) for t in page.tools
                ]
                if not (cursor := page.next_cursor):
                    break
            return [tool for tool in found if wanted is None or tool.name in wanted], Usage()

        try:
            return [Tool(*tool) for tool in await self._once(server, ["tools", server], call)]
        except ServiceError as error:
            self._record.note(Problem(kind="tool_failed", message=str(error)))
            return []

    async def call(self, tool: Tool, arguments: dict[str, Any]) -> Document:
        """The result, kept in the record. Raises ServiceError."""
        shown = json.dumps(arguments, ensure_ascii=False, sort_keys=True)

        async def call() -> tuple[Any, Usage]:
            self._record.admit_search()
            self._record.say("search", f"Calling {tool.server}.{tool.name} with {shown}")
            result = await (await self._client(tool.server)).call_tool(tool.name, arguments)
            pieces = (getattr(getattr(p, "resource", p), "text", "") for p in result.content)
            text = "\n\n".join(filter(None, pieces)) or json.dumps(result.structured_content or "")
            if result.is_error:
                raise UnreadableError(text[:200])
            if len(text) > MAX_RESULT_CHARACTERS:
                raise UnreadableError(f"its result is over {MAX_RESULT_CHARACTERS:,} characters")
            document = await self._pool.read_bytes(text.encode(errors="replace"), "result.txt")
            url = f"mcp://{quote(tool.server)}/{quote(tool.name)}/{sha256(shown)[:12]}"
            details = {"url": url, "title": f"{tool.name} {shown[:150]}"}
            return self._record.keep(document.model_copy(update=details)).url, Usage(searches=1)

        url = await self._once(tool.server, ["tool", tool.server, tool.name, shown], call)
        return self._record.documents[url]

    async def _once(self, server: str, request: object, call: Any) -> Any:
        try:
            async with asyncio.timeout(self._settings.search_timeout):
                return await self._record.once(request, call)
        except Exception as error:  # noqa: BLE001 - a server can fail in any way, in any group
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            detail = str(cause) or type(cause).__name__
            config = self._servers[server]
            for secret in filter(
                None, (config.url, *config.env.values(), *config.headers.values())
            ):
                detail = detail.replace(secret, "…") if len(secret) >= 8 else detail
            raise ServiceError(f"The MCP server {server} failed: {detail.rstrip('.')}.") from None

    async def _client(self, server: str) -> Any:
        if server not in self._clients:
            self._clients[server] = asyncio.get_running_loop().create_future()
            self._holders.append(asyncio.create_task(self._hold(server)))
        return await asyncio.shield(self._clients[server])

    async def _hold(self, name: str) -> None:
        """The SDK's connections must be opened and closed by one task."""
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        server, ready = self._servers[name], self._clients[name]
        try:
            async with AsyncExitStack() as stack:
                if server.url:
                    http = httpx2.AsyncClient(headers=server.headers, timeout=None)
                    await stack.enter_async_context(http)
                    transport: Any = streamable_http_client(server.url, http_client=http)
                else:
                    process = StdioServerParameters(
                        command=server.command or "", args=server.args, env=server.env
                    )
                    silence = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
                    transport = stdio_client(process, silence)
                ready.set_result(await stack.enter_async_context(Client(transport)))
                await self._closing.wait()
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)
