"""Tavily's web search."""

from typing import ClassVar

from pydantic import BaseModel

from citewell.sources.providers.base import Hit, Http, Query

MAX_QUERY_CHARACTERS = 400
MAX_RESULTS = 20


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _Reply(BaseModel):
    results: list[_Result]


class Tavily:
    name: ClassVar[str] = "tavily"
    base_url: ClassVar[str] = "https://api.tavily.com"
    key_variable: ClassVar[str | None] = "TAVILY_API_KEY"

    async def search(self, query: Query, http: Http) -> list[Hit]:
        request = {
            "query": query.text[:MAX_QUERY_CHARACTERS],
            "max_results": min(query.limit, MAX_RESULTS),
            "search_depth": "basic",
        }
        body = await http.send(
            "/search", json=request, headers={"Authorization": f"Bearer {http.key}"}
        )
        return [
            Hit(url=result.url, title=result.title or "", snippet=result.content or "")
            for result in _Reply.model_validate_json(body).results
            if result.url
        ]
