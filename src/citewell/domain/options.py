"""What a run was asked to use. It is stored with the run, so it never holds a key."""

from datetime import date

from citewell.domain.documents import Frozen


class Filters(Frozen):
    """What searches are limited to. Both days are included, and a site includes its subdomains."""

    since: date | None = None
    until: date | None = None
    sites: list[str] = []
    exclude_sites: list[str] = []


class Options(Frozen):
    docs: list[str] = []
    urls: list[str] = []
    search: list[str] = []
    filters: Filters = Filters()
    models: dict[str, str] = {}  # by role
    results_per_query: int = 5
    strict: bool = False
    audit: str | None = None  # the file that is checked, in a run that checks one
    offline: bool = False
