"""The user's own SearXNG instance."""

from datetime import date
from typing import Any

from citewell.domain.errors import ServiceError
from citewell.sources.providers.base import Hit, Http, Provider, Query
from citewell.sources.providers.parsing import Shape
from citewell.sources.providers.wording import with_sites

_RANGES = {"day": 1, "month": 28, "year": 365}


class _Result(Shape):
    url: str = ""
    title: str = ""
    content: str = ""
    publishedDate: str | None = None


class _Reply(Shape):
    results: list[_Result]
    unresponsive_engines: list[Any] = []


class Searxng(Provider):
    def missing(self, base_url: str) -> str | None:
        return None if base_url else "Set CITEWELL_SEARXNG_URL."

    async def search(self, query: Query, http: Http) -> list[Hit]:
        params: dict[str, str | int] = {
            "q": with_sites(query),
            "format": "json",
            "pageno": query.page,
        }
        if query.since:
            age = (date.today() - query.since).days
            if covering := [name for name, days in _RANGES.items() if age < days]:
                params["time_range"] = covering[0]
        reply = _Reply.model_validate_json(await http.send("/search", params=params))
        if reply.unresponsive_engines and not reply.results:
            raise ServiceError("searxng found nothing because its engines did not respond.")
        return [
            Hit(url=one.url, title=one.title, snippet=one.content, published=one.publishedDate)
            for one in reply.results
        ]

    def meaning(self, status: int, body: bytes) -> int:
        if status == 403:
            raise ServiceError(
                "searxng answered 403. Add json to search.formats in its settings.yml."
            )
        return status
