"""Records from NewsCatcher CatchAll, whose jobs are slow and billed."""

from citewell.domain.documents import Frozen


class Link(Frozen):
    url: str
    title: str = ""
    published: str | None = None


class Found(Frozen):
    """One record. Its values, by column name, are CatchAll's word until a page bears them out."""

    title: str
    values: dict[str, object] = {}
    links: list[Link] = []
