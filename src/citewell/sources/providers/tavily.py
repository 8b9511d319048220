"""Tavily's web search."""

from datetime import timedelta

from citewell.sources.providers.base import Hit, Http, Provider, Query
from citewell.sources.providers.parsing import Shape

MAX_QUERY_CHARACTERS = 400
MAX_RESULTS = 20


class _Result(Shape):
    url: str = ""
    title: str = ""
    content: str = ""
    published_date: str | None = None


class _Reply(Shape):
    results: list[_Result]


class Tavily(Provider):
    base_url = "https://api.tavily.com"
    key_variable = "TAVILY_API_KEY"

    async def search(self, query: Query, http: Http) -> list[Hit]:
        # There is no paging, so a later page is the end of a longer list.
        skipped = (query.page - 1) * query.limit
        if skipped >= MAX_RESULTS:
            return []
        until = query.until
        if until and until == query.since:  # equal dates are refused with a 400
            until += timedelta(days=1)
        request = {
            "query": query.text[:MAX_QUERY_CHARACTERS],
            "max_results": min(skipped + query.limit, MAX_RESULTS),
            "search_depth": "basic",
            "start_date": query.since and query.since.isoformat(),
            "end_date": until and until.isoformat(),
            "include_domains": query.sites,
            "exclude_domains": query.exclude_sites,
        }
        body = await http.send(
            "/search",
            json={name: value for name, value in request.items() if value},
            headers={"Authorization": f"Bearer {http.key}"},
        )
        return [
            Hit(url=one.url, title=one.title, snippet=one.content, published=one.published_date)
            for one in _Reply.model_validate_json(body).results[skipped:]
        ]

    def meaning(self, status: int, body: bytes) -> int:
        return 402 if status in (432, 433) else status
