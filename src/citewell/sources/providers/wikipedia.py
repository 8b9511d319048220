"""Wikipedia's search, and the text of each article from its API."""

import asyncio
import re
from urllib.parse import quote

from citewell.sources.providers.base import Hit, Http, Provider, Query
from citewell.sources.providers.parsing import Shape, plain
from citewell.sources.providers.wording import attempts

PATH = "/w/api.php"
MAX_RESULTS = 20

_HEADING = re.compile(r"^(={2,6}) *(.+?) *\1$")
_BUSY = re.compile(rb'\s*\{\s*"error".*?"code":\s*"(ratelimited|maxlag|[\w-]*too-busy)', re.DOTALL)


class _Result(Shape):
    title: str = ""
    snippet: str = ""
    timestamp: str | None = None


class _Info(Shape):
    totalhits: int = 0


class _Found(Shape):
    search: list[_Result]
    searchinfo: _Info = _Info()


class _SearchReply(Shape):
    query: _Found


class _Page(Shape):
    extract: str = ""


class _Pages(Shape):
    pages: dict[str, _Page] | list[_Page] = []


class _TextReply(Shape):
    query: _Pages


class Wikipedia(Provider):
    base_url = "https://en.wikipedia.org"
    at_once = 3

    async def search(self, query: Query, http: Http) -> list[Hit]:
        limit, found = min(query.limit, MAX_RESULTS), _Found(search=[])
        for words in attempts(query.text):
            params: dict[str, str | int] = {
                "action": "query",
                "format": "json",
                "list": "search",
                "srsearch": " ".join(words)[:300],
                "srlimit": limit,
                "sroffset": (query.page - 1) * limit,
            }
            found = _SearchReply.model_validate_json(await http.send(PATH, params=params)).query
            if found.search or found.searchinfo.totalhits:
                break
        # A whole article can be had only one to a request.
        tasks = [asyncio.create_task(_article(r, http)) for r in found.search[:limit] if r.title]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    def meaning(self, status: int, body: bytes) -> int:
        return 429 if _BUSY.match(body) else status


async def _article(result: _Result, http: Http) -> Hit:
    params: dict[str, str | int] = {
        "action": "query",
        "format": "json",
        "prop": "extracts",
        "explaintext": 1,
        "exsectionformat": "wiki",
        "redirects": 1,
        "titles": result.title,
    }
    pages = _TextReply.model_validate_json(await http.send(PATH, params=params)).query.pages
    listed = list(pages.values()) if isinstance(pages, dict) else pages
    site = re.sub(r"(?<=://)[^/@]+@|/w(/api\.php)?$", "", http.base_url)
    return Hit(
        url=f"{site}/wiki/{quote(result.title.replace(' ', '_'), safe='/:(),')}",
        title=result.title,
        snippet=plain(result.snippet),
        published=result.timestamp,
        text=_markdown(listed[0].extract) if listed else "",
    )


def _markdown(extract: str) -> str:
    """Each line is a heading or a paragraph, and nothing in a paragraph is markup."""
    blocks = []
    for line in filter(None, map(str.strip, extract.splitlines())):
        heading = _HEADING.match(line)
        escaped = re.sub(r"([\\`*_\[\]<>#|~&])", r"\\\1", heading[2] if heading else line)
        blocks.append(f"{'#' * len(heading[1])} {escaped}" if heading else escaped)
    return "\n\n".join(blocks)
