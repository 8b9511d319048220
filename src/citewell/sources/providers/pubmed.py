"""PubMed: a search for ids, then their records."""

import re

from citewell.domain.errors import ServiceError
from citewell.sources import dates
from citewell.sources.providers.base import Hit, Http, Provider, Query
from citewell.sources.providers.parsing import Element, text, xml
from citewell.sources.providers.wording import attempts


class Pubmed(Provider):
    kind = "papers"
    base_url = "https://eutils.ncbi.nlm.nih.gov"
    key_variable = "NCBI_API_KEY"
    key_optional = True
    interval = 0.35
    interval_with_key = 0.11

    async def search(self, query: Query, http: Http) -> list[Hit]:
        common: dict[str, str | int] = {"db": "pubmed", "tool": "citewell", "retmode": "xml"}
        if http.key:
            common["api_key"] = http.key
        ids = await _ids(query, http, common)
        if not ids:
            return []
        body = await http.send("/entrez/eutils/efetch.fcgi", params=common | {"id": ",".join(ids)})
        records = xml(body, "PubmedArticleSet").xpath("PubmedArticle | PubmedBookArticle")
        hits = {hit.pmid: hit for hit in map(_hit, records)}
        return [hits[pmid] for pmid in ids if pmid in hits]

    def meaning(self, status: int, body: bytes) -> int:
        return 401 if status == 400 and b"api key" in body.lower() else status


async def _ids(query: Query, http: Http, common: dict[str, str | int]) -> list[str]:
    params: dict[str, str | int] = {
        **common,
        "sort": "relevance",
        "retmax": query.limit,
        "retstart": (query.page - 1) * query.limit,
    }
    if query.since or query.until:
        # Either bound is ignored without the other.
        params["datetype"] = "pdat"
        params["mindate"] = f"{query.since:%Y/%m/%d}" if query.since else "1000/01/01"
        params["maxdate"] = f"{query.until:%Y/%m/%d}" if query.until else "3000/12/31"
    for words in attempts(query.text):
        params["term"] = " ".join(words)
        result = xml(await http.send("/entrez/eutils/esearch.fcgi", params=params), "eSearchResult")
        if error := text(result, "ERROR"):
            raise ServiceError(f"pubmed could not search: {error[:200].rstrip('.')}.")
        ids = [text(found) for found in result.findall("IdList/Id")]
        if ids or int(text(result, "Count") or 0):
            return ids
    return []


def _hit(record: Element) -> Hit:
    pmid = text(record, "*/PMID")
    # The references have ids too, so these paths must not reach down into them.
    pmc = text(record, "*/ArticleIdList/ArticleId[@IdType='pmc']")
    doi = text(record, "*/ArticleIdList/ArticleId[@IdType='doi']")
    parts = [
        f"{label}: {text(part)}" if (label := part.get("Label")) else text(part)
        for part in record.findall(".//Abstract/AbstractText")
        if text(part)
    ]
    authors = [
        text(author, "CollectiveName") or f"{text(author, 'ForeName')} {text(author, 'LastName')}"
        for author in record.findall(".//AuthorList/Author")
    ]
    types = {text(kind) for kind in record.findall(".//PublicationType")}
    notice = record.find(".//CommentsCorrections[@RefType='RetractionIn']")
    return Hit(
        url=f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/",
        title=text(record, ".//ArticleTitle") or text(record, ".//BookTitle"),
        abstract="\n\n".join(parts),
        published=_published(record.find(".//PubDate")),
        authors=[name.strip() for name in authors if name.strip()],
        venue=text(record, ".//Journal/Title") or text(record, ".//BookTitle") or None,
        doi=doi or text(record, ".//ELocationID[@EIdType='doi']"),
        pmid=pmid,
        full_text=[f"https://pmc.ncbi.nlm.nih.gov/articles/{pmc}/"] if pmc else [],
        retracted="Retracted Publication" in types or notice is not None,
    )


def _published(when: Element | None) -> str | None:
    """Some issues have only a season or a range, as in "1998 Dec-1999 Jan"."""
    exact = dates.iso(" ".join(text(when, part) for part in ("Year", "Month", "Day")))
    year = re.search(r"\d{4}", text(when))
    return exact or (year.group() if year else None)
