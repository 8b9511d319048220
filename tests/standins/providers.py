"""Each search service's documented requests and replies, over one list of invented works."""

from dataclasses import dataclass
from xml.sax.saxutils import escape

from standins.server import Reply, json_reply

KEY = "stand-in-key-0123456789"


@dataclass
class Work:
    """A field that is None is sent as null, or left out of XML."""

    number: int
    title: str | None = None
    text: str | None = None
    date: str | None = None
    author: str | None = None
    venue: str | None = None
    doi: str | None = None
    pdf: str | None = None
    retracted: bool = False
    address: str | None = None

    @property
    def url(self):
        return self.address or f"https://works.test/{self.number}"


class Catalogue:
    """`faults` are replies to send first, and `always` one to send instead of every answer."""

    def __init__(self, name, works):
        self.works, self.faults, self.always = list(works), [], None
        self._answer = globals()[name.replace("-", "_")]

    def __call__(self, request):
        if fault := self.faults.pop(0) if self.faults else self.always:
            return fault() if callable(fault) else fault
        return self._answer(request, self.works) or json_reply({"error": "Not found"}, 404)


def cut(works, start, count):
    return works[int(start) : int(start) + int(count)]


def tag(name, value):
    return f"<{name}>{escape(value)}</{name.split()[0]}>" if value else ""


def tavily(request, works):
    if request.headers.get("Authorization") != f"Bearer {KEY}":
        return json_reply({"detail": {"error": "Unauthorized: invalid API key."}}, 401)
    if (start := request.json.get("start_date")) and start == request.json.get("end_date"):
        return json_reply({"detail": {"error": "start_date and end_date cannot be the same"}}, 400)
    results = [
        {"url": w.url, "title": w.title, "content": w.text, "published_date": w.date}
        for w in works[: request.json["max_results"]]
    ]
    return request.path == "/search" and json_reply({"results": results})


def brave(request, works):
    if request.headers.get("X-Subscription-Token") != KEY:
        return json_reply({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422)
    count = int(request.query["count"])
    results = [
        {"url": w.url, "title": w.title, "description": w.text, "page_age": w.date}
        for w in cut(works, int(request.query["offset"]) * count, count)
    ]
    web = {"web": {"results": results}} if results else {}
    return request.path == "/res/v1/web/search" and json_reply({"type": "search"} | web)


def searxng(request, works):
    results = [
        {"url": w.url, "title": w.title, "content": w.text, "publishedDate": w.date}
        for w in cut(works, 2 * (int(request.query["pageno"]) - 1), 2)
    ]
    wanted = (request.path, request.query["format"]) == ("/search", "json")
    return wanted and json_reply({"results": results, "unresponsive_engines": []})


def ddgs(request, works):
    count = int(request.query["max_results"])
    page = cut(works, (int(request.query["page"]) - 1) * count, count)
    results = [{"href": w.url, "title": w.title, "body": w.text} for w in page]
    return request.path == "/search/text" and json_reply({"results": results})


def wikipedia(request, works):
    asked, titled = request.query, {w.title or str(w.number): w for w in works}
    if asked.get("list") == "search":
        found = [
            {"title": title, "snippet": w.text, "timestamp": w.date and f"{w.date}T08:00:00Z"}
            for title, w in cut(list(titled.items()), asked["sroffset"], asked["srlimit"])
        ]
        answer = {"searchinfo": {"totalhits": len(works)}, "search": found}
    else:
        answer = {"pages": {"1": {"extract": titled[asked["titles"]].text}}}
    return request.path == "/w/api.php" and json_reply({"query": answer})


def feed(entries, total, start=0):
    return Reply(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom" '
        'xmlns:os="http://a9.com/-/spec/opensearch/1.1/">'
        f"<os:totalResults>{total}</os:totalResults><os:startIndex>{start}</os:startIndex>"
        f"{''.join(entries)}</feed>",
        content_type="application/atom+xml",
    )


def arxiv(request, works):
    entries = [
        f"<entry><id>http://arxiv.org/abs/2401.{w.number:05}v2</id>{tag('title', w.title)}"
        f"{tag('summary', w.text)}{tag('published', w.date and w.date + 'T08:00:00Z')}"
        f"<author>{tag('name', w.author)}</author>{tag('arxiv:doi', w.doi)}"
        + tag("arxiv:journal_ref", w.venue)
        + tag("arxiv:comment", w.retracted and "This paper has been withdrawn by the author")
        + (f'<link title="pdf" rel="related" href="{w.pdf}"/>' if w.pdf else "")
        + "</entry>"
        for w in cut(works, request.query["start"], request.query["max_results"])
    ]
    return request.path == "/api/query" and feed(entries, len(works), request.query["start"])


def semantic_scholar(request, works):
    if request.headers.get("x-api-key", KEY) != KEY:
        return json_reply({"message": "Forbidden"}, 403)
    papers = [
        {
            "paperId": f"p{w.number}",
            "title": f"RETRACTED: {w.title}" if w.retracted else w.title,
            "abstract": w.text,
            "publicationDate": w.date,
            "venue": w.venue,
            "authors": [{"name": w.author}],
            "externalIds": w.doi and {"DOI": w.doi},
            "openAccessPdf": w.pdf and {"url": w.pdf},
        }
        for w in cut(works, request.query["offset"], request.query["limit"])
    ]
    data = {"data": papers} if papers else {}
    return request.path == "/graph/v1/paper/search" and json_reply({"total": len(works)} | data)


def pubmed(request, works):
    asked = request.query
    if asked.get("api_key", KEY) != KEY:
        return json_reply({"error": "API key invalid", "api-key": asked["api_key"]}, 400)
    if request.path == "/entrez/eutils/esearch.fcgi":
        ids = "".join(
            f"<Id>{w.number}</Id>" for w in cut(works, asked["retstart"], asked["retmax"])
        )
        found = f"<Count>{len(works)}</Count><IdList>{ids}</IdList>"
        return Reply(f"<eSearchResult>{found}</eSearchResult>", content_type="text/xml")
    records = "".join(
        f"<PubmedArticle><MedlineCitation><PMID>{w.number}</PMID><Article><Journal><PubDate>"
        + "".join(map(tag, ("Year", "Month", "Day"), (w.date or "").split("-")))
        + f"</PubDate>{tag('Title', w.venue)}</Journal>{tag('ArticleTitle', w.title)}"
        + tag('ELocationID EIdType="doi"', w.doi)
        + f"<Abstract>{tag('AbstractText', w.text)}</Abstract>"
        + f"<AuthorList><Author>{tag('LastName', w.author)}</Author></AuthorList>"
        + tag("PublicationType", w.retracted and "Retracted Publication")
        + "</Article></MedlineCitation></PubmedArticle>"
        for w in reversed(works)
        if str(w.number) in asked["id"].split(",")
    )
    reply = Reply(f"<PubmedArticleSet>{records}</PubmedArticleSet>", content_type="text/xml")
    return request.path == "/entrez/eutils/efetch.fcgi" and reply


def inverted(text):
    words = text.split()
    return {word: [at for at, other in enumerate(words) if other == word] for word in words}


def openalex(request, works):
    if request.query.get("api_key", KEY) != KEY:
        return json_reply({"error": "Invalid API key"}, 401)
    count = int(request.query["per_page"])
    results = [
        {
            "id": f"https://openalex.org/W{w.number}",
            "doi": w.doi and f"https://doi.org/{w.doi}",
            "title": w.title,
            "publication_date": w.date,
            "authorships": [{"author": {"display_name": w.author}}],
            "primary_location": w.venue and {"source": {"display_name": w.venue}},
            "best_oa_location": w.pdf and {"pdf_url": w.pdf},
            "is_retracted": w.retracted,
            "abstract_inverted_index": w.text and inverted(w.text),
        }
        for w in cut(works, (int(request.query["page"]) - 1) * count, count)
    ]
    reply = json_reply({"meta": {"count": len(works)}, "results": results})
    return request.path == "/works" and reply
