"""Limits on dates and sites: reading them from the user, and holding results to them."""

import re
from collections.abc import Iterable
from datetime import date

from citewell.domain.errors import UsageError
from citewell.domain.options import Filters
from citewell.net.urls import host_of, is_web
from citewell.sources import dates
from citewell.sources.providers.base import Hit

Day = str | int | date


def parse_filters(
    since: Day | None, until: Day | None, sites: Iterable[str], exclude_sites: Iterable[str]
) -> Filters:
    filters = Filters(
        since=None if since is None else _span("--since", since)[0],
        until=None if until is None else _span("--until", until)[1],
        sites=_sites("--site", sites),
        exclude_sites=_sites("--exclude-site", exclude_sites),
    )
    if filters.since and filters.until and filters.since > filters.until:
        raise UsageError(f"--since {since} is after --until {until}. Swap them.")
    if filters.since and filters.since > date.today():
        raise UsageError(f"--since {since} is in the future. Give an earlier date.")
    for site in filters.sites:
        if _within(site, filters.exclude_sites):
            raise UsageError(f"--exclude-site rules out all of --site {site}. Drop one of them.")
    return filters


def _span(option: str, value: Day) -> tuple[date, date]:
    try:
        return dates.span(str(value))
    except ValueError as error:
        cause = "is ambiguous" if isinstance(error, dates.AmbiguousDateError) else "is not a date"
        raise UsageError(
            f"{option} {str(value)!r} {cause}. Write YYYY, YYYY-MM or YYYY-MM-DD."
        ) from None


def _sites(option: str, values: Iterable[str]) -> list[str]:
    sites = []
    for value in values:
        # A comma may be part of a URL's path, but never of a bare name.
        for name in [value] if "/" in value else value.split(","):
            name = re.sub(r"^(site:)?(\*?\.)?", "", name.strip(), flags=re.IGNORECASE)
            host = host_of(name if is_web(name) else f"//{name}").removeprefix("www.")
            if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", host) or ("://" in name and not is_web(name)):
                raise UsageError(f"{option} {value!r} is not a site. Write it like example.org.")
            sites.append(host)
    return list(dict.fromkeys(sites))


def _within(host: str, sites: Iterable[str]) -> bool:
    return any(host == site or host.endswith(f".{site}") for site in sites)


def allows_site(filters: Filters, url: str) -> bool:
    host = host_of(url)
    wanted = not filters.sites or _within(host, filters.sites)
    return wanted and not _within(host, filters.exclude_sites)


def allows_date(filters: Filters, published: str | None) -> bool:
    """False only when the date is known to be outside. A year or month need only overlap."""
    if not (known := dates.iso(published)):
        return True
    first, last = dates.span(known)
    return last >= (filters.since or date.min) and first <= (filters.until or date.max)


def admitted(filters: Filters, hit: Hit) -> Hit | None:
    """The hit with only its allowed addresses, if it has any. A paper may have several."""
    addresses = [url for url in (hit.url, *hit.full_text) if allows_site(filters, url)]
    excluded = _within(host_of(hit.url), filters.exclude_sites)
    if excluded or not addresses or not allows_date(filters, hit.published):
        return None
    full_text = [url for url in hit.full_text if url in addresses]
    return hit.model_copy(update={"url": addresses[0], "full_text": full_text})
