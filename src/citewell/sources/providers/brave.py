"""Brave's web search."""

from datetime import date
from typing import Literal

from citewell.sources.providers.base import Hit, Http, Provider, Query
from citewell.sources.providers.parsing import Shape, plain
from citewell.sources.providers.wording import with_sites

MAX_RESULTS = 20
MAX_PAGES = 10


class _Result(Shape):
    url: str = ""
    title: str = ""
    description: str = ""
    page_age: str | None = None


class _Web(Shape):
    results: list[_Result] = []


class _Reply(Shape):
    type: Literal["search"] | None = None
    web: _Web | None = None  # absent when nothing was found


class Brave(Provider):
    base_url = "https://api.search.brave.com"
    key_variable = "BRAVE_API_KEY"
    interval = 1.0  # the free plan's limit

    async def search(self, query: Query, http: Http) -> list[Hit]:
        if query.page > MAX_PAGES:
            return []
        params: dict[str, str | int] = {
            "q": with_sites(query),
            "count": min(query.limit, MAX_RESULTS),
            "offset": query.page - 1,
        }
        if query.since or query.until:
            params["freshness"] = f"{query.since or '1900-01-01'}to{query.until or date.today()}"
        headers = {"X-Subscription-Token": http.key or "", "Accept": "application/json"}
        body = await http.send("/res/v1/web/search", params=params, headers=headers)
        reply = _Reply.model_validate_json(body)
        if not (reply.type or reply.web):
            raise ValueError("not a search reply")
        return [
            Hit(url=r.url, title=plain(r.title), snippet=plain(r.description), published=r.page_age)
            for r in (reply.web or _Web()).results
        ]

    def meaning(self, status: int, body: bytes) -> int:
        if status == 422 and b"SUBSCRIPTION_TOKEN_INVALID" in body:
            return 401
        return 402 if status == 429 and b"QUOTA_LIMITED" in body else status
