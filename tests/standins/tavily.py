"""Tavily's search endpoint, and a site for its results to point at."""

from standins.server import Reply, json_reply


class Tavily:
    """`results(query)` gives URLs, or dicts of result fields, or a Reply to send instead."""

    key = "tvly-test-0123456789"

    def __init__(self, results):
        self.results = results
        self.queries = []

    def __call__(self, request):
        if (request.method, request.path) != ("POST", "/search"):
            return json_reply({"detail": "Not Found"}, 404)
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return json_reply({"detail": {"error": "Unauthorized: invalid API key."}}, 401)
        query = request.json["query"]
        if len(query) > 400:
            return json_reply({"detail": {"error": "Query is too long."}}, 400)
        self.queries.append(query)
        found = self.results(query)
        if isinstance(found, Reply):
            return found
        blank = {"title": "A result", "content": "", "score": 0.5, "raw_content": None}
        results = [blank | ({"url": one} if isinstance(one, str) else one) for one in found]
        return json_reply({"query": query, "results": results[: request.json["max_results"]]})


def site(pages):
    """A handler for `{path: html or Reply}`."""

    def handler(request):
        page = pages.get(request.path, Reply("Not found", 404))
        return page if isinstance(page, Reply) else Reply(page)

    return handler
