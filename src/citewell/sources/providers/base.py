"""What a search provider is: it builds requests and parses replies. Shared code does the rest."""

from collections.abc import Mapping
from typing import ClassVar, Protocol

from citewell.domain.documents import Frozen


class Query(Frozen):
    text: str
    limit: int


class Hit(Frozen):
    url: str
    title: str = ""
    snippet: str = ""
    published: str | None = None


class Http(Protocol):
    """Speaks to the provider's base URL and to no other host. Failures are raised."""

    key: str | None

    async def send(
        self,
        path: str,
        *,
        params: Mapping[str, str | int] | None = None,
        json: object = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes: ...


class Provider(Protocol):
    name: ClassVar[str]
    base_url: ClassVar[str]
    key_variable: ClassVar[str | None]

    async def search(self, query: Query, http: Http) -> list[Hit]:
        """A reply of the wrong shape raises ValueError, as pydantic does."""
