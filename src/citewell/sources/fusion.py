"""Making one ranking of several providers' results, in which each page or paper appears once."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from citewell.net.urls import canonical
from citewell.sources.providers.base import Hit

RANK_DAMPING = 60  # the usual constant of reciprocal rank fusion

_ARXIV_ID = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})"
_ARXIV = re.compile(rf"^(?:(?:export\.)?arxiv\.org/(?:abs|pdf|html)/|10\.48550/arxiv\.){_ARXIV_ID}")
_DOI_IN_URL = re.compile(r"(?:^(?:dx\.)?doi\.org|/doi(?:/(?:abs|full|e?pdf))?)/(10\.\d{4,9}/[^?]+)")
_PUBMED = re.compile(r"^pubmed\.ncbi\.nlm\.nih\.gov/(\d+)$")


def identities(hit: Hit) -> list[str]:
    """Every name under which the same work may turn up."""
    names = [canonical(hit.url)]
    dois = [hit.doi] if hit.doi else []
    preprints = [f"arxiv.org/abs/{hit.arxiv_id}".lower()] if hit.arxiv_id else []
    pmids = [hit.pmid] if hit.pmid else []
    for url in (hit.url, *hit.full_text):
        names.append(canonical(url))
        address = unquote(canonical(url)).lower()
        dois += _DOI_IN_URL.findall(address)
        pmids += _PUBMED.findall(address)
        preprints.append(address)
    names += [f"doi:{doi}" for doi in dois] + [f"pmid:{pmid}" for pmid in pmids]
    names += [f"arxiv:{found}" for text in preprints + dois for found in _ARXIV.findall(text)]
    return list(dict.fromkeys(names))


def fuse(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """Best first. A work gains from each provider that lists it, and ties go to the earlier one."""
    groups: list[tuple[set[str], list[tuple[int, int]]]] = []
    for provider, hits in enumerate(rankings):
        for rank, hit in enumerate(hits):
            names, places = set(identities(hit)), [(rank, provider)]
            # One result can join two groups, as when it has both a DOI and an arXiv id.
            for group in [group for group in groups if group[0] & names]:
                groups.remove(group)
                names |= group[0]
                places += group[1]
            groups.append((names, sorted(places)))

    def order(places: list[tuple[int, int]]) -> tuple[float, tuple[int, int]]:
        best = {provider: rank for rank, provider in reversed(places)}
        return -sum(1 / (RANK_DAMPING + rank) for rank in best.values()), places[0]

    return [
        _merged([rankings[provider][rank] for rank, provider in places])
        for places in sorted((places for _, places in groups), key=order)
    ]


def _merged(hits: list[Hit]) -> Hit:
    """Each field from the first that has it, so that any provider's retraction flag wins."""
    # A catalogue's record is better than a web engine's, and a journal's than a preprint's.
    hits = sorted(hits, key=lambda hit: (not hit.paper, not hit.doi))
    fields = {
        name: next(filter(None, (getattr(hit, name) for hit in hits)), getattr(hits[0], name))
        for name in Hit.model_fields
    }
    fields["full_text"] = list(dict.fromkeys(url for hit in hits for url in hit.full_text))
    return Hit(**fields)
